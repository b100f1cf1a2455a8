#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/compiler/run/trial.h"

namespace ctxfuzz::programs {

// That a compiler is at fault, with the evidence.
struct SuspectBuild {
  Trial failing;
  Words compilers;               // The labels of all the builds that fail in this way.
  std::optional<Trial> control;  // A build that is right. A crash needs none.
  Failure failure;
  Words evidence;             // The screens that were passed.
  Words caveats;              // Those that could not run, or left a doubt.
  uint32_t interrupt_at = 0;  // The instruction before which one interrupt does harm.
};

// What one screen makes of an accusation.
struct Outcome {
  std::optional<std::string> fault;  // Why the program is at fault, and not the compiler.
  std::string evidence;
  std::string caveat;
  std::string diagnostics;
};

// Whether `config` builds `program` into what the control computes.
inline Result<bool> IsCured(const Program& program, const Config& config,
                            const SuspectBuild& suspect) {
  ASSIGN_OR_RETURN(const Trial trial, TryProgram(program, config));
  return SymptomOf(trial, &suspect.control->run) == Symptom::kNone;
}

}  // namespace ctxfuzz::programs
