// `ctxfuzz check`: build one program with each compiler, run it, and say which is wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/programs/judge.h"

namespace ctxfuzz::programs {

struct CheckOptions {
  Recipe recipe;
  // Without any: each installed compiler at each level, or a sample of the matrix of size `builds`.
  Words cc;
  std::optional<uint64_t> builds;
  bool versions = false;  // Add each compiler at each level, and a table of them to the notes.
  bool on_qemu = false;
  uint64_t instructions = kDefaultInstructions;
  int jobs = 1;
  Path out;
};

Result<Report> CheckProgram(const Target& target, const CheckOptions& options);

// Tries each configuration after the options that the source asks for.
Result<std::vector<Trial>> TryWithSourceOptions(const Program& program, std::vector<Config> configs,
                                                int jobs, Words& notes);

// The work, the skipped builds, the gaps and the doubt. An error if no compiler accepted the
// program.
Result<Report> Summarise(const Program& program, const std::vector<Trial>& trials,
                         const Judgement& judgement);

}  // namespace ctxfuzz::programs
