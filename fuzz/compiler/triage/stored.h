// Keeping a finding about a program, and running it again.
#pragma once

#include <string_view>
#include <vector>

#include "fuzz/compiler/triage/cross_check.h"
#include "reports/store.h"

namespace ctxfuzz::programs {

// Writes the finding's folder, with the program and a bug report.
Status SaveSuspect(const Path& out, const Program& program, const SuspectBuild& suspect,
                   Finding& finding);

struct Replayed {
  Program program;
  Judgement judgement;
  Report report;  // With the notes and the work, but no findings yet.
};

// Builds and judges a stored program again. Only the stored configurations can be blamed.
Result<Replayed> JudgeStoredProgram(const StoredFinding& stored, const ReplayOptions& options,
                                    int jobs);

// For the commands `programs` and `check`.
Result<Report> ReplayProgram(const StoredFinding& stored, const ReplayOptions& options);

}  // namespace ctxfuzz::programs
