// A user's kernel as its configuration compiles it, before the linker leaves anything out.
#pragma once

#include <set>

#include "fuzz/kernel/build/kernel_build.h"

namespace ctxfuzz {

// The first of -O0 and -Og with which the compiler of `otherwise` builds the kernel. Some
// inline assembly needs the optimiser.
Result<Config> LeastOptimised(const KernelUnderTest& kernel, const Target& target,
                              const Config& otherwise);

// To be read, and never run.
struct WholeKernel {
  KernelBuild build;
  // Without those of the binding, the application and the C library.
  std::set<Path> sources;
  std::set<Path> files;  // The sources, and the headers that they include.
  std::vector<Path> binding_files;
};

// Links each function of each of the kernel's files, whether or not anything needs it. A file that
// no run links, and that `config` cannot compile, is left out as a gap.
Result<WholeKernel> BuildWholeKernel(const KernelUnderTest& kernel, const Target& target,
                                     const Config& config, int jobs, Ledger& ledger);

}  // namespace ctxfuzz
