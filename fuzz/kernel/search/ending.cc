#include "fuzz/kernel/search/ending.h"

#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/search/arguments.h"
#include "fuzz/kernel/search/rivals.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {
namespace {

constexpr int kMostEndingSteps = 16;
constexpr int kMostSleeps = 3;
// A timeout beyond this is not waited for.
constexpr int kLongestSleep = 9;

// Gives another priority to a task that waits for a mutex and holds none. It is at the far end of a
// chain of owners, each of which has to follow.
std::optional<Action> ChangeLentPriority(const Moment& moment, const Guest& guest, Random& random) {
  const Scheduler& scheduler = moment.oracle.scheduler();
  const State& state = scheduler.states()[0];
  TaskSet ends = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    const int id = Index(First(rest));
    if (scheduler.calls()[id].code == Opcode::kLockMutex && moment.oracle.usage().held[id] == 0)
      ends |= Bit(First(rest));
  }
  if (ends == 0) return std::nullopt;
  const auto urgency = static_cast<Urgency>(random.Percent(50) ? guest.priority_count() - 1 : 0);
  return ActionOn(Opcode::kSetPriority, Index(DrawTask(ends, random)), guest.Priority(urgency));
}

Step TickAtRest() { return {.interrupts = {TickAfter(Interrupt::kAtRest)}}; }

// Part way through a writer's timeout, frees too little for it. Then lets that timeout end.
std::vector<Step> WakeWriterInVain(const Moment& moment) {
  const Scheduler& scheduler = moment.oracle.scheduler();
  const State& state = scheduler.states()[0];
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    const Call& call = scheduler.calls()[Index(First(rest))];
    const int left = state[First(rest)].ticks_left;
    if (call.code == Opcode::kStreamSend && left >= 2 && left <= kLongestSleep) {
      return {TickAtRest(),
              {ActionOn(Opcode::kStreamReceive, call.object, 1)},
              {ActionOn(Opcode::kDelay, left)}};
    }
  }
  return {};
}

}  // namespace

Step Ending::Call(const Action& action, Random& random) const {
  const bool by_handler = guest_->from_handler[Index(action.code)] != 0 &&
                          (!guest_->Offers(action.code) || random.Percent(20));
  return by_handler ? Step{.interrupts = {{{Line::kLow, Interrupt::kAtRest, action}}}}
                    : Step{action};
}

void Ending::NoteUse(const Action& action) {
  const ObjectKind kind = OperationOf(action.code).object;
  if (kind == ObjectKind::kNone || kind == ObjectKind::kMutex) return;
  unchecked_ |= 1U << ObjectNumber(kind, RowOf(kind).count == 1 ? 0 : action.arguments[0].value);
}

// Asks how much an object holds, or takes one more out of it than that.
void Ending::Check(const Moment& moment, Random& random, Sequence& sequence) {
  using enum Opcode;
  const int object = std::countr_zero(unchecked_);
  unchecked_ &= unchecked_ - 1;
  int row = 0;
  while (kObjectKinds[row].first + kObjectKinds[row].count <= object) ++row;
  const auto kind = static_cast<ObjectKind>(row);
  const int index = object - kObjectKinds[row].first;
  const int level = LevelOf(moment.oracle.scheduler().states()[0], kind, index);
  std::vector<Step>& steps = sequence.steps;
  const auto repeat = [&](const Action& action, int times) {
    if (times > 0) steps.push_back({action});
    if (times > 1) steps.push_back(Loop(1, times - 1));
  };
  switch (kind) {
    case ObjectKind::kSemaphore:
      if (guest_->Offers(kSemaphoreCount)) return repeat(ActionOn(kSemaphoreCount, index), 1);
      return repeat(ActionOn(kTake, index, 0), level + 1);
    case ObjectKind::kQueue:
      return repeat(ActionOn(kQueueReceive, index), level + 1);
    case ObjectKind::kFlags:
      return repeat(ActionOn(kFlagsGet, index), 1);
    case ObjectKind::kTimer:
      return repeat(ActionOn(kDelay, UncrowdedTimeout(moment, std::min(level, kLongestSleep) + 1)),
                    1);
    case ObjectKind::kBlockPool:
      repeat(ActionOn(kPoolFree, 0), level);
      return repeat(ActionOn(kPoolAllocate, 0), kBlocksInPool + 1);
    case ObjectKind::kBytePool:
      repeat(ActionOn(kBytePoolFree, static_cast<int>(random.Below(kBlocks))),
             level == kBlocks ? 1 : level);
      return repeat(ActionOn(kBytePoolAllocate, kWholePool), 1);
    default:
      return repeat(ActionOn(kStreamReceive, index, kLongestWrite), 2);
  }
}

