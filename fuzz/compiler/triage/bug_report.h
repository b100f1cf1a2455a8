// A report that a compiler's maintainers can act on without ctxfuzz.
#pragma once

#include "fuzz/compiler/screens/suspect_build.h"
#include "reports/store.h"

namespace ctxfuzz::programs {

// Adds report.md to `files`. For a failure at run time, also the image and the runtime's sources
// that its commands use. `names` are the paths of the program's units in the finding's folder.
Status AddBugReport(const Program& program, const SuspectBuild& suspect, const Finding& finding,
                    const Words& names, FindingFiles& files);

}  // namespace ctxfuzz::programs
