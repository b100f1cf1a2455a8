// Each checker fires on a fault and is silent on correct code, with no emulator.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "oracle/context/call_checker.h"
#include "oracle/context/interrupt_checker.h"
#include "oracle/context/migration_checker.h"
#include "oracle/context/registers.h"
#include "oracle/context/stack_checker.h"
#include "oracle/context/switch_checker.h"
#include "oracle/context/workload_checker.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

constexpr TaskId kOne{1};
constexpr TaskId kTwo{2};

struct FixedRegisters : RegisterSource {
  explicit FixedRegisters(uint32_t sp) {
    file.live = RegisterRange(0, kRegisterCount);
    file.values[kSp] = sp;
    file.values[kPc] = 0x100;
  }
  void ReadRegisters(RegisterFile& into) override { into = file; }

  RegisterFile file;
};

struct FinishedCall {
  std::optional<Failure> Check(FloatUse use, RegisterMask exempt = 0) const {
    return CallChecker(exempt).OnReturn({Core{},
                                         kOne,
                                         9,
                                         use,
                                         {core[0], floats[0], 0x1000, fpscr[0]},
                                         {core[1], floats[1], sp_after, fpscr[1]},
                                         stack[0],
                                         stack[1]});
  }

  std::array<uint32_t, 8> core[2]{};
  std::array<uint64_t, 8> floats[2]{};
  std::array<uint8_t, 8> stack[2]{};
  uint32_t fpscr[2]{};
  uint32_t sp_after = 0x1000;
};

TEST(CallChecker, NamesALostRegisterAndWhereItsValueCameFrom) {
  FinishedCall call;
  EXPECT_FALSE(call.Check(FloatUse::kRegistersAndFpscr));
  call.core[1][5] = TaggedValue({2, 9, 8});
  EXPECT_EQ(call.Check(FloatUse::kNone)->title, "register r9 was not restored");
  EXPECT_EQ(call.Check(FloatUse::kNone)->changes[0].origin, "task 2's r9, from step 8");
  EXPECT_FALSE(call.Check(FloatUse::kNone, RegisterRange(9, 1)));
}

TEST(CallChecker, ComparesOnlyTheFpStateThatATaskHolds) {
  FinishedCall call;
  call.fpscr[1] = 0xf0000000;
  EXPECT_FALSE(call.Check(FloatUse::kRegistersAndFpscr));
  call.fpscr[1] = 1 << 22;
  EXPECT_FALSE(call.Check(FloatUse::kRegisters));
  EXPECT_EQ(call.Check(FloatUse::kRegistersAndFpscr)->registers, RegisterRange(kFpscr, 1));
  call.floats[1][7] = 1;
  EXPECT_FALSE(call.Check(FloatUse::kNone));
  EXPECT_EQ(call.Check(FloatUse::kRegisters)->registers, RegisterRange(kD0 + 15, 1));
}

TEST(CallChecker, WatchesSpAndTheCallersStack) {
  FinishedCall call;
  call.stack[1][7] = 1;
  EXPECT_EQ(call.Check(FloatUse::kNone)->kind, FindingKind::kStack);
  call.sp_after -= 8;
  EXPECT_EQ(call.Check(FloatUse::kNone)->registers, RegisterRange(kSp, 1));
}

RC_GTEST_PROP(InterruptChecker, FiresOnAnyOneRegisterAndOnNothingElse, ()) {
  InterruptChecker checker(0);
  FixedRegisters registers(0x1000);
  checker.OnEntry({Core{}, kOne, 1, registers});
  RC_ASSERT(!InterruptChecker(checker).OnReturn({Core{}, kOne, 1, registers}));
  const int index = *rc::gen::inRange<int>(0, kRegisterCount);
  registers.file.values[index] ^= uint64_t{1} << *rc::gen::inRange(0, 32);
  RC_ASSERT(checker.OnReturn({Core{}, kOne, 1, registers})->registers == RegisterRange(index, 1));
}

TEST(InterruptChecker, FollowsNestingAndTasksButKeepsEachCoresHandlersApart) {
  InterruptChecker checker(0);
  FixedRegisters outer(0x1000);
  FixedRegisters inner(0x0f00);
  FixedRegisters other(0x0f00);
  other.file.values[4] = 1;
  checker.OnEntry({Core{0}, kOne, 1, outer});
  checker.OnEntry({Core{0}, kOne, 1, inner});
  checker.OnEntry({Core{0}, kNoTask, 1, inner});
  checker.OnEntry({Core{1}, kNoTask, 1, other});
  EXPECT_FALSE(checker.OnReturn({Core{0}, kTwo, 1, other}));
  EXPECT_FALSE(checker.OnReturn({Core{0}, kNoTask, 1, inner}));
  EXPECT_TRUE(checker.OnReturn({Core{1}, kNoTask, 1, inner}));
  EXPECT_FALSE(checker.OnReturn({Core{0}, kOne, 1, inner}));
  EXPECT_EQ(InterruptChecker(checker).Forget(kOne), 1U);
  outer.file.live &= ~RegisterRange(kFpscr, 33);
  EXPECT_THAT(checker.OnReturn({Core{1}, kOne, 1, outer})->explanation[0], HasSubstr("FP context"));
  EXPECT_EQ(checker.Forget(kOne), 0U);
}

