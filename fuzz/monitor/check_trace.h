// The offline jobs of `ctxfuzz monitor`.
#pragma once

#include <span>
#include <string>

#include "base/files.h"
#include "oracle/monitor/model.h"
#include "reports/report.h"

namespace ctxfuzz::monitor {

// Reads up to the first violation. "-" is standard input. Inconclusive if the trace has no event
// of the model, no time for its clocks, or breaks only an assumption.
Result<Report> CheckTrace(std::span<const Model> models, const Path& trace,
                          const std::string& task_key);

// A finding, with a counterexample, unless every trace of `a` is one of `b`.
Result<Report> CheckRefinement(const Model& a, const Model& b);

}  // namespace ctxfuzz::monitor
