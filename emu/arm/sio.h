// What the cores of a Cortex-M share: their numbers, spin locks, FIFOs and doorbells. See
// guest/harness/ctxfuzz_cores.h. Plain data, so a copy of it is a snapshot.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "arch/core.h"

namespace ctxfuzz {

class Sio {
 public:
  // Otherwise it is an RP2350's.
  Sio(int cores, bool rp2040) : cores_(cores), rp2040_(rp2040) {}

  // Empty, or false, for an address that is not modelled.
  std::optional<uint32_t> Read(Core core, uint32_t address);
  bool Write(Core core, uint32_t address, uint32_t value);

  // The interrupt lines of `core` that are high, a bit for each.
  uint32_t Lines(Core core) const;

 private:
  struct Inbox {
    std::array<uint32_t, 8> fifo{};
    uint8_t size = 0;
    uint8_t errors = 0;  // Its core's own, as FIFO_ST has them.
    uint8_t doorbell = 0;
  };

  Inbox& NextOf(Core core) { return inboxes_[(Index(core) + 1) % cores_]; }
  bool IsFull(const Inbox& inbox) const { return inbox.size == (rp2040_ ? 8 : 4); }

  int cores_;
  bool rp2040_;
  uint32_t locks_ = 0;
  std::array<Inbox, kMaxCores> inboxes_{};
};

}  // namespace ctxfuzz
