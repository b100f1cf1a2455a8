// What a recorded trace proves, once it has been read.
#pragma once

#include <span>

#include "oracle/ledger.h"
#include "oracle/monitor/trace.h"

namespace ctxfuzz::monitor {

// Why the trace may not be all that happened: lost events and unreadable lines. Empty if there is
// no sign of either.
Words DescribeMissingEvents(const TraceFacts& facts);

// The evidence of a trace that `reader` has fed to `monitor`. Without a violation, it is clean only
// if the trace is whole, tested the rules, kept every assumption, and has times for the clocks.
Ledger JudgeTrace(std::span<const Model> models, const Monitor& monitor, const TraceReader& reader,
                  bool interrupted);

}  // namespace ctxfuzz::monitor
