// Supplies what a kernel needs from the application, whose `main` never runs.
//
// The real thing is linked wherever it can work on its own. What takes the place of the rest
// depends on what the real function does. A name decides only for a function that no file defines.
#pragma once

#include <functional>
#include <vector>

#include "fuzz/kernel/build/firmware/closure.h"
#include "fuzz/kernel/build/firmware/compile_commands.h"
#include "fuzz/kernel/build/firmware/object_code.h"
#include "oracle/ledger.h"

namespace ctxfuzz {

struct Firmware {
  const Target* target;
  const std::vector<FirmwareFile>& files;
  const std::vector<ObjectSymbols>& objects;  // By file.
  const ObjectSymbols& binding;
  // Compiles a file without optimisation, with a section for each function and variable.
  std::function<Result<ObjectCode>(size_t)> read_code;
};

// Adds units and link flags to `recipe`, and a gap to `ledger` for each stand-in. Returns the
// functions that the added code calls and no file defines, which the C library may have.
Result<Words> SupplyApplication(const Firmware& firmware, const Closure& closure, Recipe& recipe,
                                Ledger& ledger);

// Has a function that returns 0 take the place of `name`. `why` completes "NAME, which ...".
void StandInWithZero(const std::string& name, const std::string& why, Recipe& recipe,
                     Ledger& ledger);

}  // namespace ctxfuzz
