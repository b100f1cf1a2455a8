#include "fuzz/kernel/run/lock_tracker.h"

#include <algorithm>

#include "arch/decode.h"
#include "guest/harness/ctxfuzz_cores.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMostLocks = 64;

bool IsHardwareLock(uint32_t address) { return address - CF_SIO_SPINLOCK(0) < 4 * CF_SPINLOCKS; }

}  // namespace

LockTracker::LockTracker(const Target& target, const Image& image)
    : target_(target),
      image_(image),
      mailboxes_{image.Find("cf_mailboxes")->address, kMaxTasks * CF_MAILBOX_SIZE} {
  if (const Symbol* counter = image.Find("cf_counter")) counter_ = counter->address;
}

bool LockTracker::IsOfKernel(const TracedAccess& access) const {
  return !access.on_stack && access.address != counter_ && !mailboxes_.Holds(access.address);
}

void LockTracker::Begin(const AccessTrace& trace) {
  held_ = {};
  for (Lock& lock : locks_) lock.holder.reset();
  const auto is_exclusive = [&](uint32_t pc) {
    const std::span<const uint8_t> code = image_.Bytes(pc, 4);
    return !code.empty() && Classify(Fetch(code.data(), image_.IsThumb(pc)), target_) ==
                                InstructionClass::kLoadExclusive;
  };
  for (const TracedInstruction& instruction : trace.instructions()) {
    for (const TracedAccess& access : trace.AccessesOf(instruction)) {
      if (!access.write && IsOfKernel(access) && locks_.size() < kMostLocks &&
          std::ranges::find(locks_, access.address, &Lock::address) == locks_.end() &&
          (IsHardwareLock(access.address) || is_exclusive(instruction.pc)))
        locks_.push_back({access.address});
    }
  }
}

bool LockTracker::OnAccess(size_t place, Core core, const TracedAccess& access) {
  const auto lock = std::ranges::find(locks_, access.address, &Lock::address);
  if (lock == locks_.end()) return false;
  const uint64_t bit = uint64_t{1} << (lock - locks_.begin());
  const bool hardware = IsHardwareLock(access.address);
  if (access.write && (hardware || access.writes_zero)) {
    if (lock->holder) held_[Index(*lock->holder)] &= ~bit;
    lock->holder.reset();
  } else if (!lock->holder && access.write != hardware) {
    *lock = {access.address, core, place};
    held_[Index(core)] |= bit;
  }
  return true;
}

}  // namespace ctxfuzz
