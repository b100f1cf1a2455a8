// Bugs of real kernels that a policy can waive, so that they do not end every run and hide all
// else. The rule that a bug breaks asks for its waiver under the bug's exact conditions.
// docs/reference/kernel-bugs.md explains each.
#pragma once

#include <array>
#include <string_view>

#include "oracle/scheduler/state/waivers.h"

namespace ctxfuzz {

enum class KnownBug : uint8_t {
  kReleaseMissesReschedule,
  kUnlockMissesReschedule,
  kInheritedPriorityNotSet,
  kAbortOutlivesWait,
  kAbortedWriteWaitsAgain,
  kTimedOutWriteUsesOldSpace,
  kLateWakeOfReader,
  kPollSkipsClearOnEntry,
  kInterruptedJoin,
  kAbortOfWokenTask,
  kAbortMissesReschedule,
  kReceiverWokenAsSender,
  kThresholdOvertaken,
  kBoostedTaskQueuedByBase,
  kAbortDuringPriorityChange,
  kPrioritizeReadsEmptyList,
  kAbortRacesFlagsSet,
  kTimerStartedDuringTick,
  kSuspendOutlivesTask,
  kFlagsSetResumesTwice,
  kAbortDuringFlush,
  kUnlockPassesOverWaiter,
  kStaleResetCallsBack,
  kAbortRacesResume,
  kSwitchWithoutClrex,
  kResetKeepsFpContext,
  kMisalignedCall,
  kStreamWrapperCallsItself,
  kSliceEndsWhileUnpreemptible,
  kHandlerLeaksProtection,
  kStoppedTaskWaits,
  kAffinityMissesYield,
  kLoweredOwnerKeepsPriority,
  kIdleCoreKeepsYield,
};

// By KnownBug.
inline constexpr auto kKnownBugNames = std::to_array<std::string_view>({
    "release-misses-reschedule",
    "unlock-misses-reschedule",
    "inherited-priority-not-set",
    "abort-outlives-wait",
    "aborted-write-waits-again",
    "timed-out-write-uses-old-space",
    "late-wake-of-reader",
    "poll-skips-clear-on-entry",
    "interrupted-join",
    "abort-of-woken-task",
    "abort-misses-reschedule",
    "receiver-woken-as-sender",
    "threshold-overtaken",
    "boosted-task-queued-by-base",
    "abort-during-priority-change",
    "prioritize-reads-empty-list",
    "abort-races-flags-set",
    "timer-started-during-tick",
    "suspend-outlives-task",
    "flags-set-resumes-twice",
    "abort-during-flush",
    "unlock-passes-over-waiter",
    "stale-reset-calls-back",
    "abort-races-resume",
    "switch-without-clrex",
    "reset-keeps-fp-context",
    "misaligned-call",
    "stream-wrapper-calls-itself",
    "slice-ends-while-unpreemptible",
    "handler-leaks-protection",
    "stopped-task-waits",
    "affinity-misses-yield",
    "lowered-owner-keeps-priority",
    "idle-core-keeps-yield",
});
static_assert(kKnownBugNames.size() <= kKnownBugLimit);

// These are in ports for the A and R profiles.
inline constexpr KnownBugSet kBankedBugs =
    Bit(KnownBug::kSwitchWithoutClrex) | Bit(KnownBug::kResetKeepsFpContext);

// These are in kernels for several cores.
inline constexpr KnownBugSet kSmpBugs =
    Bit(KnownBug::kSliceEndsWhileUnpreemptible) | Bit(KnownBug::kHandlerLeaksProtection) |
    Bit(KnownBug::kStoppedTaskWaits) | Bit(KnownBug::kAffinityMissesYield) |
    Bit(KnownBug::kLoweredOwnerKeepsPriority) | Bit(KnownBug::kIdleCoreKeepsYield);

// These leave the kernel's own data wrong, so a run ends where one may have happened.
inline constexpr KnownBugSet kCorruptingBugs =
    Bit(KnownBug::kReceiverWokenAsSender) | Bit(KnownBug::kThresholdOvertaken) |
    Bit(KnownBug::kAbortDuringPriorityChange) | Bit(KnownBug::kPrioritizeReadsEmptyList) |
    Bit(KnownBug::kAbortRacesFlagsSet) | Bit(KnownBug::kTimerStartedDuringTick) |
    Bit(KnownBug::kSuspendOutlivesTask) | Bit(KnownBug::kFlagsSetResumesTwice) |
    Bit(KnownBug::kAbortDuringFlush) | Bit(KnownBug::kAbortMissesReschedule) |
    Bit(KnownBug::kUnlockPassesOverWaiter) | Bit(KnownBug::kAbortRacesResume) |
    Bit(KnownBug::kStoppedTaskWaits);

}  // namespace ctxfuzz
