// Telling one compiler crash from another.
#pragma once

#include <optional>
#include <string>

#include "toolchain/build.h"

namespace ctxfuzz::programs {

struct Crash {
  std::string message;   // "in extract_insn, at recog.cc:2791"
  std::string pass;      // Empty when the compiler does not say.
  std::string identity;  // Without what varies between programs and versions.
};

// A crash, or code from the compiler that its own assembler refuses. Nothing for any other build.
std::optional<Crash> ReadCrash(const Artifact& build);

}  // namespace ctxfuzz::programs
