#include "bench/compilers/timing.h"

#include <algorithm>

#include "base/text.h"

namespace ctxfuzz::bench {
namespace {

// Where a manual gives a range, these have its middle, rounded down. The M0 has the fast
// multiplier. SVC's time is that of the entry which follows.
constexpr Timing::Slow kM0[] = {{"svc", 0}, {"bl", 2},  {"mrs", 4}, {"msr", 4}, {"isb", 4},
                                {"dsb", 4}, {"dmb", 4}, {"wfi", 2}, {"wfe", 2}};
constexpr Timing::Slow kM3[] = {{"svc", 0},   {"isb", 3},   {"mla", 2},   {"mls", 2},  {"smull", 4},
                                {"umull", 4}, {"smlal", 5}, {"umlal", 5}, {"sdiv", 7}, {"udiv", 7}};
constexpr Timing::Slow kM4[] = {{"svc", 0},   {"isb", 3},    {"sdiv", 7}, {"udiv", 7},
                                {"vdiv", 14}, {"vsqrt", 14}, {"vmla", 3}, {"vmls", 3},
                                {"vnmla", 3}, {"vnmls", 3},  {"vfma", 3}, {"vfms", 3},
                                {"vfnma", 3}, {"vfnms", 3}};

// The M0's manual gives only the entry. Its exit is taken to be as long, and its tail-chain the
// M3's.
constexpr std::pair<std::string_view, Timing> kTimings[] = {
    {"cortex-m0", {.refill = 2, .entry = 16, .tail_chain = 6, .exit = 16, .slow = kM0}},
    {"cortex-m3", {.refill = 2, .entry = 12, .tail_chain = 6, .exit = 10, .slow = kM3}},
    {"cortex-m4f", {.refill = 2, .entry = 12, .tail_chain = 6, .exit = 10, .slow = kM4}}};

// Without a suffix such as ".w" or ".f32".
std::string_view Mnemonic(std::string_view instruction) {
  return instruction.substr(0, instruction.find_first_of(". "));
}

}  // namespace

uint32_t Timing::CyclesOf(std::string_view instruction) const {
  const auto found = std::ranges::find(slow, Mnemonic(instruction), &Slow::mnemonic);
  return found == slow.end() ? 1 : found->cycles;
}

const Timing* TimingOf(const Target& target) {
  for (const auto& [name, timing] : kTimings) {
    if (name == target.name) return &timing;
  }
  return nullptr;
}

Jumps JumpsOf(std::string_view instruction) {
  const std::string_view mnemonic = Mnemonic(instruction);
  if (HasWord({"b", "bl", "bx", "blx", "tbb", "tbh"}, mnemonic)) return Jumps::kAlways;
  if (HasWord({"beq", "bne", "bhs", "blo", "bmi", "bpl", "bvs", "bvc", "bhi", "bls", "bge", "blt",
               "bgt", "ble", "cbz", "cbnz"},
              mnemonic)) {
    return Jumps::kMaybe;
  }
  const size_t operands = instruction.find(' ');
  const bool writes_pc =
      instruction.ends_with("pc}") ||
      (operands != std::string_view::npos && instruction.substr(operands, 4) == " pc,");
  return writes_pc ? Jumps::kAlways : Jumps::kNever;
}

}  // namespace ctxfuzz::bench
