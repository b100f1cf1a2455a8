#include "oracle/proof/invariant.h"

#include <algorithm>

namespace ctxfuzz::proof {
namespace {

using enum Scenario::Routine;

// From the terms of a run to those of a fact about the task that it stores, and back. The top of a
// task's stack is its `stack` while it is new, and its `block` from then on.
Term Generalize(const Setting& setting, const Run& run, Phase phase, Term term) {
  const Task &old = setting.old_task, &next = setting.new_task;
  if (phase == Phase::kSuspended) return Substitute(term, {next.id_symbol}, {old.successor_symbol});
  if (setting.block && (phase == Phase::kRunning || setting.block->from_heap))
    term = Substitute(term, {run.IncomingBlock()}, {run.incoming().block});
  Terms from = next.symbols, to = old.symbols;
  from.insert(from.end(), old.symbols.begin(), old.symbols.end());
  to.insert(to.end(), next.symbols.begin(), next.symbols.end());
  return run.scenario().to_itself ? term : Substitute(term, from, to);
}

Term Instantiate(const Setting& setting, const Run& run, Phase phase, const Term& term) {
  const Task& old = setting.old_task;
  if (phase == Phase::kSuspended)
    return Substitute(term, {old.successor_symbol}, {setting.new_task.id_symbol});
  return Substitute(old.Rename(term, run.incoming()), {run.incoming().block},
                    {run.IncomingBlock()});
}

void AddFact(Setting& setting, const Fact& fact, std::vector<int>& facts) {
  const int index = setting.Intern(fact);
  if (!setting.facts[index].dropped && std::ranges::count(facts, index) == 0)
    facts.push_back(index);
}

// What `run` has written that depends on the task alone, the newest first.
void Guess(Setting& setting, const Run& run, Fact like, std::vector<int>& facts) {
  const Task& task = setting.old_task;
  const Terms allowed = like.phase == Phase::kRunning ? task.lasting : task.symbols;
  Terms bases = task.lasting;
  bases.push_back(SymbolsOf(task.stack)[0]);
  const std::vector<Memory::Cell>& cells = run.memory.cells();
  for (auto cell = cells.rbegin(); cell != cells.rend(); ++cell) {
    if (!std::ranges::any_of(run.memory.written, [&](const Place& place) {
          return z3::eq(place.address, cell->place.address);
        }))
      continue;
    like.address = Generalize(setting, run, like.phase, cell->place.address);
    like.value = Generalize(setting, run, like.phase, cell->value);
    like.bytes = cell->place.bytes;
    const bool is_of_task = !UsesOnly(like.address, {}) && UsesOnly(like.address, bases);
    if (UsesOnly(like.value, allowed) && UsesOnly(like.address, allowed) &&
        (is_of_task || like.phase == Phase::kRunning))
      AddFact(setting, like, facts);
  }
}

void GuessContext(Setting& setting, const Run& run, std::optional<Departure> departure,
                  std::vector<Context>& contexts) {
  const Phase phase = departure ? Phase::kSuspended : Phase::kNew;
  Terms own = setting.old_task.symbols, guards;
  std::erase_if(own, [&](const Term& s) { return z3::eq(s, setting.old_task.successor_symbol); });
  for (const Term& condition : run.conditions.all) {
    const Term general = Generalize(setting, run, phase, condition);
    if (UsesOnly(general, own)) guards.push_back(general);
  }
  const Term guard = AllOf(setting.solver.context(), guards);
  auto context = std::ranges::find_if(contexts, [&](const Context& other) {
    return other.departure == departure && z3::eq(other.guard, guard);
  });
  if (context == contexts.end()) context = contexts.insert(context, {departure, guard});
  Guess(setting, run, {phase, departure.value_or(Departure()), guard, guard, 0, guard},
        context->facts);
  // What was so while it ran may well stay so.
  for (const int index : departure ? setting.running : std::vector<int>()) {
    const Fact& fact = setting.facts[index];
    if (!fact.address.is_numeral())
      AddFact(setting, {phase, *departure, guard, fact.address, fact.bytes, fact.value},
              context->facts);
  }
}

bool Establishes(const Scenario& scenario, Phase phase, const Departure& departure) {
  if (phase == Phase::kNew) return scenario.routine == kInit;
  if (phase == Phase::kRunning) return scenario.routine != kInit;
  return phase == Phase::kSuspended && scenario.routine == kSwitch && !scenario.to_itself &&
         scenario.departure == departure;
}

// Each of these gives the condition under which a fact fails, if it can.
std::optional<Term> FailsToHold(const Setting& setting, Run& run, const Fact& fact) {
  const auto of_run = [&](const Term& term) { return Instantiate(setting, run, fact.phase, term); };
  const std::optional<Place> place = run.memory.Locate(of_run(fact.address), fact.bytes);
  Term fails = of_run(fact.guard);
  if (place && (!IsOfBlock(setting, fact) || run.StartsBelowBlock())) {
    fails = fails && run.memory.Load(*place) != LowBytes(of_run(fact.value), fact.bytes);
  }
  return run.conditions.Possible(fails, "a task's context is stored") ? std::optional(fails)
                                                                      : std::nullopt;
}

// Another task's stack and control block are out of any run's reach.
std::optional<Term> Overwrites(const Setting& setting, const Run& run, const Fact& fact) {
  const bool only_by_init = fact.phase == Phase::kRunning || fact.phase == Phase::kBeforeStart;
  if (setting.port.contract == Contract::kKernel ||
      !UsesOnly(fact.address, {setting.old_task.id_symbol}) ||
      (only_by_init && run.scenario().routine != kInit))
    return std::nullopt;
  const Place place = {nullptr, setting.old_task.Rename(fact.address, setting.other_task),
                       fact.bytes};
  for (const Place& written : run.memory.written) {
    if (run.memory.MayOverlap(place, written)) return Memory::Overlap(place, written);
  }
  return std::nullopt;
}

// With its id, and `block` as the address of its control block.
uint32_t OfBootTask(const Setting& setting, const Term& term, uint32_t block) {
  const Task& task = setting.old_task;
  z3::context& context = setting.solver.context();
  return NumberOf(Fold(Substitute(
                      term, {task.id_symbol, task.block},
                      {context.num_val(0, task.id_symbol.get_sort()), Word(context, block)})))
      .value();
}

// So that its variable is like any other block, no routine may reach it but through the pointer.
bool BootTaskHasBlock(const Setting& setting, const Runs& runs) {
  if (!setting.block || !setting.block->of_boot_task) return false;
  const ControlBlock& block = *setting.block;
  const AddressRange range = {*block.of_boot_task + block.first,
                              static_cast<uint32_t>(block.limit - block.first)};
  if (range.begin % 4 != 0 || !Without({range}, setting.port.own_data).empty()) return false;
  const Place variable = {nullptr, Word(setting.solver.context(), range.begin), range.size};
  return std::ranges::none_of(runs, [&](const auto& run) {
    const auto meets = [&](const Place& place) { return run->memory.MayOverlap(variable, place); };
    return std::ranges::any_of(run->memory.read, meets) ||
           std::ranges::any_of(run->memory.written, meets);
  });
}

// A cooperative kernel's first task gets no ctxInit.
bool HoldsAtReset(const Setting& setting, const Runs& runs, const Fact& fact) {
  const bool of_block = IsOfBlock(setting, fact);
  if (of_block && !BootTaskHasBlock(setting, runs)) return false;
  const auto of_first = [&](const Term& term) {
    return OfBootTask(setting, term, of_block ? *setting.block->of_boot_task : 0);
  };
  return setting.port.image_value(of_first(fact.address), fact.bytes) ==
         of_first(LowBytes(fact.value, fact.bytes));
}

std::optional<Obstacle> Check(const Setting& setting, const Runs& runs, const Fact& fact) {
  if (fact.phase == Phase::kRunning && setting.port.contract == Contract::kCooperative &&
      !HoldsAtReset(setting, runs, fact))
    return {{"", fact.guard, {}}};
  for (const auto& run : runs) {
    if (!run->ended()) continue;
    std::optional<Term> fails = Overwrites(setting, *run, fact);
    const bool of_task = fact.phase == Phase::kNew || fact.phase == Phase::kSuspended;
    const char* reason =
        fails && of_task ? "it may overwrite what another task's restore reads" : "";
    if (!fails && Establishes(run->scenario(), fact.phase, fact.departure))
      fails = FailsToHold(setting, *run, fact);
    if (fails) return {{reason, run->conditions.With(*fails), run->scenario()}};
  }
  return std::nullopt;
}

// From the first pointer that ctxInit leaves in the port's data.
std::optional<ControlBlock> GuessControlBlock(const Setting& setting, const Run& init) {
  const Task& task = init.incoming();
  for (const Memory::Cell& cell : init.memory.cells()) {
    const Sum pointer = SplitSum(cell.value);
    const auto offset = static_cast<int32_t>(pointer.offset);
    if (!pointer.base || !z3::eq(*pointer.base, init.IncomingBlock()) ||
        !UsesOnly(cell.place.address, {task.id_symbol}) || (init.allocated() == 0 && offset >= 0))
      continue;
    ControlBlock block = init.allocated() != 0 ? ControlBlock{true, 0, init.allocated()}
                                               : ControlBlock{false, offset, 0};
    if (setting.port.contract != Contract::kCooperative) return block;
    const uint32_t address =
        OfBootTask(setting, task.Rename(cell.place.address, setting.old_task), 0);
    const uint32_t first = setting.port.image_value(address, 4).value_or(0);
    if (first == 0) continue;
    block.of_boot_task = first - pointer.offset;
    return block;
  }
  return std::nullopt;
}

}  // namespace

bool IsOfBlock(const Setting& setting, const Fact& fact) {
  return IsAmong(setting.old_task.lasting[1], SymbolsOf(fact.address + fact.value));
}

std::vector<Context> GuessContexts(Setting& setting) {
  const Port& port = setting.port;
  const std::vector<Departure> departures = DeparturesOf(port);
  const Term always = setting.solver.context().bool_val(true);
  std::vector<Context> contexts;
  std::optional<Context> fresh;
  setting.running.clear();
  if (port.init != 0) {
    for (const auto& run : Explore(setting, {kInit, departures[0]})) {
      if (!setting.block) setting.block = GuessControlBlock(setting, *run);
    }
    const Runs inits = Explore(setting, {kInit, departures[0]});
    for (const auto& run : inits) GuessContext(setting, *run, std::nullopt, contexts);
    fresh = contexts[0];
    const Runs firsts =
        Explore(setting, {port.start != 0 ? kStart : kSwitch, departures[0], &*fresh, false, true});
    for (const Runs* runs : {&firsts, &inits}) {
      for (const auto& run : *runs)
        Guess(setting, *run, {Phase::kRunning, {}, always, always, 0, always}, setting.running);
    }
  }
  for (const Departure& departure : departures) {
    for (const auto& run : Explore(setting, {kSwitch, departure, fresh ? &*fresh : nullptr}))
      GuessContext(setting, *run, departure, contexts);
  }
  return contexts;
}

std::vector<Obstacle> DropFailingFacts(Setting& setting, const Runs& runs) {
  std::vector<Obstacle> obstacles;
  std::set<int> checked;
  // To check one fact may take another.
  for (size_t before = SIZE_MAX; before != checked.size();) {
    before = checked.size();
    for (const auto& run : runs) {
      for (const int index : std::set(run->memory.facts_used)) {
        if (!checked.insert(index).second) continue;
        if (const std::optional<Obstacle> obstacle = Check(setting, runs, setting.facts[index])) {
          setting.facts[index].dropped = true;
          obstacles.push_back(*obstacle);
        }
      }
    }
  }
  return obstacles;
}

Goal IsStored(const Setting& setting, const Run& run, const std::vector<Context>& contexts) {
  const Scenario& scenario = run.scenario();
  Term any = setting.solver.context().bool_val(scenario.routine == kStart || scenario.to_itself);
  for (const Context& context : contexts) {
    const Phase phase = context.departure ? Phase::kSuspended : Phase::kNew;
    if (Establishes(scenario, phase, context.departure.value_or(Departure())))
      any = any || Instantiate(setting, run, phase, context.guard);
  }
  return {any, "no rule was found for how it stores a task"};
}

}  // namespace ctxfuzz::proof
