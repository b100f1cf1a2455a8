// Sequences compiled to direct calls.
//
// The interpreter calls each operation through a pointer, so a compiler never sees two at once. In
// an application it does: it inlines the kernel's wrappers, folds their arguments and carries
// registers from one to the next. So what each task did in a run is written out as a C function,
// built together with the binding, and run under the same oracle.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/sequences/examiner.h"
#include "fuzz/sequences/subject.h"

namespace ctxfuzz {

struct StraightLine {
  SubjectBuild build;                        // With no image if it did not compile.
  std::vector<std::vector<Script>> scripts;  // For each sequence.
  std::string source;
};

Result<StraightLine> CompileStraightLine(const Subject& subject, const SubjectBuild& interpreted,
                                         const std::vector<Sequence>& sequences);

// The first of `sequences` that fails when it is compiled on its own too. Adds to `counts`.
Result<std::optional<Sighting>> TryStraightLine(const Subject& subject,
                                                const SubjectBuild& interpreted,
                                                const std::vector<Sequence>& sequences,
                                                RunCounts& counts);

// Each try costs a compile, so this makes few.
Result<Sighting> ShrinkStraightLine(const Subject& subject, const SubjectBuild& interpreted,
                                    Sighting sighting);

}  // namespace ctxfuzz
