// The kinds of statement. A new one is a function and a row, in the file of its theme.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "fuzz/compiler/generators/frames/writer.h"

namespace ctxfuzz::programs::frames {

enum StatementTrait : uint16_t {
  kHasBody = 1 << 0,
  kHasCallee = 1 << 1,
  kExits = 1 << 2,
  // Clang refuses a function that has both a variable-length array and a computed jump.
  kVariableLength = 1 << 3,
  kComputedJump = 1 << 4,
  kUsesFloat = 1 << 5,  // No compiler saves the FP registers for a handler.
  kNotInHandler = 1 << 6,
  kJumpsOut = 1 << 7,
  kForVectorUnit = 1 << 8,  // Far more likely where there is one.
};

struct StatementKind {
  std::string_view name;
  void (*write)(Writer& writer, const Statement& statement, Random& random);
  int weight;
  unsigned traits = 0;
  int amount_bits = 0;  // How many bits of Statement::amount it reads.
};

std::span<const StatementKind> ArithmeticStatements();
std::span<const StatementKind> CallStatements();
std::span<const StatementKind> ControlStatements();
std::span<const StatementKind> KernelStatements();
std::span<const StatementKind> MemoryStatements();
std::span<const StatementKind> RegisterStatements();
std::span<const StatementKind> StackStatements();
std::span<const StatementKind> StreamStatements();

// What shrinking turns a tail call into.
const StatementKind* ReturnStatement();
const StatementKind* CallStatement();

// A u32 expression over the integer variables, and a test of them.
Value Expression(Writer& writer, Random& random, int depth);
Value Condition(Writer& writer, Random& random);
// Any operator, applied to these.
Value Combine(Random& random, const Value& a, const Value& b);

inline bool Bit(const Statement& statement, int index) {
  return (statement.amount >> index & 1) != 0;
}

}  // namespace ctxfuzz::programs::frames
