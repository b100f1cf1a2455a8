// What `switch` and `kernel` have in common.
#pragma once

#include <functional>
#include <vector>

#include "cli/command.h"
#include "fuzz/kernel/build/firmware/import.h"
#include "fuzz/kernel/search/session.h"
#include "fuzz/kernel/selftest/sensitivity.h"

namespace ctxfuzz {

// `own`, then the options that both commands take.
std::vector<Option> WithSequenceOptions(std::vector<Option> own);

// The user's --cc on each target, or else a sample of the matrix.
Result<std::vector<TargetConfig>> ChooseTargetConfigs(const Arguments& arguments,
                                                      const std::vector<const Target*>& targets,
                                                      const MatrixAxes& axes);

// The options that say which kernel is the user's, but for -I and -D, and what they come to.
// Of --cores, which is 1 unless it is given.
Result<int> ReadCores(const Arguments& arguments);

std::vector<Option> KernelOptions();
Result<ImportedKernel> ImportKernelOf(const Arguments& arguments);

// -I and -D, and their values as a compiler takes them.
std::vector<Option> PreprocessorOptions();
Words PreprocessorFlags(const Arguments& arguments);

// What --sensitivity does in a command.
using SensitivityMeasure =
    std::function<Status(const KernelUnderTest&, const std::vector<KernelBuild>&,
                         const SessionOptions&, Report&, Progress&)>;

// Builds, fuzzes in the way that the options ask for, and prints the report.
Result<int> FuzzKernel(const KernelUnderTest& kernel, const std::vector<TargetConfig>& choices,
                       const Arguments& arguments, bool straight_line, Report report = {},
                       const SensitivityMeasure& measure_sensitivity = MeasureSensitivity);

}  // namespace ctxfuzz
