// One program, built by one configuration and run once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/compiler/run/crash.h"
#include "fuzz/compiler/run/program.h"
#include "fuzz/compiler/run/runner.h"

namespace ctxfuzz::programs {

// What is wrong with a trial. The last two show only next to another one.
enum class Symptom : uint8_t {
  kNone,
  kUnbuilt,
  kCrash,
  kConvention,
  kInterrupt,  // It passes when it is left alone.
  kFailure,    // A status other than 0, or a fault.
  kHang,
  kOutput,
  kVolatile,
};

struct Trial {
  Config config;
  Artifact build;
  std::optional<Crash> crash;
  std::shared_ptr<const Image> image;  // Null when there was nothing to run.
  Execution run;                       // Under interrupts.
  bool needs_interrupt = false;        // Without them it does better, or prints something else.

  bool ran() const { return image != nullptr; }
  // Of a wrong build: whether only the values are wrong, with no fault and no rule broken.
  bool ComputesSomethingElse() const {
    return run.end == Execution::End::kExited && !run.violation && !needs_interrupt;
  }
};

Result<Trial> TryProgram(const Program& program, const Config& config,
                         const BuildExtras& extras = {});
Result<std::vector<Trial>> TryProgram(const Program& program, const std::vector<Config>& configs,
                                      int jobs);

// Tries each configuration after the options that the source asks for.
Result<std::vector<Trial>> TryWithSourceOptions(const Program& program, std::vector<Config> configs,
                                                int jobs, Words& notes);

// TryProgram without the second run, which finds `needs_interrupt`.
Result<Trial> BuildAndRun(const Program& program, const Config& config,
                          const BuildExtras& extras = {});

// The trial before it is run.
Result<Trial> BuildAndLoad(const Program& program, const Config& config,
                           const BuildExtras& extras = {});

// Of a suite, the tests from `first` up to `end` run until one fails, and each that passes prints
// one character.
Result<Execution> ExecuteOnQemu(const Program& program, const Trial& trial, size_t first = 0,
                                size_t end = 0);

// A runner for `trial`'s image, with the rules that the program and the flags call for.
Result<std::unique_ptr<Runner>> OpenRunner(const Program& program, const Trial& trial);

// Runs `trial`'s image again, on a fresh emulator, with the program's budget.
Result<Execution> RunAgain(const Program& program, const Trial& trial, RunOptions options);

// `right` is a run that is taken to be right, if one is known.
Symptom SymptomOf(const Trial& trial, const Execution* right = nullptr);
Symptom SymptomOf(const Execution& run, const Execution* right = nullptr);

// Whether two runs end in the same way, having printed the same.
bool SameResult(const Execution& a, const Execution& b);

bool IsOptimised(const Config& config);

// A failure to keep while a program or its flags are changed.
struct Failure {
  Symptom symptom = Symptom::kNone;
  std::string crash;  // Its identity.
  std::optional<Execution> right;

  bool ShownBy(const Trial& trial) const;
};

Failure FailureOf(const Trial& trial, const Execution* right = nullptr);

}  // namespace ctxfuzz::programs
