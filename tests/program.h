// Runs the built program as a user would.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support.h"

namespace ctxfuzz {

inline const std::string kGcc = "arm-none-eabi-gcc";
inline const std::string kGccO2 = "arm-none-eabi-gcc -O2";

struct Invocation {
  int status;  // -1 when the program did not exit by itself.
  std::string out;
  std::string err;

  // Standard output as JSON. Null when it is anything else.
  nlohmann::json Json() const;
};

Path ProgramPath();

// Runs `ctxfuzz ARGUMENTS` in `scratch`, so that findings go to its out/ folder.
Invocation Ctxfuzz(const Scratch& scratch, const Words& arguments, const Words& environment = {});

}  // namespace ctxfuzz
