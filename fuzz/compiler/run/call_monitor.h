// Follows a program's calls and returns, instruction by instruction, for
// oracle/programs/call_stack.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emu/debug/image.h"
#include "emu/machine.h"
#include "oracle/programs/call_stack.h"

namespace ctxfuzz::programs {

// A rule that a run broke, whatever the program itself made of it.
struct Violation {
  enum class Kind : uint8_t {
    kNotPreserved,  // `function` returned at `pc` with `registers` changed.
    kMisaligned,    // `function` was called from `pc` with sp not a multiple of 8.
    kWildStack,     // Before `pc`, sp was where no interrupt could have used it.
  };

  Kind kind;
  uint32_t pc = 0;
  uint32_t function = 0;
  uint32_t return_address = 0;
  RegisterMask registers = 0;
  uint64_t before = 0;  // Of the first of `registers`.
  uint64_t after = 0;
};

struct CallRules {
  RegisterMask reserved = 0;
  bool aligned = true;  // The ABIs before the AAPCS keep sp a multiple of 4 only.
};

// Only functions that are external in their C source are held to the rules. A compiler may agree
// on others with itself.
class CallMonitor {
 public:
  CallMonitor(const Target& target, const Image& image, const CallRules& rules);

  // Before each instruction.
  std::optional<Violation> Step(Machine& machine, uint32_t pc, uint32_t sp);
  void Reset() { stack_.Clear(); }

 private:
  enum class Entry : uint8_t { kNone, kInternal, kExternal, kLongjmp };

  std::optional<Violation> Enter(Machine& machine, uint32_t pc, uint32_t sp, uint32_t from);
  std::optional<Violation> Leave(Machine& machine, uint32_t pc, uint32_t sp, uint32_t from);
  PreservedValues Read(const Machine& machine) const;

  const Image& image_;
  bool has_fpu_;
  bool aligned_;
  std::vector<Entry> entries_;  // For each halfword of code.
  CallStack stack_;
  uint32_t previous_ = 0;
};

}  // namespace ctxfuzz::programs
