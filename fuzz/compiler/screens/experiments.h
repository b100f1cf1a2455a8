// Runs the experiments that the screens of oracle/programs ask for. It draws no conclusion.
#pragma once

#include "fuzz/compiler/screens/suspect_build.h"
#include "oracle/programs/screen.h"

namespace ctxfuzz::programs {

// `suspect` has a control. It and `program` must outlive the result.
Result<ScreenInput> MakeScreenInput(const Program& program, const SuspectBuild& suspect);

// `plain` with warnings on, and trapping on all the undefined behaviour that its compiler can see.
Result<Trial> TrySanitized(const Program& program, const Config& plain);

}  // namespace ctxfuzz::programs
