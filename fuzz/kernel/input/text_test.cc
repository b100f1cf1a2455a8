#include "fuzz/kernel/input/text.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "fuzz/kernel/input/format1.h"
#include "fuzz/kernel/input/mutator.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

// Stored sequences look like this, so each of these words must go on meaning the same.
constexpr char kEveryWord[] = R"(format 2
clock ticks=3 signed
create task=1 priority=-5 integer_only trim=3
set_priority task=1 priority=scale:63 core=1
semaphore_take semaphore=2 timeout=forever depth=16 hold=literal half=both mask=0xf001 value=0x12345678
  interrupt semaphore_give semaphore=1 after=42 fpu line=high
  interrupt tick after=rest
  interrupt after=0 line=urgent again=5
work padded hold=edges
  interrupt resume task=suspended:3 after=7
set_affinity task=1 cores=2 core=1 overlaps
  interrupt semaphore_give semaphore=0 after=0 core=1
  swap core=0 after=120 from=1
exit unlock=2
  hold r5=0x1234 s31=0xffffffff
repeat last=2 times=700
)";

TEST(SequenceText, FormatTwoKeepsItsWords) {
  const Sequence sequence = Must(ParseSequence(kEveryWord, "s"));
  EXPECT_EQ(FormatSequence(sequence), kEveryWord);
  EXPECT_EQ(sequence.steps[2].action, (Action{Opcode::kTake, {{{2}, {kForever}}}}));
  EXPECT_EQ(sequence.steps[2].interrupts[1], TickAfter(Interrupt::kAtRest));
  EXPECT_EQ(CoresOf(sequence), 2);
}

TEST(SequenceText, ReadsWhatPeopleType) {
  std::vector<int> lines;
  EXPECT_EQ(
      Must(ParseSequence("\xef\xbb\xbf# Mine.\r\n\r\n\tCreate 1  Level:2 # Urgent.\rDELAY ticks=3",
                         "s", &lines)),
      Must(ParseSequence("create task=1 priority=level:2\ndelay ticks=3\n", "s")));
  EXPECT_EQ(lines, (std::vector{3, 4}));
}

TEST(SequenceText, AMistakeIsNamedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"yield\nsemaphore_tkae 0 1",
       "s:2: 'semaphore_tkae' is not an operation. Did you mean 'semaphore_take'?"},
      {"semaphore_take 4 1", "semaphore takes 0 to 3, not '4'"},
      {"semaphore_take 0", "timeout= is missing"},
      {"delay forever", "ticks takes 0 to 254"},
      {"yield dpeth=3", "Did you mean 'depth'?"},
      {"delay 1 ticks=2", "given twice"},
      {"tick", "Put `interrupt` before it"},
      {"interrupt tick", "the step above it"},
      {"yield\ninterrupt yield", "cannot be called from a handler"},
      {"yield\ninterrupt semaphore_give 0 line=urgent", "line takes low, or high"},
      {"yield\ninterrupt\ninterrupt\ninterrupt\ninterrupt", "at most 3"},
      {"yield\nhold r12=1", "hold takes r0 to r11 and s16 to s31"},
      {"yield\nhold r4=1 r4=2", "r4 is given twice"},
      {"hold r4=1", "the step above it"},
      {"format 3", "reads format 2"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(ErrorOf(ParseSequence(text, "s")), HasSubstr(message));
}

RC_GTEST_PROP(SequenceText, WhatTheMutatorMakesComesBack, (uint64_t seed, bool preemptive)) {
  Random random(seed);
  const Mutator mutator(preemptive, {7}, 100);
  Sequence sequence;
  for (int i = 0; i < 3; ++i) mutator.Mutate(sequence, random);
  const std::string text = FormatSequence(sequence);
  RC_ASSERT(FormatSequence(Must(ParseSequence(text, "s"))) == text);
}

RC_GTEST_PROP(SequenceText, AnyMixOfWordsIsReadOrRefused, ()) {
  const Words words = Split(ReplaceAll(kEveryWord, "\n", " \n "), ' ');
  const Result<Sequence> sequence =
      ParseSequence(Join(*rc::gen::container<Words>(rc::gen::elementOf(words)), " "), "s");
  if (!sequence.ok()) RC_ASSERT(sequence.error().message.starts_with("s:"));
}

RC_GTEST_PROP(FormatOne, AnyBytesAreASequenceThatEndsAndSurvivesAsText, ()) {
  const Sequence sequence = MigrateFormat1(*rc::gen::scale(20, rc::gen::arbitrary<std::string>()));
  RC_ASSERT(Must(ParseStoredSequence(FormatSequence(sequence))) == sequence);
  size_t steps = 0;
  for (StepCursor cursor; cursor.Next(sequence);) ++steps;
  RC_ASSERT(steps <= sequence.steps.size() * 4 * (kMaxLaps + 1));
}

TEST(FormatOne, KeepsItsMeaning) {
  EXPECT_EQ(
      FormatSequence(Must(ParseStoredSequence("230113000000000000000000000000000000000000000000"
                                              "09020315100001f0785634122a0032010000000005000545"
                                              "0d0000000000000000000000000000000000000000000000"
                                              "100500000000000001100000000000000000000000000000"))),
      "format 2\nclock ticks=3 signed\nwork\n"
      "semaphore_take semaphore=2 timeout=forever integer_only trim=2 depth=16 hold=literal "
      "mask=0xf001 value=0x12345678\n"
      "  interrupt semaphore_give semaphore=1 after=42 fpu line=high\n"
      "  interrupt after=5 line=urgent again=5\n"
      "scheduler_lock\nrepeat last=2 times=1\n");
}

}  // namespace
}  // namespace ctxfuzz
