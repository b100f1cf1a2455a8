#include "oracle/programs/vote.h"

#include <algorithm>
#include <set>

namespace ctxfuzz {
namespace {

bool Agree(const Ballot& a, const Ballot& b) {
  return a.passed && b.passed && a.answer == b.answer && !FirstDifference(a.volatiles, b.volatiles);
}

struct Support {
  std::set<int> families;
  size_t builds = 0;
  bool unoptimised = false;
};

template <typename Predicate>
Support SupportOf(const std::vector<Ballot>& ballots, Predicate counts) {
  Support support;
  for (const Ballot& ballot : ballots) {
    if (!counts(ballot)) continue;
    support.families.insert(ballot.family);
    ++support.builds;
    support.unoptimised = support.unoptimised || !ballot.optimised;
  }
  return support;
}

Decision FollowReference(const std::vector<Ballot>& ballots, size_t reference) {
  Decision decision = {.right = reference};
  for (size_t i = 0; i < ballots.size(); ++i) {
    if (Agree(ballots[i], ballots[reference])) continue;
    if (ballots[i].reference) {
      return {.doubt = "it fails or varies under CompCert, whose answer is the reference"};
    }
    decision.wrong.push_back(i);
  }
  return decision;
}

}  // namespace

std::optional<std::string> FirstDifference(const VolatileCounts& a, const VolatileCounts& b) {
  for (const auto& [name, counts] : a) {
    const auto other = b.find(name);
    if (other == b.end() || other->second.reads.size() != counts.reads.size()) continue;
    if (other->second != counts) return name;
  }
  return std::nullopt;
}

Decision Vote(const std::vector<Ballot>& ballots) {
  const Support passing = SupportOf(ballots, [](const Ballot& b) { return b.passed; });
  if (passing.builds == 0) return {.doubt = "it fails in every build"};
  const auto fails_plainly = [](const Ballot& b) { return !b.passed && !b.optimised; };
  if (SupportOf(ballots, fails_plainly).families.size() > 1) {
    return {.doubt = "it fails with different compilers even at -O0"};
  }

  const auto reference = std::ranges::find_if(ballots, &Ballot::reference);
  if (reference != ballots.end()) return FollowReference(ballots, reference - ballots.begin());

  std::vector<Support> supports;
  supports.reserve(ballots.size());
  for (const Ballot& ballot : ballots) {
    supports.push_back(SupportOf(ballots, [&](const Ballot& b) { return Agree(ballot, b); }));
  }
  const auto strength = [](const Support& s) { return std::pair(s.families.size(), s.builds); };
  const size_t best = std::ranges::max_element(supports, {}, strength) - supports.begin();

  Decision decision = {.right = best};
  for (size_t i = 0; i < ballots.size(); ++i) {
    if (Agree(ballots[i], ballots[best])) continue;
    decision.wrong.push_back(i);
    const bool outvoted =
        passing.families.size() > 1
            ? supports[best].families.size() > supports[i].families.size()
            : supports[best].builds > supports[i].builds && supports[best].unoptimised;
    if (ballots[i].passed && !outvoted) {
      return {.doubt = "the builds disagree, and no answer has more compilers behind it"};
    }
  }
  return decision;
}

}  // namespace ctxfuzz
