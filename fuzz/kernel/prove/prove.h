// One run of `prove`: a proof for each build, and a finding for those that fail on the emulator.
#pragma once

#include "fuzz/kernel/prove/port_of_build.h"
#include "fuzz/kernel/search/session.h"

namespace ctxfuzz {

inline constexpr Seconds kDefaultProofTime{60};

// The time of `options.search` is the limit for each proof. Records go below `options.out`.
Status ProveBuilds(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                   const SchedulerSymbols& scheduler, const SessionOptions& options, Report& report,
                   Progress& progress);

}  // namespace ctxfuzz
