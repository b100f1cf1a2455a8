#include "fuzz/kernel/search/ending.h"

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

}  // namespace

Step Ending::Call(const Action& action, Random& random) const {
  const bool by_handler = guest_->from_handler[Index(action.code)] != 0 &&
                          (!guest_->Offers(action.code) || random.Percent(20));
  return by_handler ? Step{.interrupts = {{{Line::kLow, Interrupt::kAtRest, action}}}}
                    : Step{action};
}

void Ending::Extend(const Moment& moment, Random& random, Sequence& sequence) {
  if (++steps_ > kMostEndingSteps) return;
  std::vector<Step>& steps = sequence.steps;
  const Usage& usage = moment.oracle.usage();
  const State& state = moment.oracle.scheduler().states()[0];
  if (usage.locked != 0) return steps.push_back({{Opcode::kUnlockScheduler}});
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
    if (moment.oracle.scheduler().calls()[Index(First(rest))].code == Opcode::kTake)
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
    const int semaphore = moment.oracle.scheduler().calls()[Index(DrawTask(takers, random))].object;
    NoteSemaphore(semaphore);
    return steps.push_back(Call(ActionOn(Opcode::kGive, semaphore), random));
  }
  if (unchecked_ != 0) {
    const int semaphore = std::countr_zero(unchecked_);
    unchecked_ &= unchecked_ - 1;
    if (guest_->Offers(Opcode::kSemaphoreCount))
      return steps.push_back({ActionOn(Opcode::kSemaphoreCount, semaphore)});
    // One more than it holds.
    steps.push_back({ActionOn(Opcode::kTake, semaphore, 0)});
    if (state.counts[semaphore] != 0) steps.push_back(Loop(1, state.counts[semaphore]));
    return;
  }
  if (const TaskSet suspended = usage.Suspended(state); suspended != 0) {
    return steps.push_back(
        Call(ActionOn(Opcode::kResume, Index(DrawTask(suspended, random))), random));
  }
  // The others go to sleep too, until the first is back.
  if (sleeps_ == 0 || (longest != 0 && sleeps_ < kMostSleeps)) sleep();
}

}  // namespace ctxfuzz
