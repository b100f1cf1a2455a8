#include "oracle/programs/call_stack.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace ctxfuzz {
namespace {

RC_GTEST_PROP(CallStack, NamesExactlyTheChangedRegistersThatAreNotReserved,
              (const PreservedValues& values, uint16_t changed, uint16_t reserved)) {
  CallStack stack(reserved);
  stack.Call({.sp = 64, .values = values});
  stack.Call({.sp = 32, .values = PreservedValues{}});
  RC_ASSERT(!stack.Return(32, {}));
  PreservedValues after = values;
  for (size_t i = 0; i < after.size(); ++i) after[i] ^= changed >> i & 1;
  const std::optional<CallBreach> breach = stack.Return(64, after);
  RC_ASSERT((breach ? breach->slots : 0U) == static_cast<uint32_t>(changed & ~reserved));
}

TEST(CallStack, AnotherStackPointerIsABreachButNotForAHelper) {
  CallStack stack;
  stack.Call({.sp = 64, .values = PreservedValues{}});
  stack.Call({.sp = 32});
  EXPECT_FALSE(stack.Return(24, {1}));
  EXPECT_TRUE(stack.Return(56, {})->sp_differs);
}

TEST(CallStack, ACallFromFurtherOutEndsTheInnerOnes) {
  CallStack stack;
  stack.Call({.function = 1, .sp = 64});
  stack.Call({.function = 2, .sp = 32});
  stack.Call({.function = 3, .sp = 32});
  stack.Return(32, {});
  EXPECT_EQ(stack.innermost()->function, 1U);
}

}  // namespace
}  // namespace ctxfuzz
