// From a file, or the name of a model that ships, to a compiled model.
#pragma once

#include <string>
#include <vector>

#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

struct ModelFile {
  std::string path;
  std::string text;
};

// The names of the models in corpus/monitors.
Words BuiltInModels();

// Each of `names` is a file, a built-in model, or "all" for those. That includes the ones that name
// functions of the preemptive reference kernel only if `for_reference`.
Result<std::vector<ModelFile>> ReadModelFiles(const Words& names, bool for_reference = false);

// Text with a graph in it is read through Graphviz, and any other as properties. An error if a
// constant of `options` is one that no model uses.
Result<std::vector<Model>> CompileModels(const std::vector<ModelFile>& files,
                                         const ModelOptions& options);

// `settings` are as --set takes them: "limit=400".
Result<ModelOptions> ReadModelOptions(const Words& settings, bool per_task);

}  // namespace ctxfuzz::monitor
