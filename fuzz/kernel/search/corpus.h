// The sequences that a search leaves for the next, one to a file.
#pragma once

#include <vector>

#include "fuzz/kernel/search/search.h"

namespace ctxfuzz {

struct CorpusEntry {
  Path path;
  Sequence sequence;
};

struct Corpus {
  std::vector<CorpusEntry> entries;  // The shortest first.
  Words damaged;                     // Why each file that is no sequence is none.
};

// `folder` has one of its own for each format: sequences-1, sequences-2. All are read, and only the
// latest is written.
// Sequences for more cores are left out.
Result<Corpus> ReadCorpus(const Path& folder, int cores = 1);
Status AddToCorpus(const Path& folder, const Sequence& sequence);

// Deletes each sequence that adds no coverage, on any of `builds`, to the shorter ones. One that
// fails is kept, and so are those that there was no time for.
Status MinimizeCorpus(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                      const SearchOptions& options, Report& report);

}  // namespace ctxfuzz
