#include "oracle/monitor/monitor.h"

#include <algorithm>
#include <unordered_map>

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kShownSteps = 12;

bool IsOf(const Violation& broken, const Model* model, const std::string& component) {
  return broken.model == model && broken.rule->component == component;
}

}  // namespace

Monitor::Monitor(std::span<const Model> models) : bases_(1) {
  for (const Model& model : models) {
    for (const Rule& rule : model.rules) Add(model, rule);
  }
  values_.resize(value_names_.size());
}

void Monitor::Add(const Model& model, const Rule& rule) {
  const Automaton& automaton = rule.automaton;
  std::unordered_map<std::string, uint32_t> ids;
  for (const std::string& name : events_) ids.emplace(name, ids.size());
  const auto listeners_of = [&](const std::string& name) -> Listeners& {
    const auto [entry, added] = ids.emplace(name, ids.size());
    if (added) events_.push_back(name);
    listeners_.resize(events_.size());
    return listeners_[entry->second];
  };
  Running running = {&model, &rule, {}, {}, own_marks_.size(), automaton.per_task};
  own_marks_.resize(own_marks_.size() + automaton.transitions.size());
  for (const Variable& variable : automaton.variables) {
    uint32_t source = variable.clock ? 0 : Intern(value_names_, variable.name);
    if (!variable.counts.empty()) {
      uint32_t& base = listeners_of(variable.counts).base;
      if (base == 0) base = bases_.size(), bases_.emplace_back();
      source = base;
    }
    running.sources.push_back(source);
  }
  for (uint32_t local = 0; local < automaton.events.size(); ++local) {
    Listeners& listeners = listeners_of(automaton.events[local]);
    listeners.rules.emplace_back(running_.size(), local);
    listeners.needs.task = listeners.needs.task || automaton.per_task;
  }
  const auto width = static_cast<uint32_t>(automaton.events.size());
  running.cells.assign(automaton.cells.size(), {0, Automaton::kEmpty});
  for (uint32_t i = 0; i < automaton.transitions.size(); ++i) {
    const Transition& transition = automaton.transitions[i];
    const bool timed = !transition.guard.empty() || !transition.resets.empty() ||
                       !automaton.states[transition.to].invariant.empty();
    running.cells[transition.from * width + transition.event] = {transition.to * width,
                                                                 i | (timed ? kTimed : 0)};
    for (const std::vector<Comparison>& all : transition.guard) {
      for (const Comparison& comparison : all) {
        if (automaton.variables[comparison.variable].clock) continue;
        listeners_of(automaton.events[transition.event]).needs.values = true;
      }
    }
  }
  running_.push_back(std::move(running));
}

std::optional<uint32_t> Monitor::MissingValue(const Event& event,
                                              const std::vector<bool>& given) const {
  for (const auto& [index, local] : listeners_[event.id].rules) {
    const Running& running = running_[index];
    const Automaton& automaton = running.rule->automaton;
    const uint32_t instance = running.per_task ? event.task : 0;
    const bool born = instance < running.rows.size() && running.rows[instance] != kUnborn;
    // No guard is read in a state that is not known.
    const bool met = running.per_task ? instance < met_.size() && met_[instance] != 0 : begun_;
    if (!born && (met || lost_all_)) continue;
    const uint32_t cell = automaton.cells[(born ? running.rows[instance] : 0) + local];
    if (cell == Automaton::kEmpty || !running.live) continue;
    for (const std::vector<Comparison>& all : automaton.transitions[cell].guard) {
      for (const Comparison& comparison : all) {
        const uint32_t source = running.sources[comparison.variable];
        if (!automaton.variables[comparison.variable].clock && !given[source]) return source;
      }
    }
  }
  return std::nullopt;
}

bool Monitor::UsesTime() const {
  return std::ranges::any_of(running_, [](const Running& running) {
    return std::ranges::any_of(running.rule->automaton.variables, [](const Variable& variable) {
      return variable.clock && variable.counts.empty();
    });
  });
}

void Monitor::Reset() {
  for (Running& running : running_) {
    running.live = true;
    running.rows.clear();
    running.possible.clear();
    running.steps = 0;
  }
  std::ranges::fill(bases_, Base());
  met_.clear();
  begun_ = false;
  lost_all_ = false;
  unjudged_steps_ = 0;
  judged_ = 0;
  broken_.clear();
  violation_.reset();
}

