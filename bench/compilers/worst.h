// `bench --worst`: a search for the sequences that keep interrupts masked longest, and that take
// longest from an interrupt to the task that it wakes. What it finds is a lower bound.
//
// A record's folder holds worst.json, with "format": 1, and copies of the user's sources.
#pragma once

#include <vector>

#include "bench/compilers/measure.h"
#include "reports/store.h"

namespace ctxfuzz::bench {

// Adds a table to the notes of `report`, and a finding if a build fails on the way, which also
// loses its scores. Returns the records as a JSON array.
Result<Json> SearchWorst(const KernelUnderTest& kernel, Measurement& measurement,
                         const SessionOptions& options, Report& report, Progress& progress);

bool IsWorstRecord(const Path& path);

// Builds the sources again, runs the sequence, and says what it takes now.
Result<Report> ReplayWorst(const Path& path, const ReplayOptions& options);

}  // namespace ctxfuzz::bench
