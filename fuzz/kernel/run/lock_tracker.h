// Who holds which spin lock, as a trace of several cores shows it. It knows no kernel's locks: a
// lock is a word that an exclusive instruction accesses, and is free while it is 0, or one of the
// hardware's.
#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/kernel/run/access_trace.h"

namespace ctxfuzz {

class LockTracker {
 public:
  struct Lock {
    uint32_t address;
    std::optional<Core> holder{};
    size_t taken_at = 0;  // The place of that instruction in the trace.
  };

  LockTracker(const Target& target, const Image& image);

  // Finds the locks of a trace, and takes each to be free. Those of earlier traces keep their
  // places.
  void Begin(const AccessTrace& trace);
  // For each access in turn. Returns whether it is one to a lock.
  bool OnAccess(size_t place, Core core, const TracedAccess& access);

  const std::vector<Lock>& locks() const { return locks_; }
  // A bit for each of those.
  uint64_t HeldBy(Core core) const { return held_[Index(core)]; }
  // Whether it is to the kernel's data, and not to a stack or to the harness's.
  bool IsOfKernel(const TracedAccess& access) const;

 private:
  const Target& target_;
  const Image& image_;
  AddressRange mailboxes_;
  uint32_t counter_ = 0;
  std::vector<Lock> locks_;
  std::array<uint64_t, kMaxCores> held_{};
};

}  // namespace ctxfuzz
