// What a graph means as an automaton. docs/reference/models.md has the conventions.
#pragma once

#include "oracle/monitor/graph.h"
#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

// A model with one rule, and no name yet. Errors name a line of the file.
Result<Model> CompileGraph(const Graph& graph, const ModelOptions& options);

}  // namespace ctxfuzz::monitor
