#include "fuzz/kernel/search/rivals.h"

#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/search/arguments.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {

TaskSet WokenByNextTick(const State& state) {
  TaskSet due = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    if (state[First(rest)].ticks_left == 1) due |= Bit(First(rest));
  }
  return due;
}

std::optional<TaskId> TaskNamedBy(const Call& call) {
  if (OperationOf(call.code).NamesTask()) return call.task;
  return std::nullopt;
}

std::optional<Action> WakeUpOf(TaskId id, const Moment& moment, Random& random) {
  const AbstractTask& task = moment.oracle.scheduler().states()[0][id];
  const Call& call = moment.oracle.scheduler().calls()[Index(id)];
  if (task.status == TaskStatus::kSuspended || (task.suspend_after_wait && random.Percent(50)))
    return ActionOn(Opcode::kResume, Index(id));
  if (task.status != TaskStatus::kWaiting) return std::nullopt;
  if (OperationOf(call.code).woken_by != Opcode::kWork &&
      (task.ticks_left != 1 || random.Percent(50)))
    return ActionThatWakes(id, call);
  return task.ticks_left == 1 ? std::optional(Action{Opcode::kTick}) : std::nullopt;
}

std::optional<Action> CreateAbove(const Moment& moment, const Guest& guest, int levels) {
  const State& state = moment.oracle.scheduler().states()[0];
  const int own = static_cast<int>(state[moment.running].urgency.low);
  const int urgency = std::min(own + levels, guest.priority_count() - 1);
  if (levels != 0 && urgency == own) return std::nullopt;
  return ActionOn(Opcode::kCreate, 0, guest.Priority(static_cast<Urgency>(urgency)));
}

Action WaitForInterrupt(const Moment& moment, const Guest& guest, const Step& raced) {
  const State& state = moment.oracle.scheduler().states()[0];
  uint32_t used = 0;
  const auto note = [&](Opcode code, int object) {
    if (OperationOf(code).Has(Parameter::kSemaphore)) used |= 1U << object;
  };
  note(raced.action.code, raced.action.arguments[0].value);
  for (const Interrupt& interrupt : raced.interrupts)
    note(interrupt.action.code, interrupt.action.arguments[0].value);
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    const Call& call = moment.oracle.scheduler().calls()[Index(First(rest))];
    note(call.code, call.object);
  }
  for (int semaphore = 0;
       semaphore < kOrdinaryObjects && guest.from_handler[Index(Opcode::kGive)] != 0; ++semaphore) {
    if ((used >> semaphore & 1) == 0 && state.counts[semaphore] == 0)
      return ActionOn(Opcode::kTake, semaphore, kForever);
  }
  return ActionOn(Opcode::kDelay, 1);
}

std::optional<Action> DrawWakeUp(const Moment& moment, const Guest& guest, const RacePoint& point,
                                 Random& random) {
  const State& state = moment.oracle.scheduler().states()[0];
  const Usage& usage = moment.oracle.usage();
  const TaskSet stopped = state.waiting | usage.Suspended(state);
  const TaskSet due = WokenByNextTick(state);
  TaskSet urgent = 0;
  for (TaskSet rest = stopped; rest != 0 && moment.running != kNoTask; rest &= rest - 1) {
    if (state[First(rest)].urgency.low > state[moment.running].urgency.high)
      urgent |= Bit(First(rest));
  }
  const std::optional<TaskId> task = TaskNamedBy(point.interrupted);
  const TaskSet named = task && *task != kNoTask ? Bit(*task) & stopped : 0;
  for (int tries = 0; tries < 4; ++tries) {
    const TaskSet set = random.Pick(std::array{named, named, urgent, urgent, due, due, stopped});
    const std::optional<Action> action =
        set == 0 ? std::nullopt : WakeUpOf(DrawTask(set, random), moment, random);
    if (action && (action->code == Opcode::kTick ? point.tick_allowed
                                                 : guest.from_handler[Index(action->code)] != 0))
      return action;
  }
  return std::nullopt;
}

void ShortenWaits(Sequence& sequence, Random& random) {
  for (Step& step : sequence.steps) {
    for (int i = 0; i < kMaxParameters && !step.is_loop(); ++i) {
      const Parameter parameter = OperationOf(step.action.code).parameters[i];
      int16_t& ticks = step.action.arguments[i].value;
      if ((RowOf(parameter).field == CallField::kTicks || parameter == Parameter::kPeriod) &&
          ticks != 0 && random.Percent(70))
        ticks = 1;
    }
  }
}

void FreeMostUrgentLevel(Sequence& sequence, const Guest& guest) {
  const int top = guest.priority_count() - 1;
  for (Step& step : sequence.steps) {
    for (int i = 0; i < kMaxParameters && !step.is_loop() && top > 0; ++i) {
      Argument& argument = step.action.arguments[i];
      if (OperationOf(step.action.code).parameters[i] == Parameter::kPriority &&
          static_cast<int>(UrgencyOf(guest, argument)) == top)
        argument = {static_cast<int16_t>(guest.Priority(static_cast<Urgency>(top - 1)))};
    }
  }
}

Opcode Contender(const Action& action) {
  using enum Opcode;
  // By ObjectKind.
  constexpr Opcode kWaits[] = {kWork, kTake,         kLockMutex,        kQueueReceive, kFlagsWait,
                               kWork, kPoolAllocate, kBytePoolAllocate, kStreamReceive};
  return action.code == kExit ? kLockMutex
                              : kWaits[static_cast<int>(OperationOf(action.code).object)];
}

}  // namespace ctxfuzz
