#include "oracle/programs/blame_compiler.h"

#include <gmock/gmock.h>

#include "oracle/programs/test_builds.h"

namespace ctxfuzz::programs {
namespace {

TEST(BlameCompiler, ForACrashUnlessInlineAssemblyMayBeTheCause) {
  const BuildResult crashed = {.crash = Crash{.pass = "vregs"}};
  const BuildResult unassembled = {.crash = Crash{.pass = "assembler"}};
  ProgramTraits program;
  EXPECT_EQ(BlameForCrash(program, {}), CrashBlame::kNo);
  EXPECT_EQ(BlameForCrash(program, unassembled), CrashBlame::kYes);
  program.facts.has_assembly = true;
  EXPECT_EQ(BlameForCrash(program, crashed), CrashBlame::kYes);
  EXPECT_EQ(BlameForCrash(program, unassembled), CrashBlame::kNo);
  program.generator = "frames";
  EXPECT_EQ(BlameForCrash(program, unassembled), CrashBlame::kIfAnotherBuildCompiles);
}

TEST(BlameCompiler, ForAWrongRunUnlessAScreenFindsAFault) {
  const ScreenInput input = Miscompiled();
  BlameEvidence evidence = {.qemu = QemuOutcome::kFailsToo, .voters = {input.control}};
  const Blame blame = BlameForWrongRun(input, evidence);
  EXPECT_EQ(blame.doubt, "");
  EXPECT_EQ(blame.evidence, Words{"QEMU shows it too"});
  EXPECT_EQ(blame.caveats, Words{});
  evidence.screens.fault = "it overflows";
  EXPECT_THAT(BlameForWrongRun(input, evidence).doubt, testing::HasSubstr("it overflows"));
}

TEST(BlameCompiler, NotWhenQemuContradictsTheEmulator) {
  ScreenInput input = Miscompiled();
  const auto blame = [&](QemuOutcome qemu) {
    return BlameForWrongRun(input, {.qemu = qemu, .voters = {input.control}});
  };
  EXPECT_THAT(blame(QemuOutcome::kPasses).doubt, testing::HasSubstr("an emulator is at fault"));
  for (const QemuOutcome qemu :
       {QemuOutcome::kNotInstalled, QemuOutcome::kControlFails, QemuOutcome::kCannotCountAccesses,
        QemuOutcome::kPassesWithOneInterrupt}) {
    EXPECT_THAT(blame(qemu).caveats, testing::ElementsAre(testing::HasSubstr("not confirmed")));
  }
  input.suspect = Faults("gcc -O2");
  EXPECT_EQ(blame(QemuOutcome::kPasses).doubt, "");
}

TEST(BlameCompiler, NotWhenAWholeFamilyMakesAChoiceThatCAllows) {
  ScreenInput input = Miscompiled();
  const BlameEvidence families_differ = {.voters = {Exits("clang -O0", 0), Exits("gcc -O0", 1)}};
  EXPECT_THAT(BlameForWrongRun(input, families_differ).caveats,
              testing::ElementsAre(testing::HasSubstr("fails at -O0 too")));
  input.program.facts.has_wide_bit_field = true;
  EXPECT_THAT(BlameForWrongRun(input, families_differ).doubt, testing::HasSubstr("bit-field"));
  EXPECT_EQ(BlameForWrongRun(input, {.voters = {input.control}}).doubt, "");
}

}  // namespace
}  // namespace ctxfuzz::programs
