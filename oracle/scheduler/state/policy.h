// The rules on which kernels differ. The oracle reads nothing else about a kernel, so a new one is
// a row in policy.cc. docs/reference/policies.md explains each field. A default of kOpen accepts
// whatever any of the other values would.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "oracle/scheduler/state/waivers.h"

namespace ctxfuzz {

struct Policy {
  // Which of the most urgent ready tasks runs.
  enum class Ties : uint8_t { kOpen, kKeepsPlace, kLosesTurn };
  // Where a ready task goes among its new equals.
  enum class PriorityChange : uint8_t { kOpen, kGoesLast, kOthersGoLast };
  enum class Slice : uint8_t { kAtMost, kExact };
  enum class DelayOfZero : uint8_t { kOpen, kYields, kReturns, kFails };
  enum class SuspendWaiting : uint8_t { kOpen, kEndsWait, kAfterWait };
  enum class ResumeWaiting : uint8_t { kOpen, kIgnored, kEndsWait };
  enum class WakeOrder : uint8_t { kOpen, kArrival, kPriority, kPriorityWhenQueued };
  enum class HandOff : uint8_t { kOpen, kDirect, kRetry };
  enum class Inheritance : uint8_t { kOpen, kOneLevel, kTransitive };
  enum class BoostOnRelease : uint8_t { kOpen, kRecomputed, kUntilNoneHeld };
  enum class BoostOnTimeout : uint8_t { kOpen, kRecomputed, kKept, kLoweredIfOneHeld };
  // Setting the priority of a task that holds a mutex.
  enum class SetWhileBoosted : uint8_t { kOpen, kRecomputed, kEndsBoost, kKeepsBoost };
  // When the flags that one waiter clears go: after all waiters have seen them, or at once.
  enum class FlagsClear : uint8_t { kOpen, kAfterAll, kAtOnce };
  enum class QueueReset : uint8_t { kOpen, kServesSenders, kDiscardsSenders };
  enum class Maybe : uint8_t { kOpen, kNo, kYes };

  std::string name = "loose";
  Ties ties = Ties::kOpen;
  PriorityChange priority_change = PriorityChange::kOpen;
  Slice slice = Slice::kAtMost;
  DelayOfZero delay_of_zero = DelayOfZero::kOpen;
  SuspendWaiting suspend_waiting = SuspendWaiting::kOpen;
  ResumeWaiting resume_waiting = ResumeWaiting::kOpen;
  WakeOrder semaphore_order = WakeOrder::kOpen;
  WakeOrder mutex_order = WakeOrder::kOpen;
  HandOff hand_off = HandOff::kOpen;
  Inheritance inheritance = Inheritance::kOpen;
  BoostOnRelease boost_on_release = BoostOnRelease::kOpen;
  BoostOnTimeout boost_on_timeout = BoostOnTimeout::kOpen;
  SetWhileBoosted set_while_boosted = SetWhileBoosted::kOpen;
  Maybe extra_tick = Maybe::kOpen;  // A timeout of n lasts n + 1 ticks.
  // Another call may take what a handler has just given, before the kernel hands it to a waiter.
  Maybe handler_gives_late = Maybe::kOpen;
  Maybe lock_defers_ticks = Maybe::kOpen;  // Until the scheduler is unlocked.
  Maybe unlock_reschedules = Maybe::kOpen;
  // When unlocking a mutex both ends a boost and wakes a waiter that is no more urgent.
  Maybe release_reschedules = Maybe::kOpen;
  Maybe idle_frees_tasks =
      Maybe::kOpen;  // An ended task's memory is in use until the kernel idles.

  // Without time slices, a task that has become ready may take the processor from an equal.
  Maybe equal_preempts = Maybe::kOpen;
  FlagsClear flags_clear = FlagsClear::kOpen;
  QueueReset queue_reset = QueueReset::kOpen;
  // A task that waits to send to the front goes ahead of the other senders and of the messages.
  Maybe front_sender_overtakes = Maybe::kOpen;
  // A handler can see and change flags that have been set, before all of their waiters have.
  Maybe flags_wake_late = Maybe::kOpen;

  KnownBugSet waivers = 0;
  bool Waives(KnownBug bug) const { return (waivers & Bit(bug)) != 0; }

  // These come from the binding, since they depend on the kernel's configuration.
  uint8_t slice_ticks = 0;
  bool preempts = true;
  uint8_t cores = 1;
  bool one_priority = false;              // Tasks of different priorities never run at once.
  bool unpreemptible_runs_alone = false;  // Such a task may keep all others off their cores.
  uint8_t message_overhead = 4;           // In a message buffer, in bytes.
};

// "reference", "freertos", "freertos-cmsis", "threadx", "rtx5" or "loose", in any letter case.
Result<Policy> FindPolicy(std::string_view name);

// Sets a field by its name in TOML: ("hand_off", "direct"). The error lists what is allowed.
Status SetPolicyField(Policy& policy, std::string_view field, std::string_view value);

// What `field` can be set to.
std::vector<std::string> PolicyValues(std::string_view field);

// Each field that SetPolicyField takes, with its value.
std::vector<std::pair<std::string, std::string>> PolicyFields(const Policy& policy);

}  // namespace ctxfuzz
