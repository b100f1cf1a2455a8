// What the benchmarks share.
#pragma once

#include <string_view>

#include "fuzz/kernel/build/kernel_build.h"

namespace ctxfuzz {

template <typename T>
T OrDie(Result<T> result) {
  if (!result.ok()) Abort(result.error().message.c_str(), __FILE__, __LINE__);
  return *std::move(result);
}

inline KernelBuild BuildWithGcc(const KernelUnderTest& kernel, std::string_view target,
                                const BindingExtension& extension = {}) {
  KernelBuild build = OrDie(BuildKernel(kernel, *OrDie(FindTarget(target)),
                                        OrDie(ParseConfig("arm-none-eabi-gcc -O2")), extension));
  if (build.image == nullptr) Abort(build.artifact.diagnostics.c_str(), __FILE__, __LINE__);
  return build;
}

// The CPU time that `body` takes, with any processes that it waits for.
template <typename Body>
double CpuTimeOf(Body body) {
  const double before = CpuSeconds();
  body();
  return CpuSeconds() - before;
}

}  // namespace ctxfuzz
