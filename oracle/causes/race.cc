#include "oracle/causes/race.h"

#include <algorithm>
#include <set>

namespace ctxfuzz {
namespace {

using Instructions = std::span<const RaceInstruction>;

bool Overlap(const SharedAccess& a, const SharedAccess& b) {
  return a.address < b.address + b.size && b.address < a.address + a.size;
}

// With a write of the intruder's if there is one, or else with a read.
std::optional<Conflict> ConflictAt(Instructions victim, size_t place, Instructions intruder) {
  std::optional<Conflict> found;
  for (const SharedAccess& ours : victim[place].accesses) {
    for (size_t i = 0; i < intruder.size(); ++i) {
      for (const SharedAccess& theirs : intruder[i].accesses) {
        if (!Overlap(ours, theirs)) continue;
        if (theirs.write) return Conflict{place, i, ours, theirs};
        if (ours.write && !found) found = Conflict{place, i, ours, theirs};
      }
    }
  }
  return found;
}

// The access that opens the window is the last before it. Where unmasking opens it, that is a
// decision which the intruder makes stale. Failing either, take the first that comes after.
std::optional<Conflict> Nearest(const std::vector<Conflict>& conflicts, size_t first) {
  const auto after = std::ranges::lower_bound(conflicts, first, {}, &Conflict::victim);
  for (auto before = std::make_reverse_iterator(after); before != conflicts.rend(); ++before) {
    if (before->victim + 1 == first || before->intruder_access.write) return *before;
  }
  if (after != conflicts.begin()) return *std::prev(after);
  return after != conflicts.end() ? std::optional(*after) : std::nullopt;
}

size_t CommonFrames(const RaceInstruction& a, const RaceInstruction& b) {
  return std::ranges::mismatch(a.functions, b.functions).in1 - a.functions.begin();
}

}  // namespace

Race ExplainRace(Instructions victim, size_t first, size_t last, Instructions intruder) {
  std::vector<Conflict> conflicts;
  for (size_t i = 0; i < victim.size(); ++i) {
    if (const auto conflict = ConflictAt(victim, i, intruder)) conflicts.push_back(*conflict);
  }
  Race race = {.conflict = Nearest(conflicts, first)};

  // One missing critical section has many windows, in many callees. So the cause is the innermost
  // function that holds each conflict of the whole stretch in which interrupts are let in.
  size_t begin = first;
  size_t end = last + 1;
  while (begin > 0 && victim[begin - 1].interruptible) --begin;
  while (end < victim.size() && victim[end].interruptible) ++end;
  std::vector<size_t> held;
  std::set<std::string> variables;
  for (const Conflict& conflict : conflicts) {
    if (conflict.victim < begin || conflict.victim >= end) continue;
    held.push_back(conflict.victim);
    variables.insert(conflict.victim_access.variable);
  }
  if (held.empty()) held = {first - (first != 0 ? 1 : 0), last};
  size_t frames = victim[held[0]].functions.size();
  for (const size_t place : held) {
    frames = std::min(frames, CommonFrames(victim[held[0]], victim[place]));
  }
  const bool inside =
      race.conflict && CommonFrames(victim[held[0]], victim[race.conflict->victim]) >= frames;
  race.place = inside ? race.conflict->victim : held[0];
  race.depth = std::max<size_t>(frames, 1) - 1;
  if (race.conflict && variables.size() <= 1) race.variable = race.conflict->victim_access.variable;
  return race;
}

}  // namespace ctxfuzz
