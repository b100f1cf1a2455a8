// From the ARM Generic Interrupt Controller Architecture Specification, version 2.0, chapters 3
// and 4.
#include "emu/arm/gic.h"

#include <algorithm>
#include <bit>

namespace ctxfuzz {
namespace {

enum DistributorRegister : uint32_t {
  kGicdControl = 0x000,
  kGicdType = 0x004,
  kGicdSetEnable = 0x100,
  kGicdClearEnable = 0x180,
  kGicdSetPending = 0x200,
  kGicdClearPending = 0x280,
  kGicdActive = 0x300,
  kGicdPriority = 0x400,
  kGicdConfiguration = 0xc00,
  kGicdSoftware = 0xf00,
};

enum InterfaceRegister : uint32_t {
  kGiccControl = 0x00,
  kGiccPriorityMask = 0x04,
  kGiccBinaryPoint = 0x08,
  kGiccAcknowledge = 0x0c,
  kGiccEndOfInterrupt = 0x10,
  kGiccRunningPriority = 0x14,
  kGiccHighestPending = 0x18,
};

constexpr uint32_t kSpurious = 1023;
constexpr uint32_t kFirstSpecialId = 1020;
constexpr uint32_t kIdlePriority = 0xff;
// These are always enabled, and only GICD_SGIR makes them pending.
constexpr uint64_t kSoftwareIds = 0xffff;

}  // namespace

Gic::Gic(const GicAddresses& addresses, int priority_bits, Core core, int cores)
    : distributor_{addresses.distributor, 0x1000},
      interface_{addresses.cpu_interface, 0x100},
      implemented_((0xff00 >> priority_bits) & 0xff),
      least_binary_point_(std::max(7 - priority_bits, 0)),
      core_(core),
      cores_(cores),
      binary_point_(least_binary_point_),
      enabled_(kSoftwareIds) {}

std::optional<uint32_t> Gic::MostUrgentPending() const {
  std::optional<uint32_t> best;
  for (uint64_t rest = forwards_ ? pending_ & enabled_ & ~active_ : 0; rest != 0;
       rest &= rest - 1) {
    const uint32_t id = std::countr_zero(rest);
    if (!best || priority_[id] < priority_[*best]) best = id;
  }
  return best;
}

uint32_t Gic::RunningPriority() const {
  return depth_ == 0 ? kIdlePriority : taken_[depth_ - 1].priority;
}

bool Gic::WouldSignal(uint32_t id) const {
  return forwards_ && signals_ && (enabled_ & ~active_ & Bit(id)) != 0 && !Masks(id) &&
         (priority_[id] & 0xfe << binary_point_) < RunningPriority();
}

std::optional<uint32_t> Gic::Signalled() const {
  const std::optional<uint32_t> id = MostUrgentPending();
  return id && WouldSignal(*id) ? id : std::nullopt;
}

uint32_t Gic::Acknowledge() {
  const std::optional<uint32_t> id = Signalled();
  if (!id) return kSpurious;
  uint32_t sender = 0;
  if (*id < senders_.size()) {
    sender = std::countr_zero(senders_[*id]);
    senders_[*id] &= senders_[*id] - 1;
  }
  if (*id >= senders_.size() || senders_[*id] == 0) pending_ &= ~Bit(*id);
  active_ |= Bit(*id);
  taken_[depth_++] = {static_cast<uint8_t>(*id),
                      static_cast<uint8_t>(priority_[*id] & 0xfe << binary_point_)};
  return *id | sender << 10;
}

void Gic::EndInterrupt(uint32_t id) {
  // Start-up code may end interrupts that a boot loader could have left active.
  if (id >= kFirstSpecialId || depth_ == 0) return;
  misused_ = taken_[depth_ - 1].id != id;
  active_ &= ~Bit(taken_[--depth_].id);
}

std::optional<uint32_t> Gic::Read(uint32_t address, unsigned size) {
  const uint32_t aligned = address & ~3U;
  if (!interface_.Holds(address) && !distributor_.Holds(address)) return std::nullopt;
  const uint32_t word = interface_.Holds(address) ? ReadInterface(aligned - interface_.begin)
                                                  : ReadDistributor(aligned - distributor_.begin);
  return PartOfWord(word, address, size);
}

uint32_t Gic::ReadDistributor(uint32_t offset) const {
  if (const uint32_t id = offset - kGicdPriority; id < kIds) {
    return priority_[id] | priority_[id + 1] << 8 | priority_[id + 2] << 16 |
           uint32_t{priority_[id + 3]} << 24;
  }
  if (const uint32_t word = (offset - kGicdConfiguration) / 4; word < configuration_.size())
    return configuration_[word];
  if (offset == kGicdControl) return forwards_ ? 1 : 0;
  if (offset == kGicdType) return (cores_ - 1) << 5 | (kIds / 32 - 1);
  const uint32_t first_id = offset % 8 * 8;
  switch (offset & ~7U) {
    case kGicdSetEnable:
    case kGicdClearEnable:
      return enabled_ >> first_id;
    case kGicdSetPending:
    case kGicdClearPending:
      return pending_ >> first_id;
    case kGicdActive:
      return active_ >> first_id;
    default:
      return 0;
  }
}

uint32_t Gic::ReadInterface(uint32_t offset) {
  switch (offset) {
    case kGiccControl:
      return signals_ ? 1 : 0;
    case kGiccPriorityMask:
      return priority_mask_;
    case kGiccBinaryPoint:
      return binary_point_;
    case kGiccAcknowledge:
      return Acknowledge();
    case kGiccRunningPriority:
      return RunningPriority();
    case kGiccHighestPending: {
      const std::optional<uint32_t> id = MostUrgentPending();
      return id && signals_ && !Masks(*id) ? *id : kSpurious;
    }
    default:
      return 0;
  }
}

bool Gic::Write(uint32_t address, unsigned size, uint32_t value) {
  if (interface_.Holds(address)) {
    WriteInterface(address - interface_.begin, value);
    return true;
  }
  if (!distributor_.Holds(address)) return false;
  const uint32_t offset = address - distributor_.begin;
  for (uint32_t i = 0, id = offset - kGicdPriority; i < size && id < kIds; ++i, ++id)
    priority_[id] = value >> 8 * i & implemented_;
  WriteDistributor(offset & ~3U, value << 8 * (offset % 4));
  return true;
}

// To a list of cores, to all others, or to itself.
bool Gic::SendSoftwareInterrupt(Core from, uint32_t request) {
  const bool for_this[] = {(request >> 16 & ctxfuzz::Bit(core_)) != 0, from != core_, from == core_,
                           false};
  if (!for_this[request >> 24 & 3]) return false;
  senders_[request & 0xf] |= ctxfuzz::Bit(from);
  Pend(request & 0xf);
  return true;
}

// Each core has its own settings for the first 32 interrupts.
bool Gic::OnWriteOf(Core core, uint32_t address, unsigned size, uint32_t value) {
  const uint32_t offset = address - distributor_.begin;
  if (offset == kGicdSoftware) return SendSoftwareInterrupt(core, value);
  if (offset == kGicdControl || offset == kGicdSetEnable + 4 || offset == kGicdClearEnable + 4 ||
      offset - (kGicdPriority + 32) < kIds - 32)
    Write(address, size, value);
  return false;
}

void Gic::WriteDistributor(uint32_t offset, uint32_t value) {
  if (const uint32_t word = (offset - kGicdConfiguration) / 4; word < configuration_.size())
    configuration_[word] = value;
  if (offset == kGicdControl) forwards_ = (value & 1) != 0;
  if (offset == kGicdSoftware) SendSoftwareInterrupt(core_, value);
  const uint64_t ids = uint64_t{value} << (offset % 8 * 8) & ~kSoftwareIds;
  const uint32_t first_word = offset & ~7U;
  if (first_word == kGicdSetEnable) enabled_ |= ids;
  if (first_word == kGicdClearEnable) enabled_ &= ~ids;
  if (first_word == kGicdSetPending) pending_ |= ids;
  if (first_word == kGicdClearPending) pending_ &= ~ids;
}

void Gic::WriteInterface(uint32_t offset, uint32_t value) {
  if (offset == kGiccControl) signals_ = (value & 1) != 0;
  if (offset == kGiccPriorityMask) priority_mask_ = value & implemented_;
  if (offset == kGiccBinaryPoint) binary_point_ = std::max(value & 7, least_binary_point_);
  if (offset == kGiccEndOfInterrupt) EndInterrupt(value & 0x3ff);
}

}  // namespace ctxfuzz
