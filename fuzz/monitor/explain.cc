#include "fuzz/monitor/explain.h"

#include <algorithm>

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kMaxAllowed = 12;

std::string Title(const Violation& violation) {
  const Rule& rule = *violation.rule;
  if (!rule.component.empty()) return rule.component + " broke its guarantee";
  if (!violation.model->title.empty()) return violation.model->title;
  return fmt::format("{} {} was violated", rule.text.empty() ? "the model" : "a property of",
                     violation.model->name);
}

std::string Allowed(const Automaton& automaton, uint32_t state) {
  Words labels;
  for (uint32_t event = 0; event < automaton.events.size(); ++event) {
    const Transition* transition = automaton.Find(state, event);
    if (transition != nullptr) labels.push_back(transition->label);
  }
  if (labels.size() > kMaxAllowed) {
    labels.resize(kMaxAllowed);
    labels.emplace_back("...");
  }
  return labels.empty() ? "no event of the model" : Join(labels, ", ");
}

Words PathLines(const Violation& violation, const Wording& wording) {
  const Automaton& automaton = violation.rule->automaton;
  std::vector<Words> rows;
  for (const Step& step : violation.path) {
    rows.push_back({wording.position(step.position), automaton.events[step.transition->event],
                    "->  " + automaton.states[step.transition->to].Label()});
  }
  // Any event, also another task's, can show that the time is up.
  rows.push_back({wording.position(violation.event.position), wording.event,
                  violation.expired ? "by now the time is up" : "is not allowed"});
  size_t widths[2] = {};
  for (const Words& row : rows) {
    for (const size_t i : {0, 1}) widths[i] = std::max(widths[i], row[i].size());
  }
  Words lines;
  for (const Words& row : rows) {
    lines.push_back(
        fmt::format("{:<{}}  {:<{}}  {}", row[0], widths[0], row[1], widths[1], row[2]));
  }
  return lines;
}

std::string Caption(const Automaton& automaton, uint32_t state) {
  std::string text = automaton.states[state].Label();
  for (const Comparison& bound : automaton.states[state].invariant) {
    text += " (" + automaton.Format(bound) + ")";
  }
  return text;
}

// The first arrows are the transitions, in order.
Drawing Draw(const Model& model, const Rule& rule, std::span<const uint8_t> marks) {
  const Automaton& automaton = rule.automaton;
  const auto name = [&](uint32_t state) { return Caption(automaton, state); };
  Drawing drawing = {model.NameOf(rule)};
  for (const Transition& transition : automaton.transitions) {
    drawing.arrows.push_back({name(transition.from), transition.label, name(transition.to),
                              marks[drawing.arrows.size()] != 0});
  }
  drawing.arrows.push_back({"", "", name(0), true});
  return drawing;
}

}  // namespace

Words DescribeBroken(const Monitor& monitor, const Wording& wording) {
  Words lines;
  for (const Violation& broken : monitor.broken()) {
    lines.push_back(fmt::format("{}, which broke at {}", broken.model->NameOf(*broken.rule),
                                wording.position(broken.event.position)));
  }
  return lines;
}

Finding Explain(const Monitor& monitor, const Wording& wording) {
  const Violation& violation = *monitor.violation();
  const Rule& rule = *violation.rule;
  const std::string& state = rule.automaton.states[violation.state].name;
  const std::string identity = Join({rule.component, rule.text, state}, "\n");
  Finding finding = {
      .kind = FindingKind::kMonitor,
      .signature = MakeSignature(FindingKind::kMonitor, violation.model->name, identity),
      .title = Title(violation),
      .explanation = {violation.reason},
      .details = {{rule.text.empty() ? "model" : "property",
                   {rule.text.empty() ? violation.model->name : rule.text}}},
      .extra = {{"model", violation.model->name}, {"state", state}, {"event", wording.event}}};
  if (!rule.text.empty()) finding.extra["property"] = rule.text;
  if (!rule.component.empty()) finding.extra["component"] = rule.component;
  if (violation.task != Event::kNoTask) {
    finding.extra["task"] = wording.task(violation.task);
    finding.details.push_back({"task", {finding.extra["task"]}});
  }
  finding.details.push_back({"path", PathLines(violation, wording)});
  if (!violation.expired && rule.text.empty()) {
    finding.details.push_back({"allowed", {Allowed(rule.automaton, violation.state)}});
  }
  if (const Words broken = DescribeBroken(monitor, wording); !broken.empty()) {
    finding.details.push_back({"also", broken});
  }
  if (!rule.automaton.per_task && !wording.sharers.empty()) {
    finding.details.push_back(
        {"scope",
         {fmt::format("{} share one instance. See {}", wording.sharers, wording.scope_option)}});
  }
  return finding;
}

std::vector<Drawing> DrawRules(std::span<const Model> models, std::span<const uint8_t> marks) {
  std::vector<Drawing> drawings;
  for (const Model& model : models) {
    for (const Rule& rule : model.rules) {
      drawings.push_back(Draw(model, rule, marks));
      marks = marks.subspan(rule.automaton.transitions.size());
    }
  }
  return drawings;
}

Drawing DrawViolation(std::span<const Model> models, const Monitor& monitor,
                      const Wording& wording) {
  const Violation& violation = *monitor.violation();
  const std::vector<Drawing> all = DrawRules(models, monitor.marks());
  Drawing drawing =
      *std::ranges::find(all, violation.model->NameOf(*violation.rule), &Drawing::name);
  const Automaton& automaton = violation.rule->automaton;
  for (const Step& step : violation.path) {
    drawing.arrows[step.transition - automaton.transitions.data()].on_path = true;
  }
  drawing.arrows.push_back({Caption(automaton, violation.state),
                            violation.expired ? "too late" : wording.event, "", true, true});
  return drawing;
}

}  // namespace ctxfuzz::monitor
