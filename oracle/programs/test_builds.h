// Builds of an imaginary program, for the tests of this folder.
#pragma once

#include <string>

#include "oracle/programs/screen.h"

namespace ctxfuzz::programs {

// A build that prints `output` and exits with `status`. Its family is the first letter of `label`.
inline BuildResult Exits(const std::string& label, int status, const std::string& output = "") {
  return {.label = label,
          .family = label[0],
          .optimised = !label.ends_with("-O0"),
          .stage = BuildResult::Stage::kLinked,
          .run = {.end = Execution::End::kExited, .status = status, .output = output},
          .where = [](uint32_t) { return "a.c:3"; }};
}

inline BuildResult Faults(const std::string& label) {
  BuildResult build = Exits(label, 0);
  build.run = {.end = Execution::End::kFaulted, .stop = {.reason = StopReason::kUndefined}};
  return build;
}

inline BuildResult Hangs(const std::string& label) {
  BuildResult build = Exits(label, 0);
  build.run = {};
  return build;
}

// A user's program that GCC gets wrong at -O2. Each experiment on the suspect fails as it does, and
// each other one passes.
inline ScreenInput Miscompiled(const std::string& source = "int main(void) { return 0; }") {
  ScreenInput input = {.sources = {{"a.c", source}},
                       .suspect = Exits("gcc -O2", 1),
                       .suspect_flags = {"-O2"},
                       .control = Exits("gcc -O0", 0),
                       .control_has_symbol = [](const std::string&) { return false; }};
  ReadSourceFacts(source, input.program.facts);
  input.run = [](const Experiment& experiment) -> Result<ExperimentResult> {
    const bool fails = experiment.build == Experiment::Build::kSuspect;
    return ExperimentResult{.compiler = "cc", .build = Exits("cc", fails ? 1 : 0)};
  };
  return input;
}

}  // namespace ctxfuzz::programs
