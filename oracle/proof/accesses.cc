// Where a run's loads and stores go: memory, the kernel's variables, or the system control block.
#include <fmt/core.h>

#include "oracle/proof/run.h"

namespace ctxfuzz::proof {
namespace {

constexpr uint32_t kIcsr = 0xe000ed04, kVtor = 0xe000ed08, kShpr2 = 0xe000ed1c;
constexpr uint32_t kPendSvPriority = 0xe000ed22, kShcsr = 0xe000ed24;
constexpr uint32_t kCpacr = 0xe000ed88, kFpccr = 0xe000ef34;
constexpr uint32_t kFpuAccess = 0x00f00000, kLazyStacking = 0xc0000000;
constexpr uint32_t kLazyAreaSize = 68;

}  // namespace

std::optional<uint32_t> Run::ImageValue(uint32_t address, uint32_t bytes) const {
  uint32_t value = 0;
  for (uint32_t i = 0; i < bytes; ++i) {
    const std::optional<uint8_t> byte = port_.initial_byte(address + i);
    if (!byte) return std::nullopt;
    value |= uint32_t{*byte} << 8 * i;
  }
  return value;
}

// A variable is taken for a constant until some routine is seen to write it.
Term Run::InitialValue(const Place& place) {
  const std::optional<uint32_t> address = NumberOf(place.address);
  const auto value = address ? ImageValue(*address, place.bytes) : std::nullopt;
  if (value) {
    if (scenario_.from_reset) return Number(*value);
    const bool starts = scenario_.routine == Scenario::Routine::kStart;
    const int fact = setting_.Intern({starts ? Phase::kBeforeStart : Phase::kAlways,
                                      {},
                                      place.address.ctx().bool_val(true),
                                      place.address,
                                      place.bytes,
                                      Number(*value)});
    if (!setting_.facts[fact].dropped) {
      memory.facts_used.insert(fact);
      return Number(*value);
    }
  }
  return LowBytes(Unknown(), place.bytes);
}

Place Run::PlaceOf(const Term& address, uint32_t bytes, const char* verb) {
  const std::optional<Place> place = memory.Locate(address, bytes);
  if (!place) {
    const Term outside = !memory.IsOwnData(address, bytes);
    if (conditions.Possible(outside, "")) conditions.all.push_back(outside);
    throw Stuck{fmt::format(
        "it may {} an address that is misaligned, or is neither in a stack nor in the port's data",
        verb)};
  }
  if (cpu_.lazy_area && port_.contract != Contract::kCooperative) {
    const std::optional<Place> lazy = memory.Locate(*cpu_.lazy_area, 4);
    if (!lazy || memory.MayOverlap(*place, {lazy->area, lazy->address, kLazyAreaSize}))
      throw Stuck{
          "it uses the room for s0-s15 in a frame, which an interrupt may fill at any time"};
  }
  return *place;
}

// An idle loop is left in the run that takes the other branch.
Term Run::ReadChoice() {
  if (selected_) return choice_is_stale_ ? Unknown() : incoming().id;
  if (port_.may_idle && Decide(BitOf(Unknown(), 0))) {
    ++idle_reads_;
    return Number(0);
  }
  selected_ = true;
  return incoming().id;
}

Term Run::LoadFixed(uint32_t address, uint32_t bytes) {
  if (bytes == 4 && current_ && address == port_.current) return *current_;
  if (bytes == 4 && port_.next != 0 && address == port_.next) return ReadChoice();
  if (port_.map.IsReadOnly(address)) {
    if (const auto value = ImageValue(address, bytes)) return Number(*value);
  }
  if (port_.map.IsRam(address)) return LowBytes(Unknown(), bytes);
  if (port_.target->thumb_only() && bytes == 4) {
    if (address == kVtor) return Number(cpu_.vectors);
    if (address == kIcsr) return Masked(Unknown(), 0x14fff9ff);
    if (address == kShpr2) return Unknown();
    if (address == kShpr2 + 4) return Unknown() | 0x00ff0000;
    if (address == kCpacr && port_.uses_fpu) return Number(kFpuAccess);
    if (address == kFpccr && port_.uses_fpu)
      return Number(kLazyStacking | (cpu_.lazy_area ? 1 : 0));
  }
  throw Stuck{fmt::format("a read of {:#010x} is not modelled", address)};
}

void Run::StoreFixed(uint32_t address, uint32_t bytes, const Term& value) {
  const auto has = [&](uint32_t mask, uint32_t bits) {
    return Decide(Equals(Masked(value, mask), bits));
  };
  if (current_ && address - port_.current < 4) {
    current_ = bytes == 4 ? value : Unknown();
    return;
  }
  if (port_.map.IsRam(address)) {
    if (port_.next != 0 && address - port_.next < 4) choice_is_stale_ = selected_ = true;
    if (port_.contract == Contract::kKernel) return;
    throw Stuck{fmt::format("it writes {:#010x}, which is not the port's own", address)};
  }
  if (port_.target->thumb_only()) {
    if (address == kIcsr && bytes == 4 && has(0x80000000, 0)) {
      if (cpu_.exception == 0) pendsv_pending_ = Decide(BitOf(value, 28));
      return;
    }
    // PendSV must keep the lowest priority, in as many bits as such a core has.
    const uint32_t place = kPendSvPriority - address;
    const uint32_t lowest = port_.target->architecture == Architecture::kV6M ? 0xc0 : 0xf0;
    if (address >= kShpr2 && address < kShcsr &&
        (place >= bytes || has(lowest << 8 * place, lowest << 8 * place)))
      return;
    if (address == kCpacr && bytes == 4 && has(kFpuAccess, kFpuAccess)) return;
    if (address == kFpccr && bytes == 4 && !cpu_.lazy_area && has(kLazyStacking | 1, kLazyStacking))
      return;
  }
  throw Stuck{fmt::format("this write to {:#010x} is not modelled", address)};
}

Term Run::Load(const Term& address, uint32_t bytes) {
  const std::optional<uint32_t> fixed = NumberOf(address);
  if (fixed && *fixed % bytes == 0 && !Fold(memory.IsOwnData(address, bytes)).is_true()) {
    // The first vector is the top of a stack whose contents are dead once tasks run.
    if (*fixed == cpu_.vectors && port_.target->thumb_only() && bytes == 4 &&
        scenario_.routine == Scenario::Routine::kStart) {
      memory.ForgetBelow({&memory.areas[2], setting_.handler_stack, 0});
      return setting_.svc_stack;
    }
    return LoadFixed(*fixed, bytes);
  }
  return memory.Load(PlaceOf(address, bytes, "read"));
}

void Run::Store(const Term& address, uint32_t bytes, const Term& value) {
  const std::optional<uint32_t> fixed = NumberOf(address);
  if (fixed && *fixed % bytes == 0 && !Fold(memory.IsOwnData(address, bytes)).is_true())
    return StoreFixed(*fixed, bytes, value);
  const Place place = PlaceOf(address, bytes, "write");
  if (place.area != nullptr && place.offset() + static_cast<int32_t>(bytes) > place.area->limit)
    throw Stuck{fmt::format("it writes above the free part of {}", place.area->name)};
  if (place.area == &memory.areas[0] || place.area == &memory.areas[1])
    depth_ = std::max<uint32_t>(depth_, place.area->limit - place.offset());
  memory.Store(place, value);
}

}  // namespace ctxfuzz::proof