void Monitor::LoseTrack(uint32_t task) {
  begun_ = true;
  lost_all_ = lost_all_ || task == Event::kNoTask;
  if (task != Event::kNoTask) Meet(task, {});
  for (Running& running : running_) {
    if (running.per_task && task != Event::kNoTask) {
      running.rows[task] = kUnborn;
      running.possible.erase(task);
    } else {
      running.rows.assign(running.per_task ? running.rows.size() : 1, kUnborn);
      running.possible.clear();
    }
  }
}

// For an instance whose state is not known. True if the event is allowed in no state that is
// possible, and the instance is then put in one of them.
bool Monitor::Narrow(Running& running, uint32_t instance, uint32_t local, const Event& event) {
  const auto [entry, fresh] = running.possible.try_emplace(instance);
  std::vector<uint32_t>& rows = entry->second;
  const size_t width = running.rule->automaton.events.size();
  for (size_t row = 0; fresh && row < running.cells.size(); row += width) rows.push_back(row);
  std::vector<uint32_t> next;
  for (const uint32_t row : rows) {
    const Cell& cell = running.cells[row + local];
    if (cell.transition != Automaton::kEmpty) next.push_back(cell.row);
  }
  std::ranges::sort(next);
  next.erase(std::unique(next.begin(), next.end()), next.end());
  ++unjudged_steps_;
  if (next.size() > 1) {
    rows = std::move(next);
    return false;
  }
  Start(running, instance, event, next.empty() ? rows[0] : next[0]);
  running.possible.erase(entry);
  return next.empty();
}

void Monitor::Start(Running& running, uint32_t instance, const Event& event, uint32_t row) {
  const std::vector<Variable>& variables = running.rule->automaton.variables;
  if (running.rows.size() <= instance) running.rows.resize(instance + 1, kUnborn);
  running.rows[instance] = row;
  running.started.resize(running.rows.size() * variables.size());
  for (size_t i = 0; i < variables.size(); ++i) {
    if (!variables[i].clock) continue;
    running.started[instance * variables.size() + i] = bases_[running.sources[i]].now;
  }
  CheckInvariant(running, instance, event);
}

void Monitor::Meet(uint32_t task, const Event& event) {
  if (met_.size() <= task) met_.resize(task + 1);
  met_[task] = 1;
  for (Running& running : running_) {
    if (!running.per_task) continue;
    if (!lost_all_) {
      Start(running, task, event);
    } else if (running.rows.size() <= task) {
      running.rows.resize(task + 1, kUnborn);
    }
  }
}

int64_t Monitor::Read(const Running& running, uint32_t instance, uint32_t variable) const {
  const uint32_t source = running.sources[variable];
  if (!running.rule->automaton.variables[variable].clock) return values_[source];
  return bases_[source].now - running.started[instance * running.sources.size() + variable];
}

void Monitor::CheckInvariant(Running& running, uint32_t instance, const Event& event) {
  const Automaton& automaton = running.rule->automaton;
  const State& state = automaton.states[running.rows[instance] / automaton.events.size()];
  for (const Comparison& bound : state.invariant) {
    Base& base = bases_[running.sources[bound.variable]];
    const int64_t passed = Read(running, instance, bound.variable);
    base.deadline = std::min(base.deadline, base.now - passed + bound.constant);
    if (passed <= bound.constant || !running.live) continue;
    Break(running, instance, event, true,
          fmt::format("the state '{}' needs {}, and it is {}", state.name, automaton.Format(bound),
                      passed));
  }
}

void Monitor::CheckAllInvariants(const Event& event) {
  for (Base& base : bases_) base.deadline = INT64_MAX;
  for (Running& running : running_) {
    if (running.sources.empty()) continue;
    for (uint32_t instance = 0; instance < running.rows.size() && running.live; ++instance) {
      if (running.rows[instance] != kUnborn) CheckInvariant(running, instance, event);
    }
  }
}

