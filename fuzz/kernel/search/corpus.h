// The sequences that a search leaves for the next, one to a file.
#pragma once

#include <vector>

#include "fuzz/kernel/search/search.h"

namespace ctxfuzz {

struct CorpusEntry {
  Path path;
  Sequence sequence;
};

// The shortest first.
Result<std::vector<CorpusEntry>> ReadCorpus(const Path& folder);
Status AddToCorpus(const Path& folder, const Sequence& sequence);

// Deletes each sequence that adds no coverage, on any of `builds`, to the shorter ones. One that
// fails is kept.
Status MinimizeCorpus(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                      const SearchOptions& options, Report& report);

}  // namespace ctxfuzz
