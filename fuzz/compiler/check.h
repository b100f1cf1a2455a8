// `ctxfuzz check`: build one program with each compiler, run it, and say which is wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/compiler/triage/cross_check.h"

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

}  // namespace ctxfuzz::programs
