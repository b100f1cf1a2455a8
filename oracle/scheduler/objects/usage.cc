#include "oracle/scheduler/objects/usage.h"

#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

// A kernel may make up for these all at once, and thousands would look like a hang.
constexpr int kMostTicksUnderLock = 20;

// A kernel may build its streams on its notifications.
constexpr FamilySet kExclusiveFamilies = Bit(ApiFamily::kNotify) | Bit(ApiFamily::kStream);

}  // namespace

// By what the caller itself has done, or is having done to it.
bool Usage::MayCall(TaskId caller, const Call& call) const {
  const Operation& operation = OperationOf(call.code);
  if (caller == kNoTask) {
    return call.ticks == 0 && !((locked | thresholded) != 0 && operation.Is(kByTimerTask) &&
                                limits.timer_task_sets_flags);
  }
  if ((doomed & Bit(caller)) != 0)
    return operation.workload ? operation.Is(kEndable) : call.code == Opcode::kYield;
  const bool keeps_running = operation.Is(kUnderLock) && call.ticks == 0;
  if ((locked & Bit(caller)) != 0) {
    return call.code == Opcode::kUnlockScheduler ||
           (keeps_running && ticks_under_lock < kMostTicksUnderLock);
  }
  return (thresholded & Bit(caller)) == 0 || keeps_running || call.code == Opcode::kCreate ||
         call.code == Opcode::kResume || call.code == Opcode::kRestoreThreshold ||
         call.code == Opcode::kEnablePreemption;
}

// Each call that uses the object must be asleep in it, and must not touch it once it wakes.
bool Usage::MayDelete(const Call& call, const State& state) const {
  int waiters = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    if (object_in_use[Index(First(rest))] != ObjectOf(call)) continue;
    if (limits.waiters_retry && state[First(rest)].ticks_left != kForever) return false;
    ++waiters;
  }
  return users[ObjectOf(call)] == waiters && std::ranges::count(named, 0) == kMaxTasks &&
         (waiters == 0 || limits.DeletesInUse(OperationOf(call.code).object));
}

bool Usage::Allows(TaskId caller, const Call& call, const State& state) const {
  const Operation& operation = OperationOf(call.code);
  if (call.task == kNoTask || !MayCall(caller, call)) return false;
  if (operation.NamesTask() && ((usable & ~thresholded & Bit(call.task)) == 0 || deleting != 0))
    return false;
  if (operation.object != ObjectKind::kNone && (deleting >> ObjectOf(call) & 1) != 0) return false;
  if (operation.family != ApiFamily::kCore) {
    if (locked != 0 && operation.Is(kNotUnderLock)) return false;
    if (((families | Bit(operation.family)) & kExclusiveFamilies) == kExclusiveFamilies)
      return false;
    if (operation.Is(kDeletes) && !MayDelete(call, state)) return false;
  }
  const OperationRule& rule = RuleOf(call.code);
  return rule.allowed == nullptr || rule.allowed(*this, caller, call, state);
}

std::optional<KnownBug> Usage::SetsOff(const Call& call) const {
  const bool ends_wait = call.code == Opcode::kSuspend || call.code == Opcode::kResume;
  if (ends_wait && (joiners & Bit(call.task)) != 0) return KnownBug::kInterruptedJoin;
  return std::nullopt;
}

void Usage::NoteBegin(TaskId caller, const Call& call) {
  const Operation& operation = OperationOf(call.code);
  const int object = ObjectOf(call);
  families |= Bit(operation.family);
  ++users[object];
  if (operation.Is(kDeletes)) deleting |= 1U << object;
  if (caller != kNoTask) {
    object_in_use[Index(caller)] = object;
    if (!operation.Is(kEndable)) unendable |= Bit(caller);
    if (operation.NamesTask()) ++named[Index(call.task)];
  }
  if (const auto note = RuleOf(call.code).note_begin) note(*this, caller, call);
}

void Usage::NoteReturn(TaskId caller, const Call& call, CallResult result) {
  const Operation& operation = OperationOf(call.code);
  const int object = ObjectOf(call);
  --users[object];
  if (operation.Is(kDeletes)) deleting &= ~(1U << object);
  if (caller != kNoTask) {
    object_in_use[Index(caller)] = 0;
    unendable &= ~Bit(caller);
    if (operation.NamesTask()) --named[Index(call.task)];
  }
  if (const auto note = RuleOf(call.code).note_return) note(*this, caller, call, result);
}

TaskSet Usage::Suspended(const State& state) const {
  TaskSet suspended = 0;
  for (TaskSet rest = usable & ~state.ready; rest != 0; rest &= rest - 1) {
    const AbstractTask& task = state[First(rest)];
    if (task.status == TaskStatus::kSuspended || task.suspend_after_wait) {
      suspended |= Bit(First(rest));
    }
  }
  return suspended;
}

TaskSet Usage::TakeFreed(std::span<const State> states, const Policy& policy, bool idle) {
  const bool idle_frees = policy.idle_frees_tasks != Policy::Maybe::kNo;
  if (ending == 0 || (idle_frees && !idle)) return 0;
  TaskSet freed = 0;
  for (TaskSet rest = ending & ~being_joined; rest != 0; rest &= rest - 1) {
    const auto ended = [&](const State& state) {
      return state[First(rest)].status == TaskStatus::kDormant;
    };
    if (std::ranges::all_of(states, ended)) freed |= Bit(First(rest));
  }
  // The idle task may have been preempted between its look for ended tasks and its sleep. It has
  // surely looked again only when it idles a second time.
  if (idle_frees) freed &= std::exchange(ended_when_idle, freed & ~ended_when_idle);
  ending &= ~freed;
  taken &= ~freed;
  doomed &= ~freed;
  unendable &= ~freed;
  joined &= ~freed;
  return freed;
}

}  // namespace ctxfuzz
