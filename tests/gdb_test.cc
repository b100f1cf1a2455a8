// `replay --gdb`, with a real GDB.
#include <gmock/gmock.h>

#include "base/process.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The folder of what `ctxfuzz ARGUMENTS` finds.
std::string FindingOf(const Scratch& scratch, Words arguments) {
  Append(arguments, {"--seed", "1", "--jobs", "1", "--json"});
  const Invocation run = Ctxfuzz(scratch, arguments);
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  return scratch.path() / run.Json()["findings"][0].value("path", "");
}

// A task's `++count` loses a handler's give.
std::string LostGive(const Scratch& scratch) {
  return FindingOf(scratch, {"switch", "--fault", "give-skips-the-kernel", "--target", "cortex-m4f",
                             "--sequence", SourcePath("corpus/faults/give-skips-the-kernel.txt")});
}

// What GDB prints, and then its errors and what the run tells it.
std::string GdbOnPipe(const std::string& finding, const Words& commands) {
  Words arguments = {
      "gdb-multiarch",
      "-nx",
      "-batch",
      "-ex",
      "set remotetimeout 300",
      "-ex",
      "target remote | " + QuoteWords({ProgramPath(), "replay", finding, "--gdb", "--stdio"})};
  for (const std::string& command : commands) Append(arguments, {"-ex", command});
  const ProcessResult result = Must(RunProcess(arguments, {.time_limit = Seconds(300)}));
  return result.out + result.err;
}

TEST(Gdb, ShowsCoresAsThreads) {
  const Scratch scratch;
  const std::string out =
      GdbOnPipe(FindingOf(scratch, {"switch", "--fault", "smp-locks-in-two-orders"}),
                {"continue", "info threads", "thread apply all backtrace", "thread 1",
                 "reverse-stepi", "thread"});
  EXPECT_THAT(out, ContainsRegex("Thread 1 \\(core 0\\) +spinLock"));
  EXPECT_THAT(out, ContainsRegex("Thread 2 \\(core 1\\) +spinLock"));
  EXPECT_THAT(out, HasSubstr(" in taskCreate"));
  EXPECT_THAT(out, HasSubstr("Current thread is 1"));
}

TEST(Gdb, FollowsARaceForwardsAndBackwards) {
  const Scratch scratch;
  const std::string finding = LostGive(scratch);
  const std::string forwards =
      GdbOnPipe(finding, {"break os_sem_give_from_isr", "continue", "backtrace",
                          "printf \"exception %d\\n\", $xpsr & 0x1ff",
                          "printf \"active %d\\n\", *(int*)0xe000ed04 & 0x1ff",
                          "print $sp == $msp && $psp != $msp", "monitor steps",
                          "set var os_time = 3", "delete", "continue"});
  EXPECT_THAT(forwards, ContainsRegex("<signal handler called>\n#[0-9]+ [^\n]*os_sem_give \\("));
  EXPECT_THAT(forwards, HasSubstr("exception 16\nactive 16\n$1 = 1\n"));
  EXPECT_THAT(forwards, ContainsRegex("=> +2 +interrupt: give semaphore 0"));
  EXPECT_THAT(forwards, HasSubstr("Cannot access memory"));
  EXPECT_THAT(forwards, HasSubstr("The run fails here. schedule: "));

  const std::string backwards =
      GdbOnPipe(finding, {"continue", "watch -l 'wheel.c'::semaphores[0].count", "reverse-continue",
                          "reverse-continue", "delete", "rwatch -l 'wheel.c'::semaphores[0].count",
                          "reverse-continue"});
  EXPECT_THAT(backwards, ContainsRegex("Old value = 1\nNew value = 0\n[^\n]*os_sem_release"));
  EXPECT_THAT(backwards, ContainsRegex("Old value = 2\nNew value = 1\n[^\n]*os_sem_release"));
  EXPECT_THAT(backwards, ContainsRegex("Value = [0-9]+\n[^\n]*os_sem_[a-z]+ \\("));
}

