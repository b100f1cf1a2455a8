// A Generic Interrupt Controller, version 1 or 2, with no security extensions, as one core sees it:
// the distributor and its CPU interface. Plain data, so a copy of it is a snapshot.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "emu/machine.h"

namespace ctxfuzz {

class Gic {
 public:
  static constexpr uint32_t kIds = 64;

  Gic(const GicAddresses& addresses, int priority_bits, Core core = {}, int cores = 1);

  // Empty, or false, for an address that is not the GIC's.
  std::optional<uint32_t> Read(uint32_t address, unsigned size);
  bool Write(uint32_t address, unsigned size, uint32_t value);

  // Takes over what the cores share. Returns whether it is a software interrupt for this one.
  bool OnWriteOf(Core core, uint32_t address, unsigned size, uint32_t value);

  void Pend(uint32_t id) { pending_ |= Bit(id); }
  bool AnyPending() const { return (pending_ & enabled_) != 0; }
  // The interrupt that the core's IRQ input stands for now.
  std::optional<uint32_t> Signalled() const;
  // Whether `id` would be signalled, if it were pending.
  bool WouldSignal(uint32_t id) const;
  // Whether the priority mask holds `id` back.
  bool Masks(uint32_t id) const { return priority_[id] >= priority_mask_; }

  // An end of interrupt has named another than the last one that was acknowledged.
  bool misused() const { return misused_; }

 private:
  static constexpr uint64_t Bit(uint32_t id) { return uint64_t{1} << id; }

  std::optional<uint32_t> MostUrgentPending() const;
  uint32_t RunningPriority() const;
  uint32_t Acknowledge();
  void EndInterrupt(uint32_t id);
  bool SendSoftwareInterrupt(Core from, uint32_t request);
  uint32_t ReadDistributor(uint32_t offset) const;
  uint32_t ReadInterface(uint32_t offset);
  void WriteDistributor(uint32_t offset, uint32_t value);
  void WriteInterface(uint32_t offset, uint32_t value);

  AddressRange distributor_;
  AddressRange interface_;
  uint32_t implemented_;  // The bits of a priority.
  uint32_t least_binary_point_;
  Core core_;
  uint8_t cores_;

  bool forwards_ = false;
  bool signals_ = false;
  bool misused_ = false;
  uint32_t priority_mask_ = 0;
  uint32_t binary_point_;
  uint64_t enabled_;
  uint64_t pending_ = 0;
  uint64_t active_ = 0;
  std::array<CoreSet, 16> senders_{};  // Of each software interrupt that is pending.
  std::array<uint8_t, kIds> priority_{};
  std::array<uint32_t, kIds / 16> configuration_{};
  // Those that are active, innermost last, with the group priority that each was taken at.
  struct Taken {
    uint8_t id;
    uint8_t priority;
  };
  std::array<Taken, kIds> taken_{};
  uint32_t depth_ = 0;
};

}  // namespace ctxfuzz
