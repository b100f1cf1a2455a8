#include "oracle/monitor/automaton.h"

#include <algorithm>

namespace ctxfuzz::monitor {

std::string_view Spelling(Relation relation) {
  constexpr std::string_view kSpellings[] = {"<", "<=", "==", "!=", ">=", ">"};
  return kSpellings[static_cast<size_t>(relation)];
}

bool Comparison::HoldsFor(int64_t value) const {
  const bool by_relation[] = {(value < constant), value <= constant, value == constant,
                              value != constant,  value >= constant, (value > constant)};
  return by_relation[static_cast<size_t>(relation)];
}

Status Automaton::Tabulate() {
  if (states.size() * events.size() > kMaxCells) {
    return Fail("states times events may be at most {}", WithCommas(kMaxCells));
  }
  cells.assign(states.size() * events.size(), kEmpty);
  for (uint32_t i = 0; i < transitions.size(); ++i) {
    uint32_t& cell = cells[transitions[i].from * events.size() + transitions[i].event];
    CHECK(cell == kEmpty);
    cell = i;
  }
  return Ok();
}

const Transition* Automaton::Find(uint32_t state, uint32_t event) const {
  const uint32_t cell = cells[state * events.size() + event];
  return cell == kEmpty ? nullptr : &transitions[cell];
}

std::string Automaton::Format(const Comparison& comparison) const {
  return fmt::format("{} {} {}", variables[comparison.variable].name, Spelling(comparison.relation),
                     comparison.constant);
}

uint32_t Intern(Words& words, std::string_view word) {
  const size_t index = std::ranges::find(words, word) - words.begin();
  if (index == words.size()) words.emplace_back(word);
  return index;
}

}  // namespace ctxfuzz::monitor
