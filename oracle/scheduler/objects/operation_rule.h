// What one operation does, and when an application may call it. Each kind of object has a file
// with the rules of its operations.
#pragma once

#include <array>
#include <span>

#include "oracle/scheduler/objects/rules.h"
#include "oracle/scheduler/objects/usage.h"

namespace ctxfuzz {

// Something that a call may have to wait for. Rules::Acquire has the steps that all share.
struct Waitable {
  // The task is kNoTask for a handler.
  bool (*available)(const State&, TaskId, const Call&);
  CallResult (*acquire)(Rules&, TaskId, const Call&);
  // Not even a kernel whose waiters retry wakes these early. It only looks once more when a wait
  // has ended otherwise.
  bool always_handed_over = false;
  void (*on_wait)(Rules&, const Call&) = nullptr;
  void (*on_timeout)(Rules&, TaskId waiter) = nullptr;
};

struct OperationRule {
  Opcode code;
  // `apply` is a single atomic step. `step` is the next of a task's several, and ends with
  // Rules::Finish. A rule has one of the three, or `step` for tasks and another for handlers.
  CallResult (*apply)(Rules&, const Call&) = nullptr;
  const Waitable* waits_for = nullptr;
  void (*step)(Rules&, const Call&) = nullptr;
  // A task that one of its steps wakes may preempt it before the next.
  bool preemptible = false;
  const char* requirement = "";  // Of its result, as a sentence.

  // For Usage, each only if it is needed. The caller is kNoTask for a handler.
  bool (*allowed)(const Usage&, TaskId caller, const Call&, const State&) = nullptr;
  // The call with its serial number, or another that gets the caller further.
  Call (*complete)(const Usage&, TaskId caller, Call, const State&) = nullptr;
  void (*note_begin)(Usage&, TaskId caller, const Call&) = nullptr;
  void (*note_return)(Usage&, TaskId caller, const Call&, CallResult) = nullptr;
};

std::span<const OperationRule> TaskRules();
std::span<const OperationRule> TaskControlRules();
std::span<const OperationRule> AffinityRules();
std::span<const OperationRule> TimeRules();
std::span<const OperationRule> SemaphoreRules();
std::span<const OperationRule> MutexRules();
std::span<const OperationRule> QueueRules();
std::span<const OperationRule> FlagsRules();
std::span<const OperationRule> NotificationRules();
std::span<const OperationRule> TimerRules();
std::span<const OperationRule> PoolRules();
std::span<const OperationRule> StreamRules();

// Rules that several kinds of object share.
CallResult ReadLevel(Rules& rules, const Call& call);
CallResult PrioritizeWaiters(Rules& rules, const Call& call);
inline constexpr char kDeleteRequirement[] = "An object can be deleted, and made again.";
inline constexpr char kCallbackRequirement[] =
    "A timer calls back once each time that its period ends, and at no other time.";

// Rules::Serve calls these for each list. They do nothing with that of another kind of object, and
// return whether they have dealt with its waiters.
bool ServeFlags(Rules& rules, int list);
bool ServeQueue(Rules& rules, int list);

// The task's id is free again, and whoever waited for that goes on.
void EndTask(Rules& rules, TaskId id);

// A workload's rule is empty.
const OperationRule& RuleOf(Opcode code);

// Unlocks a mutex that `caller` holds: that of `call` if it is one. It must hold some.
Call UnlockHeldMutex(const Usage& usage, TaskId caller, const Call& call);

}  // namespace ctxfuzz
