#include "oracle/scheduler/objects/usage.h"

#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

// A kernel may make up for these all at once, and thousands would look like a hang.
constexpr int kMostTicksUnderLock = 20;

bool NamesTask(const Operation& operation) {
  return operation.Has(Parameter::kTask) || operation.Has(Parameter::kSuspendedTask);
}

}  // namespace

bool Usage::Allows(TaskId caller, const Call& call, const State& state) const {
  const Operation& operation = OperationOf(call.code);
  if (call.task == kNoTask || (NamesTask(operation) && (usable & Bit(call.task)) == 0))
    return false;
  if (caller == kNoTask && call.ticks != 0) return false;
  if (caller != kNoTask && (locked & Bit(caller)) != 0 && call.code != Opcode::kUnlockScheduler &&
      (!operation.under_lock || call.ticks != 0 || ticks_under_lock >= kMostTicksUnderLock)) {
    return false;
  }
  const OperationRule& rule = RuleOf(call.code);
  return rule.allowed == nullptr || rule.allowed(*this, caller, call, state);
}

void Usage::NoteBegin(TaskId caller, const Call& call) {
  if (caller != kNoTask && NamesTask(OperationOf(call.code))) ++named[Index(call.task)];
  if (const auto note = RuleOf(call.code).note_begin) note(*this, caller, call);
}

void Usage::NoteReturn(TaskId caller, const Call& call, CallResult result) {
  if (caller != kNoTask && NamesTask(OperationOf(call.code))) --named[Index(call.task)];
  const auto note = RuleOf(call.code).note_success;
  if (note != nullptr && result != CallResult::kFailed) note(*this, caller, call);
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
  for (TaskSet rest = ending; rest != 0; rest &= rest - 1) {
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
  return freed;
}

}  // namespace ctxfuzz
