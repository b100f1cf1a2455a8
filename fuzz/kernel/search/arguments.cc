#include "fuzz/kernel/search/arguments.h"

#include <algorithm>

#include "fuzz/kernel/input/mutator.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {
namespace {

Argument Exactly(int value) { return {static_cast<int16_t>(value)}; }

// Each returns nothing where the state has nothing to suggest.
class StateArguments {
 public:
  StateArguments(const Moment& moment, const Guest& guest, const Swarm& swarm, Random& random)
      : moment_(moment),
        state_(moment.oracle.scheduler().states()[0]),
        usage_(moment.oracle.usage()),
        guest_(guest),
        special_objects_((swarm.families & Bit(ApiFamily::kObjects)) != 0),
        random_(random) {}

  std::optional<Argument> Draw(Opcode code, Parameter parameter) {
    switch (parameter) {
      // The lowest id that is free, which is often that of a task that has ended.
      case Parameter::kNewTask:
        return Exactly(0);
      case Parameter::kTask:
        return Task();
      case Parameter::kPriority:
        return Priority();
      case Parameter::kSemaphore:
      case Parameter::kQueue:
      case Parameter::kFlagGroup:
      case Parameter::kStream:
        return ObjectWaitedFor(OperationOf(code).object);
      case Parameter::kMutex:
        return Mutex(code);
      case Parameter::kTimeout:
      case Parameter::kDelay:
      case Parameter::kPeriod:
        return Ticks();
      default:
        return std::nullopt;
    }
  }

 private:
  std::optional<Argument> Task() {
    TaskSet owners = 0;
    for (const AbstractMutex& mutex : state_.mutexes)
      owners |= mutex.owner == kNoTask ? 0 : Bit(mutex.owner);
    const TaskSet set = usage_.usable & random_.Pick(std::array{state_.waiting, state_.waiting,
                                                                owners, state_.ready});
    return set == 0 ? std::nullopt : std::optional(Exactly(Index(DrawTask(set, random_))));
  }

  // That of another task, or the next one up or down. Often that of the running task.
  std::optional<Argument> Priority() {
    const TaskId other = moment_.running != kNoTask && random_.Percent(60)
                             ? moment_.running
                             : DrawTask(usage_.usable, random_);
    const int urgency =
        static_cast<int>(state_[other].urgency.high) + random_.Pick(std::array{0, 0, 1, 1, -1});
    return Exactly(
        guest_.Priority(static_cast<Urgency>(std::clamp(urgency, 0, guest_.priority_count() - 1))));
  }

  std::optional<Argument> ObjectWaitedFor(ObjectKind kind) {
    TaskSet waiters = state_.waiting;
    for (TaskSet rest = state_.ready; rest != 0; rest &= rest - 1) {
      if (state_[First(rest)].phase == Phase::kRetry) waiters |= Bit(First(rest));
    }
    if (waiters == 0) return std::nullopt;
    const Call& call = moment_.oracle.scheduler().calls()[Index(DrawTask(waiters, random_))];
    return OperationOf(call.code).object == kind ? std::optional(Exactly(call.object))
                                                 : std::nullopt;
  }

  // To lock, one that another task holds: best one that waits itself. Or first a free one, since
  // only a task that holds one while it waits makes the chain of owners longer.
  std::optional<Argument> Mutex(Opcode code) {
    const bool locks = code == Opcode::kLockMutex;
    const bool wants_free =
        locks && usage_.held[Index(moment_.running)] == 0 && random_.Percent(50);
    const int first = static_cast<int>(random_.Below(kMutexes));
    std::optional<Argument> held;
    for (int i = first; i < first + kMutexes; ++i) {
      const TaskId owner = state_.mutexes[i % kMutexes].owner;
      if (owner == kNoTask && wants_free && (i % kMutexes < kOrdinaryObjects || special_objects_))
        return Exactly(i % kMutexes);
      if (owner != kNoTask && (owner != moment_.running) == locks &&
          (!held || (state_.waiting & Bit(owner)) != 0))
        held = Exactly(i % kMutexes);
    }
    return held;
  }

  std::optional<Argument> Ticks() {
    int ticks =
        state_.waiting == 0 ? kForever : state_[DrawTask(state_.waiting, random_)].ticks_left;
    const std::optional<int>& wrap = moment_.ticks_to_wrap;
    if (wrap && *wrap > 0 && *wrap < 8 && random_.Percent(60)) ticks = *wrap;
    if (ticks == kForever) return std::nullopt;
    return Exactly(std::clamp(ticks + random_.Pick(std::array{0, 0, 0, 1, -1}), 1, 65));
  }

  const Moment& moment_;
  const State& state_;
  const Usage& usage_;
  const Guest& guest_;
  bool special_objects_;
  Random& random_;
};

std::optional<Argument> HabitOf(const Swarm& swarm, Parameter parameter) {
  const ParameterRow& row = RowOf(parameter);
  if (row.field == CallField::kObject && parameter != Parameter::kTimer && swarm.object)
    return Exactly(std::min(*swarm.object, row.high));
  if (parameter == Parameter::kPriority) return swarm.priority;
  if (!swarm.timeout) return std::nullopt;
  const bool fits = parameter == Parameter::kTimeout ||
                    (parameter == Parameter::kDelay && *swarm.timeout != kForever);
  return fits ? std::optional(Exactly(*swarm.timeout)) : std::nullopt;
}

}  // namespace

TaskId DrawTask(TaskSet set, Random& random) {
  for (uint32_t skip = random.Below(std::popcount(set)); skip > 0; --skip) set &= set - 1;
  return First(set);
}

int UncrowdedTimeout(const Moment& moment, int ticks) {
  constexpr int kMostEqual = 4;
  const State& state = moment.oracle.scheduler().states()[0];
  if (ticks == 0 || ticks == kForever || std::popcount(state.waiting) < kMostEqual) return ticks;
  const auto ends_then = [&](TaskId id) {
    return (state.waiting & Bit(id)) != 0 && state[id].ticks_left == ticks;
  };
  while (ticks < kForever - 1 && std::ranges::count_if(state.queued(), ends_then) >= kMostEqual)
    ++ticks;
  return ticks;
}

Action DrawAction(Opcode code, const Moment& moment, const Guest& guest, const Swarm& swarm,
                  bool from_state, Random& random) {
  Action action = {code};
  for (int i = 0; i < kMaxParameters; ++i) {
    const Parameter parameter = OperationOf(code).parameters[i];
    if (parameter == Parameter::kNone) break;
    std::optional<Argument> argument = HabitOf(swarm, parameter);
    if (argument && random.Percent(20)) argument.reset();
    if (!argument && from_state && random.Percent(60))
      argument = StateArguments(moment, guest, swarm, random).Draw(code, parameter);
    action.arguments[i] = argument ? *argument : RandomArgument(parameter, random);
    int16_t& value = action.arguments[i].value;
    if ((parameter == Parameter::kTimeout || parameter == Parameter::kDelay) && random.Percent(97))
      value = static_cast<int16_t>(UncrowdedTimeout(moment, value));
  }
  return action;
}

}  // namespace ctxfuzz
