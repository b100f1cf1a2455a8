#include "oracle/proof/proof.h"

#include <fmt/core.h>

#include <algorithm>

#include "oracle/proof/invariant.h"
#include "oracle/proof/statement.h"

namespace ctxfuzz::proof {
namespace {

using enum Scenario::Routine;

constexpr size_t kMostCounterexamples = 6;

// A processor needs one, even if it is only asked what it has.
class NoEnvironment : public Environment {
  Term Load(const Term&, uint32_t) override { throw Stuck(); }
  void Store(const Term&, uint32_t, const Term&) override { throw Stuck(); }
  bool Decide(const Term&) override { throw Stuck(); }
  uint32_t Resolve(const Term&, const char*) override { throw Stuck(); }
  Term Unknown() override { throw Stuck(); }
};

Setting MakeSetting(const Port& port, Solver& solver) {
  z3::context& context = solver.context();
  NoEnvironment none;
  const Processor processor(*port.target, context, none);
  const auto stack = [&](const char* name) {
    return z3::concat(context.bv_const(name, 29), context.bv_val(0, 3));
  };
  Setting setting = {port,
                     solver,
                     Task("old", port, processor, solver),
                     Task("new", port, processor, solver),
                     Task("other", port, processor, solver),
                     stack("handler_stack"),
                     stack("second_handler_stack")};
  const Term &old = setting.old_task.id, &next = setting.new_task.id,
             &other = setting.other_task.id;
  solver.Assume(old != next && old != other && next != other);
  return setting;
}

std::vector<Scenario> ScenariosOf(const Port& port, const std::vector<Context>& contexts) {
  std::vector<Scenario> scenarios;
  for (const Departure& departure : DeparturesOf(port)) {
    const bool calls =
        !departure.padded && !departure.by_svc && departure.floats != Departure::Float::kStacked;
    if (calls && port.init != 0) scenarios.push_back({kInit, departure});
    for (const Context& context : contexts) {
      if (calls && port.start != 0 && !context.departure)
        scenarios.push_back({kStart, departure, &context});
      if (calls && port.allocates()) scenarios.push_back({kInit, departure, &context});
      scenarios.push_back({kSwitch, departure, &context});
    }
    scenarios.push_back({kSwitch, departure, nullptr, true});
  }
  return scenarios;
}

std::string NameOf(const Scenario& scenario) {
  if (scenario.routine != kSwitch) return scenario.routine == kInit ? "ctxInit" : "ctxStart";
  return scenario.to_itself             ? "a switch to the running task"
         : scenario.incoming->departure ? "a switch to a suspended task"
                                        : "a switch to a new task";
}

std::optional<Obstacle> CheckRun(Setting& setting, Run& run, const std::vector<Context>& contexts) {
  z3::context& context = setting.solver.context();
  const Term path = AllOf(context, run.conditions.all);
  if (run.stuck()) return {{run.stuck()->reason, path, run.scenario(), run.last_pc()}};
  if (!run.ended()) return std::nullopt;
  std::vector<Goal> goals = run.Goals();
  goals.push_back(IsStored(setting, run, contexts));
  Terms all;
  for (const Goal& goal : goals) all.push_back(goal.holds);
  if (run.conditions.Imply(AllOf(context, all),
                           "the contract holds after " + NameOf(run.scenario())))
    return std::nullopt;
  RegisterMask lost = 0;
  Words reasons;
  for (const Goal& goal : goals) {
    if (run.conditions.Imply(goal.holds, "")) continue;
    goal.index >= 0 ? void(lost |= RegisterRange(goal.index, 1))
                    : reasons.push_back(goal.otherwise);
  }
  const std::string reason = lost != 0 ? ListRegisters(lost) + " may not come back" : reasons[0];
  return {{reason, run.conditions.With(!AllOf(context, all)), run.scenario(), run.last_pc()}};
}

// Keeps each of `wishes` that it can, in turn.
z3::model Prefer(Solver& solver, Term condition, const Terms& wishes) {
  for (const Term& wish : wishes) {
    if (solver.Possible(condition && wish, "")) condition = condition && wish;
  }
  return solver.ModelOf(condition);
}

// A task's registers, numbered as in RegisterValues.
Term RegisterOf(const Port& port, const Task& task, bool padded, int number) {
  if (number == kSp) return Plus(task.stack, Departure{padded}.sp_offset());
  if (number == kLr && port.contract == Contract::kCooperative) return task.return_address;
  return number < kPc ? task.r[number] : number == kPc ? task.pc : task.s[number];
}

Counterexample ExampleOf(const std::shared_ptr<Solver>& solver, const Setting& setting,
                         const Obstacle& obstacle, const Departure& incoming) {
  const Port& port = setting.port;
  const std::vector<Task> tasks = {setting.old_task, setting.new_task, setting.other_task};
  Counterexample example = {
      {{{1, obstacle.scenario.departure.padded, obstacle.scenario.departure.has_floats()},
        {2, incoming.padded, incoming.has_floats()},
        {3, false, port.uses_fpu}}}};
  Term condition = obstacle.condition;
  if (port.contract != Contract::kKernel) {
    Terms wishes;
    for (int i = 0; i < 3; ++i)
      wishes.insert(wishes.end(), {tasks[i].id == i + 1, tasks[i].id != 31});
    const z3::model model = Prefer(*solver, condition, wishes);
    for (int i = 0; i < 3; ++i) {
      example.tasks[i].id = model.eval(tasks[i].id, true).get_numeral_int();
      condition = condition && tasks[i].id == example.tasks[i].id;
    }
  }
  // The solver comes first, so that it outlives its terms.
  struct Captured {
    std::shared_ptr<Solver> solver;
    std::vector<Task> tasks;
    Term condition;
  };
  example.solve = [kept = Captured{solver, tasks, condition}, port,
                   roles = example.tasks](std::array<RegisterValues, 2> values) {
    const auto term = [&](int i, int number) {
      return RegisterOf(port, kept.tasks[i], roles[i].padded, number);
    };
    // First those that no sequence can set.
    Terms fixed, others;
    for (int i = 0; i < 2; ++i) {
      for (const auto& [number, value] : values[i])
        (number > 11 && number < 16 ? fixed : others).push_back(Equals(term(i, number), value));
    }
    fixed.insert(fixed.end(), others.begin(), others.end());
    try {
      const z3::model model = Prefer(*kept.solver, kept.condition, fixed);
      for (int i = 0; i < 2; ++i) {
        for (auto& [number, value] : values[i])
          value = *NumberOf(model.eval(term(i, number), true));
      }
    } catch (const OutOfTime&) {
    }
    return values;
  };
  return example;
}

void Attempt(const Port& port, const std::shared_ptr<Solver>& solver, Proof& proof) {
  Setting setting = MakeSetting(port, *solver);
  std::deque<std::vector<Context>> guesses;
  std::vector<Obstacle> obstacles, drops;
  Runs runs;
  for (bool settled = false; !settled;) {
    runs.clear();
    for (const Scenario& scenario :
         ScenariosOf(port, guesses.emplace_back(GuessContexts(setting)))) {
      Runs more = Explore(setting, scenario);
      const auto is_out = [](const auto& run) { return run->ended() || run->stuck(); };
      if (std::ranges::none_of(more, is_out)) more[0]->GiveUp("it never reaches a task");
      std::ranges::move(more, std::back_inserter(runs));
    }
    const std::vector<Obstacle> dropped = DropFailingFacts(setting, runs);
    drops.insert(drops.end(), dropped.begin(), dropped.end());
    settled = dropped.empty();
  }

  uint32_t depth = 0;
  bool uses_blocks = false;
  for (const auto& run : runs) {
    depth = std::max(depth, run->depth());
    for (const int fact : run->memory.facts_used)
      uses_blocks |= IsOfBlock(setting, setting.facts[fact]);
    if (!solver->Reachable(AllOf(solver->context(), run->conditions.all),
                           "the assumptions can be met, and a path's end can be reached")) {
      proof.obstacle = "the assumptions cannot be met";
      return;
    }
    if (const std::optional<Obstacle> obstacle = CheckRun(setting, *run, guesses.back()))
      obstacles.push_back(*obstacle);
  }
  proof.paths = runs.size();
  proof.assumptions =
      AssumptionsOf(port, depth, uses_blocks && setting.block && !setting.block->from_heap);
  if (obstacles.empty()) return;

  // Most of the others follow from a context that was overwritten, or from a run that got stuck.
  std::erase_if(drops, [](const Obstacle& drop) { return drop.reason.empty(); });
  obstacles.insert(obstacles.begin(), drops.begin(), drops.end());
  const Obstacle& first = obstacles[0];
  proof.obstacle = fmt::format("in {}, {}{}", NameOf(first.scenario), first.reason,
                               first.pc != 0 ? ", at " + port.describe(first.pc) : "");
  Words seen;
  for (const Obstacle& obstacle : obstacles) {
    const std::string name = NameOf(obstacle.scenario) + obstacle.reason;
    if (seen.size() == kMostCounterexamples || HasWord(seen, name)) continue;
    seen.push_back(name);
    const Context* const context = obstacle.scenario.incoming;
    const Departure usual = DeparturesOf(port)[0];
    proof.counterexamples.push_back(
        ExampleOf(solver, setting, obstacle,
                  context != nullptr ? context->departure.value_or(usual) : usual));
  }
}

}  // namespace

Proof Prove(const Port& port, const std::function<bool()>& out_of_time) {
  const auto solver = std::make_shared<Solver>(out_of_time);
  Proof proof = {.statement = StatementOf(port)};
  try {
    Attempt(port, solver, proof);
  } catch (const OutOfTime&) {
    if (proof.proved())
      proof.obstacle = "the time limit was reached, or the solver gave up on a query";
  }
  solver->SetTimeLimit([] { return false; });
  proof.queries = solver->Script();
  proof.query_count = solver->query_count();
  return proof;
}

}  // namespace ctxfuzz::proof
