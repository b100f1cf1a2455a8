// What a function of the application does, read off the control flow of its unoptimised Thumb code.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "arch/target.h"
#include "fuzz/kernel/build/firmware/object_code.h"

namespace ctxfuzz {

// With all that it calls.
struct Behavior {
  bool returns = false;    // On some path.
  bool may_fail = false;   // Some path traps, or loops for ever.
  bool halts = false;      // It traps, or masks interrupts.
  bool sleeps = false;     // It has WFI or WFE.
  bool calls_out = false;  // It calls the kernel or a library.
  // Why it cannot run without the rest of the application and its board. Empty if it can. Paths
  // that can only fail do not count, unless there are no others.
  std::string obstacle;
};

enum class Sharing : uint8_t {
  kPrivate,        // A variable that no other function uses.
  kShared,         // Anything else that is in order as the image starts.
  kSetUpElsewhere  // A variable that is zero until code that is left out has run.
};

struct Surroundings {
  std::function<Behavior(const std::string&)> callee;
  std::function<Sharing(const std::string&)> sharing;
};

Behavior ExamineFunction(const Target& target, const Definition& function,
                         const Surroundings& surroundings);

}  // namespace ctxfuzz