TEST(SwitchChecker, ComparesWhatACallPreserves) {
  for (const auto& [changed, fires] : {std::pair(9, true), {12, false}, {kD0 + 8, false}}) {
    SwitchChecker checker(0);
    FixedRegisters first(0x1000);
    FixedRegisters second(0x2000);
    first.file.values[0] = second.file.values[1] = 1;
    first.file.values[1] = second.file.values[0] = 2;
    first.file.values[kLr] = 0x101;
    EXPECT_EQ(checker.OnEntry({Core{}, 1, first}, FloatUse::kNone), 0x100U);
    checker.OnEntry({Core{}, 2, second}, FloatUse::kNone);
    first.file.values[changed] = 7;
    EXPECT_EQ(checker.OnReturn({Core{}, 2, first}).has_value(), fires) << changed;
  }
}

class StackCheckerTest : public testing::Test {
 protected:
  StackCheckerTest() { checker_.OnCreate(kOne, 1); }

  // The rule that a write to `address` breaks, if any.
  std::string Write(uint32_t address) {
    std::vector<uint8_t> ram(layout_.end() - layout_.base, StackLayout::kPattern);
    ram[address - layout_.base] = 0;
    return checker_.CheckMemory({layout_.base, ram}).value_or(Failure()).rule;
  }

  const StackLayout layout_ = {0x1000, 256, 128};
  const uint32_t bottom_ = layout_.bottom(kOne);
  const uint32_t top_ = bottom_ + 248;
  StackChecker checker_{layout_};
};

TEST_F(StackCheckerTest, OnlyALiveStackMayBeWritten) {
  EXPECT_EQ(Write(bottom_), "");
  EXPECT_EQ(Write(top_ - 1), "");
  EXPECT_EQ(Write(bottom_ - 1), "overflow of the stack");
  EXPECT_EQ(Write(top_), "write above the stack");
  checker_.OnRelease(kOne);
  EXPECT_EQ(Write(top_ - 1), "write to the released stack");
}

TEST_F(StackCheckerTest, SpIsInsideTheStackAndAlignedForC) {
  EXPECT_FALSE(checker_.CheckSp(kOne, bottom_ + 4, 0, "was resumed"));
  EXPECT_TRUE(checker_.CheckSp(kOne, top_ + 4, 0, "was resumed"));
  EXPECT_TRUE(checker_.CheckSp(kTwo, layout_.bottom(kTwo), 0, "was resumed"));
  EXPECT_FALSE(checker_.OnTaskStart(kOne, top_, 0));
  EXPECT_THAT(checker_.OnTaskStart(kOne, top_ - 4, 0)->title, HasSubstr("misaligned"));
  EXPECT_FALSE(StackChecker::OnFunctionEntry("pick", top_, 0x200));
  EXPECT_EQ(StackChecker::OnFunctionEntry("pick", top_ - 4, 0x200)->pc, 0x200U);
}

TEST(WorkloadChecker, FiresOnAWrongResultAndOnALostUpdate) {
  EXPECT_FALSE(WorkloadChecker::OnComputed(kOne, 5, 5));
  EXPECT_TRUE(WorkloadChecker::OnComputed(kOne, 5, 6));
  WorkloadChecker checker;
  EXPECT_FALSE(checker.OnIncremented(kOne, 2));
  EXPECT_FALSE(checker.OnIncremented(kTwo, 1));
  EXPECT_EQ(checker.OnIncremented(kOne, 2)->rule, "an atomic update was lost");
}

TEST(MigrationChecker, ATaskMayGoToAnotherCoreOnlyOnceItsOwnHasLetGo) {
  MigrationChecker checker;
  const TaskId task{3};
  EXPECT_FALSE(checker.OnResume(Core{0}, task, true));
  EXPECT_FALSE(checker.InterruptedOn(Core{1}, task));
  checker.OnMayLeave(Core{0});
  EXPECT_EQ(checker.InterruptedOn(Core{1}, task), Core{0});
  EXPECT_FALSE(checker.OnResume(Core{1}, task, true));
  EXPECT_EQ(checker.OnResume(Core{0}, task, true).value_or(Failure()).title,
            "task 3 runs on two cores");
}

}  // namespace
}  // namespace ctxfuzz
