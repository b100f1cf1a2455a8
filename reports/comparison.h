// A wrong build of a program beside a right one: comparison.json in a finding's folder.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "reports/json.h"

namespace ctxfuzz {

inline constexpr char kComparisonFile[] = "comparison.json";

// Lines of source or of disassembly, of which one may be marked.
struct Excerpt {
  std::string name;
  Words lines;
  size_t first = 1;               // The number of the first of `lines`.
  size_t total = 0;               // How many lines the whole has.
  size_t marked = 0;              // A line's number, or 0 for none.
  std::vector<size_t> differing;  // The numbers of the lines that the other listing lacks.

  bool operator==(const Excerpt&) const = default;
};

// At most 200 of `lines`, with the marked one among them.
Excerpt MakeExcerpt(std::string name, const Words& lines, size_t marked = 0);

struct BuildComparison {
  bool reduced = false;
  std::vector<Excerpt> sources;
  std::string expected;
  std::string actual;
  Words right;              // The configurations that gave the expected result.
  std::string instruction;  // "f.c:8  ldr r0, [r5, #4]". Empty if no instruction shows the failure.
  std::string role;         // What is known of that instruction, as a sentence.
  std::vector<Excerpt> listings;  // The wrong build's code, and then a right one's.

  bool operator==(const BuildComparison&) const = default;
};

Json ComparisonToJson(const BuildComparison& comparison);
// Empty for another format, or for what is no comparison.
std::optional<BuildComparison> ComparisonFromJson(const Json& json);

}  // namespace ctxfuzz
