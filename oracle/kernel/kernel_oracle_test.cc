#include "oracle/kernel/kernel_oracle.h"

#include <gmock/gmock.h>

#include "oracle/kernel/stops.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

class KernelOracleTest : public testing::Test {
 protected:
  std::optional<Failure> Return(uint32_t returned) {
    return oracle_.OnArrival(
        {Core{}, TaskId{0}, ArrivalEvent::From::kCall, 0, 0, 0, returned, nullptr});
  }

  const KernelContract contract_ = {.policy = Must(FindPolicy("reference")),
                                    .stacks = {0x1000, 256, 128}};
  KernelOracle oracle_{contract_};
};

TEST_F(KernelOracleTest, ACopyGoesOnAlone) {
  oracle_.OnCall(Core{}, {Opcode::kTake});
  const KernelOracle saved = oracle_;
  EXPECT_EQ(Return(1)->rule, "wrong result");
  oracle_ = saved;
  EXPECT_FALSE(Return(0));
}

TEST_F(KernelOracleTest, AHandlersResultIsJudgedToo) {
  for (const uint32_t returned : {1, 0}) {
    oracle_.OnCall(Core{}, {Opcode::kYield});
    const Call give = {Opcode::kGive};
    oracle_.OnHandlerReturn(Core{}, oracle_.OnHandlerCall(Core{}, give), give, returned);
    EXPECT_EQ(Return(0).value_or(Failure()).explanation,
              returned == 1 ? Words() : Words{"a handler: give semaphore 0"});
  }
}

TEST_F(KernelOracleTest, ACountIsJudgedAsAValue) {
  for (int i = 0; i < 2; ++i) {
    oracle_.OnCall(Core{}, {Opcode::kGive});
    EXPECT_FALSE(Return(1));
  }
  oracle_.OnCall(Core{}, {Opcode::kSemaphoreCount});
  EXPECT_FALSE(Return(2));
  oracle_.OnCall(Core{}, {Opcode::kSemaphoreCount});
  EXPECT_EQ(Return(1)->title, "a call returned 1 instead of 2");
}

TEST_F(KernelOracleTest, ATaskIsMaskedOnlyUnderTheSchedulerLock) {
  EXPECT_FALSE(oracle_.OnRest({Core{}, TaskId{0}, false}));
  EXPECT_TRUE(oracle_.OnRest({Core{}, TaskId{0}, true}));
  oracle_.OnCall(Core{}, {Opcode::kLockScheduler});
  EXPECT_FALSE(Return(0));
  EXPECT_FALSE(oracle_.OnRest({Core{}, TaskId{0}, true}));
}

TEST_F(KernelOracleTest, AKernelIdlesOnlyWithNothingReady) {
  EXPECT_EQ(KernelOracle(oracle_).OnIdle(Core{})->rule, "idle");
  oracle_.OnCall(Core{}, {.code = Opcode::kDelay, .ticks = 1});
  EXPECT_FALSE(oracle_.OnIdle(Core{}));
}

TEST(HangFailure, OnlyAnEmptyMaskedLoopIsAnAssertion) {
  Hang hang = {
      .function = "f", .empty = true, .masked = true, .started = true, .users_kernel = true};
  EXPECT_EQ(HangFailure(hang).kind, FindingKind::kFault);
  hang.empty = false;
  EXPECT_EQ(HangFailure(hang).title, "the kernel never gets back to a task");
  hang.polled = {"flag"};
  EXPECT_EQ(HangFailure(hang).title, "the kernel waits for ever in f");
  EXPECT_EQ(HangFailure(hang).advice, "");
  hang.started = false;
  EXPECT_NE(HangFailure(hang).advice, "");
}

}  // namespace
}  // namespace ctxfuzz
