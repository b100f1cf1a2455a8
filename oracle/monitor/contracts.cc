#include "oracle/monitor/contracts.h"

#include <algorithm>
#include <optional>

#include "oracle/monitor/property.h"

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kMaxRules = 200;

struct Claim {
  Property property;
  size_t line;
};

// `claims` runs parallel to `model.rules`.
struct Contracts {
  Model model;
  std::vector<Claim> claims;
  ConstantTable constants;
  std::string component;
};

Status ParseLine(std::string_view line, size_t number, const ModelOptions& options,
                 Contracts& contracts) {
  Scanner scanner(line);
  if (scanner.AtEnd()) return Ok();
  const auto after_keyword = [&] { return Trim(line.substr(line.find_first_of(" \t") + 1)); };
  if (scanner.TakeWord("constant")) {
    RETURN_IF_ERROR(ParseConstant(after_keyword(), contracts.constants.given));
    for (const auto& [name, value] : options.constants) contracts.constants.given[name] = value;
    return Ok();
  }
  if (scanner.TakeWord("event")) {
    ASSIGN_OR_RETURN(const std::string name, scanner.ExpectName("a name"));
    RETURN_IF_ERROR(scanner.Expect("="));
    ASSIGN_OR_RETURN(contracts.model.aliases[name], scanner.ExpectName("an event"));
    return scanner.ExpectEnd();
  }
  if (scanner.TakeWord("component")) {
    ASSIGN_OR_RETURN(contracts.component, scanner.ExpectName("the component's name"));
    return scanner.ExpectEnd();
  }
  Rule rule = {.text = std::string(line), .assumed = scanner.TakeWord("assumes")};
  if (rule.assumed || scanner.TakeWord("guarantees")) {
    if (contracts.component.empty()) return Fail("a line `component NAME` must come first");
    rule.component = contracts.component;
    rule.text = after_keyword();
  }
  ASSIGN_OR_RETURN(Property property, ParseProperty(scanner, contracts.constants));
  property.per_task = property.per_task || options.per_task;
  if (contracts.claims.size() == kMaxRules) return Fail("the limit is {} properties", kMaxRules);
  rule.automaton = CompileProperty(property);
  contracts.model.rules.push_back(std::move(rule));
  contracts.claims.push_back({std::move(property), number});
  return Ok();
}

class Support {
 public:
  explicit Support(const Contracts& contracts)
      : rules_(contracts.model.rules), claims_(contracts.claims), grounded_(rules_.size()) {
    for (bool grew = true; std::exchange(grew, false);) {
      for (size_t i = 0; i < rules_.size(); ++i) {
        if (grounded_[i] || Lacking(i)) continue;
        grew = grounded_[i] = true;
      }
    }
  }

  // Guarantees, each of which waits for the next, and the last for the first. Empty if none do.
  std::vector<size_t> Circle() const {
    std::vector<size_t> path;
    size_t next = std::ranges::find(grounded_, false) - grounded_.begin();
    if (next == rules_.size()) return {};
    for (; std::ranges::count(path, next) == 0; next = *Lacking(next)) path.push_back(next);
    return {std::ranges::find(path, next), path.end()};
  }

 private:
  bool IsPromise(size_t i) const {
    return !rules_[i].component.empty() && !rules_[i].assumed && claims_[i].property.liveness();
  }

  // A guarantee that promises one of `events`, if there are such and each is itself still unproved.
  std::optional<size_t> UngroundedSource(const Words& events, const std::string& except) const {
    std::optional<size_t> source;
    for (size_t i = 0; i < rules_.size(); ++i) {
      const Words& promised = claims_[i].property.b;
      if (!IsPromise(i) || rules_[i].component == except) continue;
      if (std::ranges::find_first_of(promised, events) == promised.end()) continue;
      if (grounded_[i]) return std::nullopt;
      source = i;
    }
    return source;
  }

  // A guarantee that this one still waits for.
  std::optional<size_t> Lacking(size_t i) const {
    if (!IsPromise(i)) return std::nullopt;
    const std::string& component = rules_[i].component;
    std::optional<size_t> source;
    if (claims_[i].property.pattern == Pattern::kIfRepeatedly) {
      source = UngroundedSource(claims_[i].property.a, "");
    }
    for (size_t j = 0; j < rules_.size() && !source; ++j) {
      if (rules_[j].assumed && rules_[j].component == component && claims_[j].property.liveness()) {
        source = UngroundedSource(claims_[j].property.b, component);
      }
    }
    return source;
  }

  const std::vector<Rule>& rules_;
  const std::vector<Claim>& claims_;
  std::vector<bool> grounded_;
};

}  // namespace

Result<Model> CompileContracts(std::string_view text, const std::string& file,
                               const ModelOptions& options) {
  Contracts contracts = {.constants = {options.constants}};
  const Words lines = SplitLines(StripBom(text));
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = Trim(std::string_view{lines[i]}.substr(0, lines[i].find('#')));
    const Status parsed = ParseLine(line, i + 1, options, contracts);
    if (!parsed.ok()) return Fail("{}:{}: {}", file, i + 1, parsed.error().message);
  }
  Model& model = contracts.model;
  if (model.rules.empty()) return Fail("{}:1: there is no property", file);
  if (const std::vector<size_t> circle = Support(contracts).Circle(); !circle.empty()) {
    std::string message = "these liveness claims only support each other in a circle:";
    for (const size_t i : circle) {
      message += fmt::format("\n  line {}: {} guarantees {}", contracts.claims[i].line,
                             model.rules[i].component, model.rules[i].text);
    }
    return Fail("{}:{}: {}", file, contracts.claims[circle[0]].line, message);
  }
  model.constants = contracts.constants.used;
  return std::move(model);
}

}  // namespace ctxfuzz::monitor