// A position is reached from the snapshot of its step, so the two ways meet only if those are
// right.
TEST(Gdb, EachKindOfRunLooksTheSameInBothDirections) {
  const Words cases[] = {{"--fault", "it-state-not-restored"},
                         {"--fault", "irq-stack-not-aligned"},
                         {"--fault", "cooperative-drops-d15"},
                         {"--fault", "asm-overwrites-input", "--runs", "300", "--cc", kGccO2},
                         {"--fault", "entry-misaligned"}};
  for (Words arguments : cases) {
    SCOPED_TRACE(arguments[1]);
    const Scratch scratch;
    arguments.insert(arguments.begin(), "switch");
    const std::string show = "printf \"at %x %x %x %x\\n\", $pc, $sp, $r0, $r4";
    const std::string text =
        GdbOnPipe(FindingOf(scratch, arguments),
                  {show, "stepi 3", show, "continue", show, "reverse-stepi 2", "stepi 2", show,
                   "reverse-continue", show, "stepi 5", "reverse-stepi 2", show});
    Words seen = SplitLines(text);
    std::erase_if(seen, [](const std::string& line) { return !line.starts_with("at "); });
    ASSERT_EQ(seen.size(), 6U) << text;
    EXPECT_THAT(seen, testing::ElementsAre(seen[4], seen[5], seen[3], Not(seen[0]), Not(seen[1]),
                                           Not(seen[2])))
        << text;
    EXPECT_THAT(text, HasSubstr("The run fails here"));
  }
}

TEST(Gdb, ShowsTheFloatingPointRegisterThatWasLost) {
  const Scratch scratch;
  const std::string text =
      GdbOnPipe(FindingOf(scratch, {"switch", "--fault", "cooperative-drops-d15"}),
                {"break ctxSwitch", "continue", "print $d15 != 0 && $d15 != $d14", "print $d31",
                 "print $cpsr & 0x1f"});
  EXPECT_THAT(text, ContainsRegex("\\$1 = 1\n\\$2 = .*\n\\$3 = 31\n"));
}

TEST(Gdb, TheCommandThatItPrintsConnectsOnLoopback) {
  const Scratch scratch;
  const std::string script = scratch.WriteScript("user.sh", R"(#!/bin/sh
{ "$1" replay "$2" --gdb; echo "status $?"; } 2>&1 | {
  read -r _ && read -r command && echo "$command"
  eval "$command -nx -batch -ex 'break os_sem_release' -ex continue -ex next -ex kill" < /dev/null
  cat
}
)");
  const ProcessResult result =
      Must(RunProcess({script, ProgramPath(), LostGive(scratch)}, {.time_limit = Seconds(300)}));
  EXPECT_THAT(result.out,
              ContainsRegex("gdb-multiarch .*elf -ex 'target remote 127.0.0.1:[0-9]+'"));
  EXPECT_THAT(result.out, ContainsRegex("Breakpoint 1[.0-9]*, os_sem_release")) << result.err;
  EXPECT_THAT(result.out, testing::EndsWith("status 1\n"));
}

TEST(Gdb, AUsersKernelThatFaultsAsItBootsIsServedFromReset) {
  const Scratch scratch;
  const Path example = SourcePath("docs/examples/minirtos");
  const std::string binding =
      scratch.Write("binding.c", ReplaceAll(Must(ReadFile(example / "binding.c")), "os_start();",
                                            "*(volatile int*)0x70000000 = 1;\nos_start();"));
  const std::string text =
      GdbOnPipe(FindingOf(scratch, {"kernel", "--api", binding, "--source", example / "kernel.c",
                                    "--source", example / "port.S", "-I", example, "--target",
                                    "cortex-m3", "--cc", kGccO2}),
                {"break cf_start", "continue", "continue", "backtrace 1", "reverse-continue"});
  EXPECT_THAT(
      text,
      ContainsRegex(
          "Reset_Handler.*Breakpoint 1, cf_start.*#0 [^\n]*cf_start.*Breakpoint 1, cf_start"));
  EXPECT_THAT(text, HasSubstr("The run fails here. fault: write to unmapped address 0x70000000"));
}

TEST(Gdb, NothingIsServedOnceTheFaultIsGone) {
  const Scratch scratch;
  const std::string port = Must(ReadFile(SourcePath("guest/ports/cooperative_thumb2.S")));
  scratch.Write("harness/asm.h", Must(ReadFile(SourcePath("guest/harness/asm.h"))));
  const std::string file = scratch.Write(
      "ports/port.S", ReplaceAll(port, "function ctxSwitch\n", "function ctxSwitch\nmov r9, #0\n"));
  const std::string finding = FindingOf(scratch, {"switch", "--port", file, "--cc", kGccO2});
  scratch.Write("ports/port.S", port);
  const Invocation run = Ctxfuzz(scratch, {"replay", finding, "--gdb", "--stdio"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("nothing to debug"));
}

TEST(Gdb, OptionsThatCannotWorkAreRefused) {
  const Scratch scratch;
  const std::pair<Words, const char*> cases[] = {{{"--stdio"}, "need --gdb"},
                                                 {{"--gdb", "--stdio", "--json"}, "cannot go with"},
                                                 {{"--gdb", "--listen", "65536"}, "up to 65535"}};
  for (const auto& [options, message] : cases) {
    Words arguments = {"replay", "."};
    Append(arguments, options);
    const Invocation run = Ctxfuzz(scratch, arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace ctxfuzz
