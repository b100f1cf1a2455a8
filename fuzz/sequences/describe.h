// From a failing sequence to a finding that a person can read.
#pragma once

#include "fuzz/sequences/examiner.h"
#include "reports/store.h"

namespace ctxfuzz {

struct Description {
  Finding finding;     // But for its scope and its compilers.
  FindingFiles files;  // timeline.json, and the C of a straight-line sequence.
};

// Runs the sequence once more, instruction by instruction. `with_trace` adds the last of them.
Result<Description> DescribeSighting(const Subject& subject, const SubjectBuild& build,
                                     const Sighting& sighting, bool straight_line, bool with_trace);

}  // namespace ctxfuzz
