#include "fuzz/kernel/build/firmware/import.h"

#include "cli/commands.h"
#include "cli/sequence_options.h"
#include "emu/unicorn/self_check.h"
#include "fuzz/kernel/build/firmware/import_image.h"
#include "fuzz/kernel/sensitivity/kernel_sensitivity.h"
#include "fuzz/kernel/sensitivity/mutants.h"

namespace ctxfuzz {
namespace {

Result<SensitivityOptions> ReadSensitivityOptions(const Arguments& arguments) {
  for (const char* name : {"--mutants", "--mutate", "--equivalent"}) {
    if (arguments.Has(name) && !arguments.Has("--sensitivity"))
      return Fail("{} needs --sensitivity", name);
  }
  // Without --seed the sample is the same each time, so that a list of equivalent mutants serves.
  SensitivityOptions options = {.mutants = arguments.Number("--mutants").value_or(kDefaultMutants),
                                .sample_seed = arguments.Number("--seed").value_or(0)};
  if (options.mutants == 0) return Fail("--mutants takes 1 or more");
  try {
    options.only = arguments.Text("--mutate");
  } catch (const std::regex_error& error) {
    return Fail("--mutate '{}' is not a regular expression: {}", arguments.Text("--mutate"),
                error.what());
  }
  if (arguments.Has("--equivalent")) {
    const std::string file = arguments.Text("--equivalent");
    ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    ASSIGN_OR_RETURN(options.equivalent, ParseMutantIds(text, file));
  }
  return options;
}

Result<ImportedKernel> ImportKernelOrImage(const Arguments& arguments) {
  if (!arguments.Has("--image")) {
    if (arguments.Has("--pin") || arguments.Has("--skip"))
      return Fail("--pin and --skip need --image");
    return ImportKernelOf(arguments);
  }
  for (const char* name : {"--api", "--compile-commands", "--filter", "--source", "--cc",
                           "--compiler", "--builds", "--macro", "--sensitivity", "-I", "-D"}) {
    if (arguments.Has(name))
      return Fail(
          "--image runs what your own build made, with the binding in it, so it cannot go with {}",
          name);
  }
  if (arguments.targets.size() > 1)
    return Fail("an image is built for one core, so give one --target");
  ASSIGN_OR_RETURN(const auto pins, ParsePins(arguments.List("--pin")));
  RETURN_IF_ERROR(CheckUnicorn());
  return ImportImage(arguments.Text("--image"),
                     arguments.Has("--target") ? arguments.targets[0] : nullptr,
                     {pins, arguments.List("--skip")}, arguments.Text("--policy"));
}

Result<int> Kernel(const Arguments& given) {
  Arguments arguments = given;
  RETURN_IF_ERROR(ReadCores(arguments));
  if (arguments.Has("--current") != arguments.Has("--next") ||
      (arguments.Has("--current") && !arguments.Has("--prove")))
    return Fail("--current and --next go together, and only with a proof");
  ASSIGN_OR_RETURN(const SensitivityOptions sensitivity, ReadSensitivityOptions(arguments));
  ASSIGN_OR_RETURN(ImportedKernel imported, ImportKernelOrImage(arguments));
  if (imported.skipped)
    return Finish({.ledger = imported.ledger, .notes = imported.notes}, arguments);
  if (arguments.Has("--sensitivity")) {
    if (!arguments.time && !arguments.runs) arguments.time = kDefaultSensitivityTime;
    if (arguments.cc.empty()) {
      imported.choices.resize(1);
      auto& [target, config] = imported.choices[0];
      ASSIGN_OR_RETURN(config, LeastOptimised(imported.kernel, *target, config));
    }
  }
  return FuzzKernel(
      imported.kernel, imported.choices, arguments, !arguments.Has("--no-straight-line"),
      {.ledger = imported.ledger, .notes = imported.notes},
      [&](const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
          const SessionOptions& options, Report& report, Progress& progress) {
        return MeasureKernelSensitivity(kernel, builds, options, sensitivity, report, progress);
      });
}

}  // namespace

Command KernelCommand() {
  std::vector<Option> options = KernelOptions();
  using enum Option::Kind;
  options.insert(
      options.end(),
      {{"--image", kText, "FILE", "Run this ELF file of your own build. See `ctxfuzz init`"},
       {"--pin", kList, "ADDRESS=VALUE", "With --image: what a peripheral's register reads as"},
       {"--skip", kList, "FUNCTION", "With --image: have this function return 0 at once"},
       {"--macro", kList, "NAME=VALUE",
        "Set a macro, whatever the headers say. The value may be 'undefined'"},
       {"--current", kText, "SYMBOL",
        "For a proof: the pointer to the running task's control block"},
       {"--next", kText, "SYMBOL",
        "For a proof: that to the next task's, or the function that picks it"},
       {"--no-straight-line", kFlag, "", "Do not compile sequences to direct calls"},
       {"--sensitivity", kFlag, "",
        "Break the kernel in small ways, and list those that go unnoticed"},
       {"--mutants", kNumber, "N", "How many of those to try. Default: 200"},
       {"--mutate", kText, "REGEX", "Try only mutants whose ids match, such as '^queue.c:'"},
       {"--equivalent", kText, "FILE", "The ids of mutants that you found to change nothing"}});
  options.push_back(
      {"--strict", Option::Kind::kFlag, "", "Report the known bugs that the policy waives, too"});
  return {.name = "kernel",
          .summary = "Fuzz your own kernel, as your firmware builds it",
          .examples =
              {"ctxfuzz kernel --api freertos --compile-commands build/compile_commands.json",
               "ctxfuzz kernel --api cmsis-rtos2 --compile-commands build --filter Middlewares/",
               "ctxfuzz kernel --image build/firmware.elf",
               "ctxfuzz kernel --api binding.c --source os.c --source port.S -I inc --target "
               "cortex-m4f"},
          .common = kAllCommonOptions,
          .options = WithSequenceOptions(options),
          .run = Kernel};
}

}  // namespace ctxfuzz
