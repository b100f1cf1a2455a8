// What is being fuzzed, and its images.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emu/debug/image.h"
#include "fuzz/kernel/build/faults.h"
#include "fuzz/kernel/image/own_image.h"
#include "fuzz/kernel/run/runner.h"
#include "reports/progress.h"
#include "reports/report.h"
#include "toolchain/build.h"
#include "toolchain/matrix.h"

namespace ctxfuzz {

struct KernelUnderTest {
  std::string name;  // Part of each finding's signature.
  KernelTraits traits;
  // The user's files: a port for the reference kernel, or a kernel with its binding last. With no
  // units, the built-in ports are used.
  Recipe own;
  Words abi_flags;  // The firmware's FPU and float ABI. They go before a configuration's flags.
  std::vector<Hunk> planted;
  bool wheel = false;              // It is the built-in wheel kernel, and `own` is empty.
  std::optional<SmpSettings> smp;  // It is the built-in SMP kernel.
  // Of a user's kernel: how many of the first units of `own` are its files, and those of its files
  // that the binding does not need.
  size_t kernel_units = 0;
  std::vector<Unit> unlinked;
  Hardware hardware = Hardware::kPlain;  // Of the reference kernel.
  std::optional<OwnImage> image;  // Then nothing is built, and a configuration is only a label.

  bool is_built_in() const { return traits.reference || wheel || smp; }
};

// The reference kernel on its built-in ports.
KernelUnderTest ReferenceKernel(bool preemptive, Hardware hardware = Hardware::kPlain);
// Our second kernel, in guest/wheel. It is run and judged as a user's is.
KernelUnderTest WheelKernel();
// Likewise our kernel for several cores, in guest/smp.
KernelUnderTest SmpKernel(const SmpSettings& settings);
Result<KernelUnderTest> KernelWithFault(const Fault& fault);

struct KernelBuild {
  const Target* target;
  Config config;
  std::shared_ptr<const Image> image;  // Null if it did not build.
  KernelTraits traits;
  Artifact artifact;
  Words dropped_flags;  // The user's own, which this compiler rejects.

  int cores() const { return CoresOf(*image); }
  Item item() const { return BuildItem(target->name, config.label); }
  Result<std::unique_ptr<Runner>> Open(RunnerOptions options = {}) const {
    return Runner::Open(*target, *image, traits, std::move(options));
  }
};

// More C for the binding's own translation unit, and the functions of it to keep.
struct BindingExtension {
  std::string source;
  Words keep;
};

Result<KernelBuild> BuildKernel(const KernelUnderTest& kernel, const Target& target,
                                const Config& config, const BindingExtension& extension = {});

// The kernel's own units, without the harness, and with the binding last. It fills in what `build`
// has to say of their flags.
Result<Recipe> KernelRecipe(const KernelUnderTest& kernel, KernelBuild& build);
// The configuration to build that with.
Config WithKernelAbi(const KernelUnderTest& kernel, Config config);

using TargetConfig = std::pair<const Target*, Config>;

// Those that build. The others go to the ledger. It is an error if none does.
Result<std::vector<KernelBuild>> BuildAll(const KernelUnderTest& kernel,
                                          const std::vector<TargetConfig>& choices, int jobs,
                                          Report& report, Progress& progress);

// The error to give when `build`, which failed, was the only hope.
Error NothingBuilds(const KernelBuild& build);

// The include flags that a binding needs.
Result<Words> HarnessIncludes();

}  // namespace ctxfuzz