// Reads each task's notification, and that of a new task in the place of one that has ended.
std::optional<Action> Ending::CheckNotification(const Moment& moment) {
  const Usage& usage = moment.oracle.usage();
  if ((usage.families & Bit(ApiFamily::kNotify)) == 0 || !guest_->Offers(Opcode::kNotifyClear))
    return std::nullopt;
  for (int id = 0; id < kMaxTasks && !recreated_; ++id) {
    recreated_ =
        (usage.taken >> id & 1) == 0 && moment.oracle.scheduler().calls()[id].code == Opcode::kExit;
    if (recreated_) return ActionOn(Opcode::kCreate, id, guest_->Priority(Urgency{}));
  }
  const TaskSet unread = usage.usable & ~notifications_read_;
  if (unread == 0) return std::nullopt;
  notifications_read_ |= Bit(First(unread));
  return ActionOn(Opcode::kNotifyClear, Index(First(unread)));
}

void Ending::Extend(const Moment& moment, Random& random, Sequence& sequence) {
  if (++steps_ > kMostEndingSteps) return;
  std::vector<Step>& steps = sequence.steps;
  const Usage& usage = moment.oracle.usage();
  const State& state = moment.oracle.scheduler().states()[0];
  if (usage.locked != 0) return steps.push_back({{Opcode::kUnlockScheduler}});
  if ((usage.thresholded & Bit(moment.running)) != 0) {
    if (steps_ != 1 || random.Percent(50)) return steps.push_back({{Opcode::kRestoreThreshold}});
    // It must outlast a time slice, against a task at its threshold.
    steps.insert(steps.end(), {{*CreateAbove(moment, *guest_, 0)}, TickAtRest(), Loop(1, 5)});
    return;
  }
  if (const std::vector<Step> in_vain =
          steps_ == 1 ? WakeWriterInVain(moment) : std::vector<Step>();
      !in_vain.empty() && random.Percent(50)) {
    steps.insert(steps.end(), in_vain.begin(), in_vain.end());
    return;
  }
  // A wrong priority shows only against a task of the right one, or of the next.
  const AbstractTask& running = state[moment.running];
  if (steps_ == 1 && guest_->Offers(Opcode::kSetPriority) && random.Percent(30)) {
    if (const std::optional<Action> change = ChangeLentPriority(moment, *guest_, random))
      return steps.push_back({*change});
  }
  if (steps_ == 1 && random.Percent(running.urgency.low != running.base ? 70 : 10)) {
    if (const std::optional<Action> create = CreateAbove(moment, *guest_, random.Between(0, 1)))
      return steps.push_back({*create});
  }

  int longest = 0;
  TaskSet takers = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    const int left = state[First(rest)].ticks_left;
    if (left <= kLongestSleep) longest = std::max(longest, left);
    if (OperationOf(moment.oracle.scheduler().calls()[Index(First(rest))].code).woken_by !=
        Opcode::kWork)
      takers |= Bit(First(rest));
  }
  // Sleeping lets each ready task run and each timeout end. Sometimes that comes first.
  const auto sleep = [&] {
    ++sleeps_;
    steps.push_back({ActionOn(Opcode::kDelay, UncrowdedTimeout(moment, std::max(longest, 1)))});
  };
  if (sleeps_ == 0 && random.Percent(15)) return sleep();
  if (usage.held[Index(moment.running)] != 0)
    return steps.push_back(
        {ActionOn(Opcode::kUnlockMutex, static_cast<int>(random.Below(kMutexes)))});
  if (takers != 0) {
    const TaskId taker = DrawTask(takers, random);
    const Action wake = ActionThatWakes(taker, moment.oracle.scheduler().calls()[Index(taker)]);
    NoteUse(wake);
    return steps.push_back(Call(wake, random));
  }
  if (const std::optional<Action> check = CheckNotification(moment))
    return steps.push_back({*check});
  if (unchecked_ != 0) return Check(moment, random, sequence);
  if (const TaskSet suspended = usage.Suspended(state); suspended != 0) {
    return steps.push_back(
        Call(ActionOn(Opcode::kResume, Index(DrawTask(suspended, random))), random));
  }
  // The others go to sleep too, until the first is back.
  if (sleeps_ == 0 || (longest != 0 && sleeps_ < kMostSleeps)) sleep();
}

}  // namespace ctxfuzz
