#include "bench/compilers/scenarios.h"

#include <algorithm>

namespace ctxfuzz::bench {
namespace {

using enum ScenarioStep::Counted;
using Kind = TimelineEvent::Kind;

constexpr Argument kLow = Level(0);
constexpr Argument kMiddle = Level(1);  // Task 0's.
constexpr Argument kHigh = Level(3);

constexpr TaskId k0{0};
constexpr TaskId k1{1};
constexpr TaskId k2{2};

ScenarioStep Create(Argument priority) { return {{{Opcode::kCreate, {{{1}, priority}}}}, k0}; }

ScenarioStep Yield(TaskId task, ScenarioStep::Counted counted = kNo) {
  return {{{Opcode::kYield}}, task, counted};
}

ScenarioStep Sleep(TaskId task, ScenarioStep::Counted counted = kNo) {
  return {{{Opcode::kDelay, {{{1}}}}}, task, counted};
}

ScenarioStep Take(TaskId task, int16_t semaphore, ScenarioStep::Counted counted = kNo) {
  return {{{Opcode::kTake, {{{semaphore}, {kForever}}}}}, task, counted};
}

ScenarioStep Give(TaskId task, int16_t semaphore, ScenarioStep::Counted counted = kNo) {
  return {{{Opcode::kGive, {{{semaphore}}}}}, task, counted};
}

ScenarioStep Lock(TaskId task, ScenarioStep::Counted counted = kNo) {
  return {{{Opcode::kLockMutex, {{{0}, {kForever}}}}}, task, counted};
}

ScenarioStep Unlock(TaskId task, ScenarioStep::Counted counted = kNo) {
  return {{{Opcode::kUnlockMutex}}, task, counted};
}

// The interrupt comes when `task` has done its work, and is outside the kernel.
ScenarioStep WorkUntil(TaskId task, Opcode code) {
  const Line line = code == Opcode::kTick ? Line::kTick : Line::kLow;
  return {{.interrupts = {{{line, Interrupt::kAtRest, {code}}}}}, task, kFromInterrupt};
}

// The runner raises a tick by itself when the kernel is idle.
Scenario Tick(int sleepers) {
  Scenario scenario = {.name = fmt::format("tick-{}", sleepers),
                       .heading = fmt::format("tick{}", sleepers),
                       .summary = fmt::format("A tick wakes {} from idle, and one runs",
                                              Plural(sleepers, "sleeper")),
                       .setup = std::vector(sleepers - 1, Create(kMiddle)),
                       .lap = std::vector(sleepers, Sleep(kNoTask)),
                       .tasks = sleepers,
                       .priorities = 1};
  scenario.lap.back().counted = kFromInterrupt;
  return scenario;
}

std::vector<Scenario> MakeScenarios() {
  return {
      {.name = "cooperative-switch",
       .heading = "coop",
       .summary = "A task yields to an equal",
       .setup = {Create(kMiddle)},
       .lap = {Yield(k0, kFromCall), Yield(k1, kFromCall)},
       .operations_per_lap = 2,
       .priorities = 1,
       .cooperative = true},
      {.name = "preemptive-switch",
       .heading = "preempt",
       .summary = "A tick wakes a more urgent task, which preempts the running one",
       .setup = {Create(kHigh)},
       .lap = {Sleep(k1), WorkUntil(k0, Opcode::kTick)}},
      {.name = "interrupt-to-task",
       .heading = "irq",
       .summary = "A handler gives a semaphore, and the more urgent task that waits for it runs",
       .setup = {Create(kHigh)},
       .lap = {Take(k1, 0), WorkUntil(k0, Opcode::kGive)}},
      {.name = "semaphore-ping-pong",
       .heading = "sem",
       .summary = "A task gives an equal's semaphore and blocks on its own, and the other runs",
       .setup = {Create(kMiddle), Yield(k0), Take(k1, 0)},
       .lap = {Give(k0, 0, kFromCall), Take(k0, 1, kFromCall), Give(k1, 1, kFromCall),
               Take(k1, 0, kFromCall)},
       .operations_per_lap = 2,
       .priorities = 1},
      // Task 0 is ready all through the hand-off, so task 1 runs only by inheriting from task 2.
      {.name = "mutex-hand-off",
       .heading = "mutex",
       .summary = "A task blocks on a mutex, whose owner inherits its priority and hands it over",
       .setup = {Create(kLow), Create(kHigh), Take(k2, 0), Take(k0, 1)},
       .lap = {Lock(k1), Give(k1, 0), Give(k2, 1), Lock(k2, kFromCall), Unlock(k1, kFromCall),
               Unlock(k2), Take(k2, 0), Take(k0, 1)},
       .tasks = 3,
       .priorities = 3},
      Tick(1),
      Tick(8),
      Tick(31)};
}

}  // namespace

const std::vector<Scenario>& AllScenarios() {
  static const std::vector<Scenario> kScenarios = MakeScenarios();
  return kScenarios;
}

Sequence Scenario::ToSequence() const {
  constexpr int kLaps = kWarmLaps + kCountedLaps + 1;
  Sequence sequence;
  for (const ScenarioStep& step : setup) sequence.steps.push_back(step.op);
  // A stored sequence is too short for some of these unrolled.
  if (std::ranges::all_of(lap, [&](const ScenarioStep& step) { return step.op == lap[0].op; })) {
    sequence.steps.push_back(lap[0].op);
    sequence.steps.push_back(Loop(1, kLaps * lap.size() - 1));
    return sequence;
  }
  for (size_t i = 0; i < kLaps * lap.size(); ++i) sequence.steps.push_back(lap[i % lap.size()].op);
  return sequence;
}

const ScenarioStep* Scenario::StepAt(uint32_t number) const {
  if (number == 0 || number > setup.size() + (kWarmLaps + kCountedLaps + 1) * lap.size()) {
    return nullptr;
  }
  return number <= setup.size() ? &setup[number - 1]
                                : &lap[(number - 1 - setup.size()) % lap.size()];
}

ScenarioStep::Counted Scenario::CountedAt(uint32_t number) const {
  const size_t first = setup.size() + kWarmLaps * lap.size() + 1;
  return number >= first && number < first + kCountedLaps * lap.size() ? StepAt(number)->counted
                                                                       : kNo;
}

std::string Scenario::Lacking(const Guest& guest) const {
  for (const ScenarioStep& step : lap) {
    const Operation& operation = OperationOf(step.op.action.code);
    if (!guest.Offers(operation.code)) return fmt::format("there is no {}", operation.from_task);
  }
  if (priorities > 1 && guest.binding.never_preempts != 0) return "the kernel does not preempt";
  // Task 0 has the lower of two only if there are three.
  if (priorities > 1 && guest.priority_count() < 3) return "the kernel has under 3 priorities";
  return "";
}

std::string Scenario::Departure(const std::vector<TimelineEvent>& timeline) const {
  std::vector<int> interrupts = {0};  // By step.
  for (const TimelineEvent& event : timeline) {
    if (event.kind == Kind::kInterrupt) ++interrupts.back();
    if (event.kind != Kind::kCall) continue;
    interrupts.push_back(0);
    const ScenarioStep& step = *StepAt(event.step);
    if (event.call.code != step.op.action.code ||
        (step.task != kNoTask && event.task != step.task)) {
      return fmt::format("at step {}, task {} ran and did this: {}", event.step, Index(event.task),
                         event.text);
    }
  }
  if (StepAt(interrupts.size()) != nullptr) {
    return fmt::format("it ended at step {}", interrupts.size() - 1);
  }
  for (uint32_t number = 1; number < interrupts.size(); ++number) {
    if (interrupts[number] != (StepAt(number)->counted == kFromInterrupt ? 1 : 0)) {
      return fmt::format("step {} took {}", number, Plural(interrupts[number], "interrupt"));
    }
  }
  return "";
}

}  // namespace ctxfuzz::bench
