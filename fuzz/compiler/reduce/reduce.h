// `ctxfuzz reduce`, for a finding of `programs` or `check`.
#pragma once

#include "reports/progress.h"
#include "reports/report.h"
#include "reports/store.h"

namespace ctxfuzz::programs {

struct ReduceOptions {
  ReplayOptions replay;
  Seconds time_limit{};  // For making the program smaller.
  int jobs = 1;
};

// Makes the program and the flags smaller while it fails in the same way and stays free of
// undefined behaviour, then finds the versions affected and the failing pass. Adds reduced.c to the
// finding's folder and writes its report.md anew. The stored original stays as it is.
Result<Report> ReduceProgram(const StoredFinding& stored, const ReduceOptions& options,
                             Progress& progress);

}  // namespace ctxfuzz::programs
