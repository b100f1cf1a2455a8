// A kernel's mutations as its source has them, their names, and the choice among them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/kernel/build/whole_kernel.h"
#include "fuzz/kernel/sensitivity/mutations.h"

namespace ctxfuzz {

struct Mutant {
  // "queue.c:xQueueReset:store:3fa1c2", whose last part is a hash of the line's text. A function's
  // later mutants of that kind and text have ":2", ":3" and so on. It has no line number and no
  // address, so it outlasts edits elsewhere.
  std::string id;
  Path file;
  int line = 0;
  std::string function;
  std::string text;  // Of the line.
  // A function of a header has a copy in each file that uses it, and this patches them all.
  Mutation mutation;
  bool linked = true;  // If not, the patches are for the whole kernel's image.
};

// Those of `build`, and those of the functions that only `whole` has. In the order of the source.
Result<std::vector<Mutant>> FindMutants(const KernelBuild& build, const WholeKernel& whole);

// At most `count`, in the same order. Each kind gets as many as the others, and so does each file,
// as far as they have that many.
std::vector<Mutant> SampleMutants(const std::vector<Mutant>& all, size_t count, uint64_t seed);

// The first word of each line. Blank lines and those that start with '#' are skipped. `name` is for
// the error.
Result<std::set<std::string>> ParseMutantIds(std::string_view text, const std::string& name);

}  // namespace ctxfuzz
