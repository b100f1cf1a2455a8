// What was being fuzzed, as JSON and copies of the user's files.
#pragma once

#include <vector>

#include "fuzz/kernel/build/kernel_build.h"
#include "reports/stored_recipe.h"

namespace ctxfuzz {

// Adds to `files` each source and header that `builds` read.
Result<Json> StoreKernel(const KernelUnderTest& kernel,
                         const std::vector<const KernelBuild*>& builds, FindingFiles& files);

struct LoadedKernel {
  KernelUnderTest kernel;
  LoadedRecipe sources;  // Must last as long as `kernel` is built.
};

Result<LoadedKernel> LoadKernel(const Path& folder, const Json& json, const ReplayOptions& options);

}  // namespace ctxfuzz
