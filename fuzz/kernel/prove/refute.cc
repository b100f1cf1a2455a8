#include "fuzz/kernel/prove/refute.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

using proof::RegisterValues;
using Role = proof::Counterexample::Task;

// From the start of a step to the first instruction of its call, at most.
constexpr uint16_t kLongestApproach = 32;

// A task, and the registers that it holds in its steps.
struct TaskInTour {
  Role role;
  Step holding{};
};

uint32_t LiteralOf(const Role& role) { return 0x5a5a0000 + role.id; }

Step Holding(const Role& role) {
  return {.padded = role.padded,
          .values = Values::kLiteral,
          .half = Half::kBoth,
          .mask = 0xffff,
          .value = LiteralOf(role)};
}

Step Doing(Step step, Opcode code, int first = 0, Argument second = {}) {
  step.action = {code, {{{static_cast<int16_t>(first)}, second}}};
  return step;
}

Step Create(const Role& role, int level) {
  return Doing({.integer_only = !role.has_floats}, Opcode::kCreate, role.id, Level(level));
}

// Each of the first two switches to the other as a new task and as a suspended one, and to itself.
Sequence CooperativeTour(const std::array<TaskInTour, 3>& tasks) {
  Sequence sequence;
  for (const TaskInTour& each : tasks) {
    if (each.role.id != 0) sequence.steps.push_back(Create(each.role, 1));
  }
  Step holding;
  for (const int next : {2, 0, 1, 0, 0, 1, 1, 2, 0, 1}) {
    sequence.steps.push_back(Doing(holding, Opcode::kSwitchTo, tasks[next].role.id));
    holding = tasks[next].holding;
  }
  return sequence;
}

// An interrupt switches the first out for the second, which is more urgent. A tick then leaves it
// running.
Sequence PreemptiveTour(const std::array<TaskInTour, 3>& tasks, uint16_t after) {
  const auto& [low, high, other] = tasks;
  const Step wait = Doing({}, Opcode::kTake, 0, {kForever});
  Sequence sequence;
  std::vector<Step>& steps = sequence.steps;
  if (high.role.id != 0) steps = {Create(high.role, 3), wait};
  if (low.role.id != 0) steps.push_back(Create(low.role, high.role.id != 0 ? 2 : 0));
  if (high.role.id == 0) steps.push_back(wait);
  Step woken = low.holding, ticked = low.holding;
  woken.interrupts[0] = {Line::kLow, after, {Opcode::kGive}};
  ticked.interrupts[0] = TickAfter(after);
  steps.insert(
      steps.end(),
      {woken, high.holding, Create(other.role, 0), wait, ticked, woken, high.holding, wait, {}});
  return sequence;
}

class Refuter {
 public:
  Refuter(const KernelBuild& build, const proof::Counterexample& example)
      : build_(build), example_(example) {}

  Result<std::optional<Sequence>> Try() {
    RunnerOptions options;
    const Symbol* const routine = build_.image->Find("ctxSwitch");
    if (build_.traits.preemptive) {
      options.on_interrupt = [this](Machine& machine) { Observe(machine); };
    } else {
      options.on_instruction = [this, routine](Machine& machine) {
        if (machine.pc() == routine->address) Observe(machine);
      };
    }
    ASSIGN_OR_RETURN(runner_, build_.Open(options));
    std::array<TaskInTour, 3> plain, tasks;
    for (int i = 0; i < 3; ++i) {
      plain[i] = {example_.tasks[i], {.padded = example_.tasks[i].padded}};
      tasks[i] = {example_.tasks[i], Holding(example_.tasks[i])};
    }
    // The interrupt is to come where a task's registers are as its step has set them.
    for (after_ = 1; build_.traits.preemptive && after_ < kLongestApproach; ++after_) {
      runner_->Run(PreemptiveTour(tasks, after_));
      if (!seen_[0].empty()) break;
    }
    if (const auto failing = FirstFailing(plain)) return failing;
    if (const auto failing = FirstFailing(tasks)) return failing;
    const std::array<RegisterValues, 2> solved = example_.solve(seen_);
    for (int i = 0; i < 2; ++i) Hold(solved[i], seen_[i], tasks[i].holding);
    return FirstFailing(tasks);
  }

 private:
  void Observe(Machine& machine) {
    const bool preempts = build_.traits.preemptive;
    if (preempts && machine.pc() != (machine.Get(12) & ~1U)) return;
    for (int i = 0; i < 2; ++i) {
      if (machine.Get(4) != LiteralOf(example_.tasks[i]) || !seen_[i].empty()) continue;
      for (int number = preempts ? 0 : 4; number < kPc; ++number)
        seen_[i][number] = machine.Get(number);
      if (preempts) seen_[i][kPc] = machine.pc();
      for (int word = 16; word < 32 && runner_->guest().uses_fpu; ++word)
        seen_[i][word] = machine.GetDouble(word / 2) >> word % 2 * 32;
    }
  }

  // r0-r3 differ from step to step unless they are held.
  static void Hold(const RegisterValues& solved, const RegisterValues& seen, Step& step) {
    HeldValue* free = step.held.begin();
    for (const bool changed : {true, false}) {
      for (const auto& [word, value] : solved) {
        if (free != step.held.end() && (word < 12 || word >= 16) &&
            (changed ? value != seen.at(word) : word < 4 && value == seen.at(word)))
          *free++ = {static_cast<uint8_t>(word), value};
      }
    }
  }

  std::optional<Sequence> FirstFailing(const std::array<TaskInTour, 3>& tasks) {
    std::array<int, 3> order = {0, 1, 2};
    do {
      const std::array<TaskInTour, 3> parts = {tasks[order[0]], tasks[order[1]], tasks[order[2]]};
      Sequence sequence =
          build_.traits.preemptive ? PreemptiveTour(parts, after_) : CooperativeTour(parts);
      if (runner_->Run(sequence)) return sequence;
    } while (std::ranges::next_permutation(order).found);
    return std::nullopt;
  }

  const KernelBuild& build_;
  const proof::Counterexample& example_;
  std::unique_ptr<Runner> runner_;
  uint16_t after_ = 0;
  std::array<RegisterValues, 2> seen_;  // Of the first two tasks, as they leave.
};

}  // namespace

Result<std::optional<Sequence>> Refute(const KernelBuild& build,
                                       const proof::Counterexample& example) {
  return Refuter(build, example).Try();
}

}  // namespace ctxfuzz
