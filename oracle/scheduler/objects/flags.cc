// Groups of event flags, and the flags that each task has for itself.
#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

constexpr char kFlagsRequirement[] =
    "A wait for flags ends as soon as they are set, and gives them as they were then.";

// A rendezvous waits for all of its bits, and clears them.
uint8_t AwaitedBits(const Call& call) {
  return call.code == Opcode::kFlagsSync ? call.option : call.value;
}
bool HasMode(const Call& call, uint8_t mode) {
  return call.code == Opcode::kFlagsSync || (call.option & mode) != 0;
}

bool Satisfies(uint8_t flags, const Call& call) {
  const uint8_t found = flags & AwaitedBits(call);
  return HasMode(call, kWaitForAll) ? found == AwaitedBits(call) : found != 0;
}

template <typename AnyState>
auto& FlagsOf(AnyState& state, TaskId id, const Call& call) {
  return call.code == Opcode::kThreadFlagsWait ? state[id].thread_flags : state.flags[call.object];
}

CallResult TakeFlags(Rules& rules, TaskId id, const Call& call) {
  uint8_t& flags = FlagsOf(rules.state, id, call);
  const CallResult found = AsResult(flags);
  if (HasMode(call, kClearOnExit)) flags &= ~AwaitedBits(call);
  return found;
}

// `offered` are flags that the waiters get to see, though an earlier one has cleared them.
TaskSet SatisfiedWaiters(const Rules& rules, int list, uint8_t offered) {
  TaskSet satisfied = 0;
  for (TaskSet rest = rules.Waiters(list); rest != 0; rest &= rest - 1) {
    const Call& call = rules.CallOf(First(rest));
    if (Satisfies(offered | FlagsOf(rules.state, First(rest), call), call))
      satisfied |= Bit(First(rest));
  }
  return satisfied;
}

bool WakesLate(const Rules& rules) {
  return rules.racy && rules.policy.flags_wake_late != Policy::Maybe::kNo;
}

// Returns whether there was one.
bool ServeOneWaiter(Rules& rules, int list, uint8_t& offered, bool at_once) {
  const TaskSet satisfied = SatisfiedWaiters(rules, list, offered);
  if (satisfied == 0) return false;
  // The kernel's one pass over the waiters may have got beyond one before a handler satisfies it.
  const TaskId id = rules.PickWaiter(satisfied, list,
                                     WakesLate(rules) ? Policy::WakeOrder::kOpen
                                     : at_once        ? rules.policy.semaphore_order
                                                      : Policy::WakeOrder::kArrival);
  const uint8_t seen = offered | static_cast<uint8_t>(TakeFlags(rules, id, rules.CallOf(id)));
  if (!at_once) offered = seen;
  rules.EndWait(id, AsResult(seen));
  return true;
}

constexpr Waitable kFlagsWait = {
    .available = [](const State& state, TaskId id,
                    const Call& call) { return Satisfies(FlagsOf(state, id, call), call); },
    .acquire = TakeFlags,
    .always_handed_over = true};

// Whether one of several waiters is to be suspended, and a tick or a handler may end its wait now.
bool SuspendedWaiterMayLeave(const Rules& rules, int list) {
  const TaskSet waiters = rules.Waiters(list);
  for (TaskSet rest = std::has_single_bit(waiters) ? 0 : waiters; rest != 0; rest &= rest - 1) {
    const AbstractTask& task = rules.state[First(rest)];
    const auto aborts = [&](const HandlerCall& handler) {
      return handler.call.code == Opcode::kAbortWait && handler.call.task == First(rest);
    };
    if (task.suspend_after_wait &&
        (task.ticks_left <= 1 || std::ranges::any_of(rules.handler_calls(), aborts)))
      return true;
  }
  return false;
}

CallResult SetFlags(Rules& rules, const Call& call) {
  rules.state.flags[call.object] |= call.value;
  const int list = ObjectOf(call);
  if (rules.Waiters(list) == 0) return CallResult::kAny;
  if (WakesLate(rules)) {
    if (SuspendedWaiterMayLeave(rules, list))
      rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kFlagsSetResumesTwice);
    if (rules.Resolve(rules.policy.flags_clear, 2) == Policy::FlagsClear::kAfterAll)
      rules.state.flags_offered[call.object] |= rules.state.flags[call.object];
    rules.ServeLater(list);
  } else {
    rules.Serve(list);
  }
  return CallResult::kAny;
}

// The last to arrive sees its bits before the others, whom it wakes, clear them.
void Rendezvous(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  if (task.phase == Phase::kStart) {
    task.seen = rules.state.flags[call.object] | call.value;
    SetFlags(rules, call);
    task.phase = Phase::kCommit;
    if (WakesLate(rules)) return;
  }
  if (task.phase == Phase::kCommit) {
    if ((rules.state.unserved >> ObjectOf(call) & 1) != 0) return rules.Serve(ObjectOf(call));
    task.phase = Phase::kStart;
    if (Satisfies(task.seen, call)) {
      TakeFlags(rules, rules.running, call);
      return rules.Finish(AsResult(task.seen));
    }
    task.seen = 0;
  }
  rules.Acquire(call, kFlagsWait);
}

constexpr OperationRule kFlagsRules[] = {
    {.code = Opcode::kFlagsSet, .apply = SetFlags},

    {.code = Opcode::kFlagsClear,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.flags[call.object] &= ~call.value;
           return CallResult::kAny;
         }},

    {.code = Opcode::kFlagsGet,
     .apply = ReadLevel,
     .requirement = "A flag is set from when a call sets it until one clears it."},

    {.code = Opcode::kFlagsWait, .waits_for = &kFlagsWait, .requirement = kFlagsRequirement},
    {.code = Opcode::kFlagsSync,
     .waits_for = &kFlagsWait,
     .step = Rendezvous,
     .requirement = kFlagsRequirement},

    {.code = Opcode::kFlagsDelete,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.flags[call.object] = 0;
           rules.EndWaits(ObjectOf(call), CallResult::kFailed);
           return CallResult::kSucceeded;
         },
     .requirement = kDeleteRequirement},

    {.code = Opcode::kThreadFlagsSet,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state[call.task].thread_flags |= call.value;
           rules.Offer(kThreadFlagWaiters);
           return CallResult::kAny;
         }},

    {.code = Opcode::kThreadFlagsWait, .waits_for = &kFlagsWait, .requirement = kFlagsRequirement},

    {.code = Opcode::kThreadFlagsClear,
     .apply =
         [](Rules& rules, const Call& call) {
           uint8_t& flags = rules.state[rules.running].thread_flags;
           return AsResult(1 + std::exchange(flags, flags & ~call.value));
         },
     .requirement = "A task's flag is set from when a call sets it until the task clears it."},
};

}  // namespace

bool ServeFlags(Rules& rules, int list) {
  const int group = list - ObjectNumber(ObjectKind::kFlags, 0);
  const bool own = list == kThreadFlagWaiters;
  if (!own && (group < 0 || group >= kFlagGroups)) return false;
  uint8_t none = 0;
  uint8_t& offered = own ? none : rules.state.flags_offered[group];
  const bool at_once =
      own || rules.Resolve(rules.policy.flags_clear, 2) == Policy::FlagsClear::kAtOnce;
  while (ServeOneWaiter(rules, list, offered, at_once)) {
    if (!own && WakesLate(rules) && rules.Waiters(list) != 0) return rules.ServeLater(list), true;
  }
  offered = 0;
  return true;
}

std::span<const OperationRule> FlagsRules() { return kFlagsRules; }

}  // namespace ctxfuzz
