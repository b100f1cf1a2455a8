#include "fuzz/kernel/search/ending.h"

#include "fuzz/kernel/search/arguments.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {
namespace {

constexpr int kMostEndingSteps = 16;
// A timeout beyond this is not waited for.
constexpr int kLongestSleep = 9;

Action On(Opcode code, int first, int second = 0) {
  return {code, {{{static_cast<int16_t>(first)}, {static_cast<int16_t>(second)}}}};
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
    slept_ = true;
    steps.push_back({On(Opcode::kDelay, std::max(longest, 1))});
  };
  if (!slept_ && random.Percent(15)) return sleep();
  if (usage.held[Index(moment.running)] != 0)
    return steps.push_back({On(Opcode::kUnlockMutex, static_cast<int>(random.Below(kMutexes)))});
  if (takers != 0) {
    const int semaphore = moment.oracle.scheduler().calls()[Index(DrawTask(takers, random))].object;
    NoteSemaphore(semaphore);
    return steps.push_back(Call(On(Opcode::kGive, semaphore), random));
  }
  if (unchecked_ != 0) {
    const int semaphore = std::countr_zero(unchecked_);
    unchecked_ &= unchecked_ - 1;
    if (guest_->Offers(Opcode::kSemaphoreCount))
      return steps.push_back({On(Opcode::kSemaphoreCount, semaphore)});
    // One more than it holds.
    steps.push_back({On(Opcode::kTake, semaphore, 0)});
    if (state.counts[semaphore] != 0) steps.push_back(Loop(1, state.counts[semaphore]));
    return;
  }
  if (const TaskSet suspended = usage.Suspended(state); suspended != 0) {
    return steps.push_back(Call(On(Opcode::kResume, Index(DrawTask(suspended, random))), random));
  }
  if (!slept_) return sleep();
  // The others go to sleep too, until the first is back.
  if (state.waiting != 0 && longest != 0) steps.push_back({On(Opcode::kDelay, longest)});
}

}  // namespace ctxfuzz
