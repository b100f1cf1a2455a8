// What a search leaves for the next: its corpus, and which lines it reached.
#pragma once

#include <vector>

#include "fuzz/sequences/search.h"

namespace ctxfuzz {

// Deletes each sequence that adds no coverage, on any of `builds`, to the shorter ones.
Status MinimizeCorpus(const std::vector<SubjectBuild>& builds, const Path& corpus, Report& report);

// {"format": 1, "files": [{"path": "sched.c", "lines": {"12": true, "13": false}}]}, for each line
// of the code under test that has instructions in some build.
Status WriteLineCoverage(const std::vector<SubjectBuild>& builds,
                         const std::vector<BuildYield>& yields, const Path& path);

}  // namespace ctxfuzz
