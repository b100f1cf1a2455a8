#include "oracle/programs/call_checker.h"

#include <gtest/gtest.h>

namespace ctxfuzz::programs {
namespace {

struct FakeCore : CallChecker::Core {
  uint32_t LinkRegister() const override { return 0x15; }
  PreservedValues Preserved() const override { return values; }
  bool InOneFunction(uint32_t /*a*/, uint32_t /*b*/) const override { return false; }
  PreservedValues values{};
};

// A call from 0x10 to a function that leaves `r5` in that register.
std::optional<Violation> CheckOneCall(FunctionKind kind, const CallRules& rules, uint32_t sp,
                                      uint32_t r5) {
  CallChecker checker({{0x100, kind}}, rules);
  FakeCore core;
  EXPECT_FALSE(checker.Step(core, 0x10, sp));
  if (const std::optional<Violation> violation = checker.Step(core, 0x100, sp)) return violation;
  core.values[1] = r5;
  return checker.Step(core, 0x14, sp);
}

TEST(CallChecker, AnExternalFunctionMustPreserveRegistersThatAreNotReserved) {
  EXPECT_FALSE(CheckOneCall(FunctionKind::kExternal, {}, 64, 0));
  EXPECT_EQ(CheckOneCall(FunctionKind::kExternal, {}, 64, 1).value().registers,
            RegisterRange(5, 1));
  EXPECT_FALSE(CheckOneCall(FunctionKind::kExternal, {.reserved = RegisterRange(5, 1)}, 64, 1));
  EXPECT_FALSE(CheckOneCall(FunctionKind::kInternal, {}, 64, 1));
}

TEST(CallChecker, TheStackMustBeAlignedUnderTheAapcsOnly) {
  EXPECT_EQ(CheckOneCall(FunctionKind::kExternal, {}, 68, 0).value().kind,
            Violation::Kind::kMisaligned);
  EXPECT_FALSE(CheckOneCall(FunctionKind::kExternal, {.aligned = false}, 68, 0));
}

}  // namespace
}  // namespace ctxfuzz::programs
