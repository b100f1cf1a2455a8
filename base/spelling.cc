#include "base/spelling.h"

#include <algorithm>
#include <numeric>

namespace ctxfuzz {
namespace {

constexpr size_t kMaxTypos = 2;

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (c == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Nearest(std::string_view word, const Words& choices) {
  const auto best = std::ranges::min_element(choices, {}, [&](const std::string& choice) {
    return EditDistance(Lowercase(word), Lowercase(choice));
  });
  return best == choices.end() ? "" : *best;
}

std::string Suggestion(std::string_view word, const Words& choices) {
  const std::string best = Nearest(word, choices);
  if (!choices.empty() && EditDistance(Lowercase(word), Lowercase(best)) <= kMaxTypos) {
    return fmt::format("Did you mean '{}'?", best);
  }
  return "Choose from: " + Join(choices, ", ");
}

}  // namespace ctxfuzz
