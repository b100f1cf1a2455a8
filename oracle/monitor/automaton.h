// A deterministic automaton with clocks, as a table. DOT models and properties both compile to it.
//
// Each cell is a state and an event. An empty cell, or a guard that is false, is a violation, and
// so is a clock that passes the invariant of the present state.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace ctxfuzz::monitor {

constexpr size_t kMaxStates = 100'000;
constexpr size_t kMaxCells = 1 << 24;
constexpr size_t kMaxVariables = 32;
// Sums of two such numbers cannot overflow.
constexpr int64_t kMaxNumber = (int64_t{1} << 62) - 1;

struct Variable {
  std::string name;
  // A clock reads what has passed since its reset. Any other variable comes with the event.
  bool clock = false;
  std::string counts;  // The event that a clock counts. Empty for time.
};

enum class Relation : uint8_t { kLess, kAtMost, kEqual, kUnequal, kAtLeast, kGreater };

// As in C: "<", "<=".
std::string_view Spelling(Relation relation);

struct Comparison {
  uint32_t variable;
  Relation relation;
  int64_t constant;

  bool HoldsFor(int64_t value) const;
};

// True if it is empty, or if all comparisons of any one element hold.
using Guard = std::vector<std::vector<Comparison>>;

struct Transition {
  uint32_t from;
  uint32_t event;
  uint32_t to;
  Guard guard;
  std::vector<uint32_t> resets;
  std::string label;  // "wake;reset(clk)"
};

struct State {
  std::string name;
  std::string history;                // What its modes remember: "running=ready".
  std::vector<Comparison> invariant;  // Each is kAtMost.

  // Unique in its automaton: "handler [running=ready]".
  std::string Label() const { return history.empty() ? name : name + " [" + history + "]"; }
};

struct Automaton {
  static constexpr uint32_t kEmpty = ~uint32_t{0};

  std::vector<State> states;  // The first is the initial one.
  Words events;
  std::vector<Variable> variables;
  std::vector<Transition> transitions;
  bool per_task = false;

  // For state s and event e, at s * events.size() + e: the index of a transition, or kEmpty.
  std::vector<uint32_t> cells;

  // Fills `cells`. No two transitions may share one.
  Status Tabulate();
  // Null for an empty cell.
  const Transition* Find(uint32_t state, uint32_t event) const;
  std::string Format(const Comparison& comparison) const;
};

// `read` gives the value of a variable by its index.
template <typename Read>
bool Holds(const Guard& guard, const Read& read) {
  for (const std::vector<Comparison>& all : guard) {
    size_t i = 0;
    while (i < all.size() && all[i].HoldsFor(read(all[i].variable))) ++i;
    if (i == all.size()) return true;
  }
  return guard.empty();
}

// The index of `word`, which is added if it is missing.
uint32_t Intern(Words& words, std::string_view word);

}  // namespace ctxfuzz::monitor