// For a cell that is marked kTimed. Does the resets.
bool Monitor::Allows(Running& running, uint32_t instance, uint32_t local, const Event& event) {
  const Automaton& automaton = running.rule->automaton;
  const uint32_t row = running.rows[instance];
  const auto refuse = [&](const std::string& why) {
    Break(running, instance, event, false,
          fmt::format("'{}' is not allowed in the state '{}'{}", automaton.events[local],
                      automaton.states[row / automaton.events.size()].name, why));
    return false;
  };
  const uint32_t cell = running.cells[row + local].transition;
  if (cell == Automaton::kEmpty) return refuse("");
  const Transition& transition = automaton.transitions[cell & ~kTimed];
  const auto read = [&](uint32_t variable) { return Read(running, instance, variable); };
  if (!Holds(transition.guard, read)) {
    Words values;
    for (const std::vector<Comparison>& all : transition.guard) {
      for (const Comparison& comparison : all) {
        if (comparison.HoldsFor(read(comparison.variable))) continue;
        Intern(values, fmt::format("{} is {}", automaton.variables[comparison.variable].name,
                                   read(comparison.variable)));
      }
    }
    return refuse(fmt::format(" when {}, by '{}'", Join(values, " and "), transition.label));
  }
  for (const uint32_t clock : transition.resets) {
    running.started[instance * running.sources.size() + clock] = bases_[running.sources[clock]].now;
  }
  return true;
}

bool Monitor::Take(const Event& event) {
  bases_[0].now = event.time;
  if (!begun_) [[unlikely]] {
    begun_ = true;
    for (Running& running : running_) {
      if (!running.per_task) Start(running, 0, event);
    }
  }
  if (event.task != Event::kNoTask && (event.task >= met_.size() || met_[event.task] == 0)) {
    Meet(event.task, event);
  }
  const Listeners* listeners = event.id == Event::kUnnamed ? nullptr : &listeners_[event.id];
  bool due = Due(event.time);
  if (listeners != nullptr && listeners->base != 0) {
    Base& base = bases_[listeners->base];
    due = ++base.now > base.deadline || due;
  }
  if (due) CheckAllInvariants(event);
  for (size_t i = 0; listeners != nullptr && i < listeners->rules.size(); ++i) {
    const auto [index, local] = listeners->rules[i];
    Running& running = running_[index];
    if (!running.live) continue;
    const uint32_t instance = running.per_task ? event.task : 0;
    uint32_t& row = running.rows[instance];
    if (row == kUnborn && !Narrow(running, instance, local, event)) continue;
    const Cell cell = running.cells[row + local];
    const bool timed = (cell.transition & kTimed) != 0;
    if (timed && !Allows(running, instance, local, event)) continue;
    row = cell.row;
    const uint32_t transition = cell.transition & ~kTimed;
    running.path[running.steps++ % kPathLength] = {transition, instance, event.position};
    own_marks_[running.first_mark + transition] = 1;
    if (timed) CheckInvariant(running, instance, event);
  }
  if (broken_.size() != judged_) [[unlikely]] {
    Blame();
  }
  return !violation_;
}

void Monitor::Break(Running& running, uint32_t instance, const Event& event, bool expired,
                    const std::string& reason) {
  const Automaton& automaton = running.rule->automaton;
  running.live = false;
  std::vector<Step> path;
  for (uint64_t back = 1; back <= std::min<uint64_t>(running.steps, kPathLength); ++back) {
    const Taken& taken = running.path[(running.steps - back) % kPathLength];
    if (taken.instance != instance || path.size() == kShownSteps) continue;
    path.insert(path.begin(), {&automaton.transitions[taken.transition], taken.position});
  }
  broken_.push_back({running.model, running.rule,
                     static_cast<uint32_t>(running.rows[instance] / automaton.events.size()),
                     running.per_task ? instance : Event::kNoTask, event, expired, reason, path});
}

void Monitor::Blame() {
  // Lower is more to blame.
  enum Rank { kAssumptionsHold, kAssumptionsBrokeNow, kOfTheWhole, kBlameless };
  const auto rank = [&](const Violation& broken) {
    if (broken.rule->assumed) return kBlameless;
    if (broken.rule->component.empty()) return kOfTheWhole;
    const auto excuses = [&](const Violation& other) {
      return other.rule->assumed && IsOf(other, broken.model, broken.rule->component);
    };
    return std::ranges::any_of(broken_, excuses) ? kAssumptionsBrokeNow : kAssumptionsHold;
  };
  const auto worst = std::ranges::min_element(broken_.begin() + judged_, broken_.end(), {}, rank);
  if (rank(*worst) != kBlameless && !violation_) {
    violation_ = *worst;
    broken_.erase(worst);
  }
  for (; judged_ < broken_.size(); ++judged_) {
    const Violation& broken = broken_[judged_];
    for (Running& running : running_) {
      if (broken.rule->assumed && IsOf(broken, running.model, running.rule->component)) {
        running.live = false;
      }
    }
  }
}

}  // namespace ctxfuzz::monitor
