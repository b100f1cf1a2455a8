// Sequences compiled to direct calls.
//
// The interpreter calls each operation through a pointer, so a compiler never sees two at once. In
// an application it does: it inlines the kernel's wrappers, folds their arguments and carries
// registers from one to the next. So what each task did in a run is written out as a C function,
// built together with the binding, and run under the same oracle.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

struct StraightLine {
  KernelBuild build;                         // With no image if it did not compile.
  std::vector<std::vector<Script>> scripts;  // For each sequence.
  std::string source;
};

Result<StraightLine> CompileStraightLine(const KernelUnderTest& kernel,
                                         const KernelBuild& interpreted,
                                         const std::vector<Sequence>& sequences);

// The first of `sequences` that fails when it is compiled on its own too. Adds to `counts`.
Result<std::optional<FailingRun>> TryStraightLine(const KernelUnderTest& kernel,
                                                  const KernelBuild& interpreted,
                                                  const std::vector<Sequence>& sequences,
                                                  RunCounts& counts);

// Each try costs a compile, so this makes few.
Result<FailingRun> ShrinkStraightLine(const KernelUnderTest& kernel, const KernelBuild& interpreted,
                                      FailingRun failing_run);

}  // namespace ctxfuzz
