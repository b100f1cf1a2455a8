// The offline jobs of `ctxfuzz monitor`.
#pragma once

#include <span>
#include <string>

#include "base/files.h"
#include "oracle/monitor/model.h"
#include "reports/report.h"

namespace ctxfuzz::monitor {

struct TraceOptions {
  std::string task_key = "task";  // Names the instance of a per-task rule.
  Words mappings;                 // As --event takes them.
  bool any_state = false;         // The trace may start in any state, and not only the initial one.
};

// Reads up to the first violation. "-" is standard input. Inconclusive if a rule is vacuous, events
// were lost, a line is unreadable, there is no time for the clocks, or only an assumption breaks.
Result<Report> CheckTrace(std::span<const Model> models, const Path& trace,
                          const TraceOptions& options);

// A finding, with a counterexample, unless every trace of `a` is one of `b`.
Result<Report> CheckRefinement(const Model& a, const Model& b);

}  // namespace ctxfuzz::monitor
