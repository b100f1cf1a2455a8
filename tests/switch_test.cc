#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

std::string Port(const std::string& name) {
  return Must(ReadFile(SourcePath("corpus/ports/" + name)));
}

Invocation Switch(const Scratch& scratch, const Words& more, const char* runs = "600") {
  Words arguments = {"switch", "--runs", runs, "--seed", "1"};
  if (!HasWord(more, "--builds") && !HasWord(more, "--cc")) Append(arguments, {"--cc", kGccO2});
  Append(arguments, more);
  return Ctxfuzz(scratch, arguments);
}

TEST(Switch, EachKnownPortComesOutRight) {
  for (const Words& row : ReadTable("corpus/ports/expected.tsv")) {
    SCOPED_TRACE(row[0] + " on " + row[1]);
    const Scratch scratch;
    const Invocation run = Switch(scratch, {"--port", SourcePath("corpus/ports/" + row[0]),
                                            "--target", row[1], "--builds", "3", "--json"});
    EXPECT_EQ(run.status, row[2] == "clean" ? 0 : 1) << run.err;
    if (row[2] == "clean") continue;
    const auto finding = run.Json()["findings"][0];
    EXPECT_EQ(finding["kind"], row[2]);
    EXPECT_EQ(finding.value("registers", Words()), row[3] == "-" ? Words() : Split(row[3], ','));
  }
}

TEST(Switch, TheBuiltInPortsAreCleanOnEveryTarget) {
  const Scratch scratch;
  for (const Words& mode : {Words{"--cooperative"}, Words{}}) {
    Words arguments = {"--target", "all", "--builds", "2", "--json"};
    Append(arguments, mode);
    const Invocation run = Switch(scratch, arguments, "9000");
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_EQ(run.Json()["stats"]["builds"], 18);
  }
}

TEST(Switch, TheWheelKernelIsClean) {
  const Scratch scratch;
  for (const char* target : {"cortex-m3", "cortex-m4f", "cortex-m33"}) {
    const Invocation run =
        Switch(scratch, {"--wheel", "--target", target, "--builds", "3", "--json"}, "1500");
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_EQ(run.Json()["stats"]["builds"], 3);
  }
}

TEST(Switch, EveryPlantedFaultIsCaughtAsItsKind) {
  const Scratch scratch;
  const Invocation run = Ctxfuzz(scratch, {"selftest", "--runs", "150000", "--json"});
  const auto faults = run.Json()["faults"];
  EXPECT_GE(faults.size(), 45U) << run.err;
  std::map<std::string, int> by_prefix;
  for (const auto& fault : faults) {
    EXPECT_EQ(fault["outcome"], "caught") << fault;
    ++by_prefix[fault["name"].get<std::string>().substr(0, 4)];
  }
  EXPECT_GE(by_prefix["smp-"], 15);
  EXPECT_GE(by_prefix["gic-"], 10);
  EXPECT_GE(by_prefix["mpu-"], 10);
}

TEST(Switch, SelftestReportsAMiss) {
  const Scratch scratch;
  scratch.Write("harmless.fault",
                "kind: register\n--- ports/cooperative_thumb2.S\n+nop\n mov sp, r12\n");
  const Invocation run =
      Ctxfuzz(scratch, {"selftest", "--fault", "harmless.fault", "--runs", "200"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("missed"));
}

TEST(Switch, AFindingIsShortAndReplaysUntilItIsFixed) {
  const Scratch scratch;
  scratch.Write("my port/sw itch.S",
                "\xef\xbb\xbf" + ReplaceAll(Port("forgets-r9.S"), "\n", "\r\n"));
  const Invocation found = Switch(scratch, {"--port", "my port/sw itch.S"});
  EXPECT_THAT(found.out, HasSubstr("register r9 was not restored"));
  EXPECT_THAT(found.out, HasSubstr("task 1's r9, from step 2"));
  EXPECT_THAT(found.out, HasSubstr("sw itch.S:22  pop"));
  std::filesystem::rename(
      std::filesystem::directory_iterator(scratch.path() / "out/findings")->path(),
      scratch.path() / "moved");
  const Invocation traced = Ctxfuzz(scratch, {"replay", "moved", "--trace"});
  EXPECT_EQ(traced.status, 1);
  EXPECT_THAT(traced.out, testing::ContainsRegex("pop.*r8=0x80001"));
  scratch.Write("my port/sw itch.S", Port("stack-frame.S"));
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", "moved"}).status, 0);
  std::filesystem::remove_all(scratch.path() / "my port");
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", "moved"}).status, 1);
}

TEST(Switch, StoredFindingsAndCorporaOfFormatOneStillOpen) {
  const Scratch scratch;
  for (const char* name : {"port", "fault"}) {
    const Invocation run =
        Ctxfuzz(scratch, {"replay", SourcePath("tests/data/sequences-1") / name, "--json"});
    EXPECT_EQ(run.status, 1) << run.err;
    EXPECT_EQ(run.Json()["findings"][0]["kind"], "register");
  }
  std::filesystem::copy(SourcePath("tests/data/sequences-1/corpus"), scratch.path() / "corpus",
                        std::filesystem::copy_options::recursive);
  EXPECT_THAT(Switch(scratch, {"--corpus", "corpus", "--minimize"}).out, HasSubstr("kept 2 of 2"));
}

TEST(Switch, OneSeedGivesOneFindingWhateverTheJobs) {
  const Scratch scratch;
  const auto find = [&](const char* jobs) {
    return Switch(scratch,
                  {"--fault", "slice-restarts", "--cc", kGccO2, "--cc", "arm-none-eabi-gcc -Os",
                   "--jobs", jobs, "--json"},
                  "20000")
        .Json()["findings"];
  };
  const auto first = find("1");
  ASSERT_EQ(first.size(), 1U);
  EXPECT_EQ(first, find("2"));
}

TEST(Switch, BlameNamesTheFlagAndMutingGoesOn) {
  const Scratch scratch;
  const Words arguments = {"--fault", "fp-save-needs-hard-abi",      "--cc", kGccO2,
                           "--cc",    kGccO2 + " -mfloat-abi=softfp"};
  Words as_json = arguments;
  as_json.emplace_back("--json");
  const auto finding = Switch(scratch, as_json).Json()["findings"][0];
  EXPECT_EQ(finding["compilers"], Words{kGccO2 + " -mfloat-abi=softfp"});
  EXPECT_THAT(Switch(scratch, arguments).out, HasSubstr("passes without -mfloat-abi=softfp"));
  const auto rare =
      Switch(scratch, {"--fault", "switch-magic-value", "--json"}, "20000").Json()["findings"][0];
  EXPECT_EQ(Switch(scratch, {"--fault", "switch-magic-value", "--mute", rare["signature"]}, "20000")
                .status,
            0);
}

TEST(Switch, TakesAPreemptivePortAndSweepsIt) {
  const Scratch scratch;
  const Invocation clean = Switch(
      scratch, {"--port", SourcePath("guest/ports/preemptive_v7m.S"), "--sweep", "--json"}, "8");
  EXPECT_EQ(clean.status, 0) << clean.err;
  const auto stats = clean.Json()["stats"];
  EXPECT_GT(stats["interruptible_instructions"], 200);
  EXPECT_GT(stats["interrupted_instructions"].get<double>(),
            0.95 * stats["interruptible_instructions"].get<double>());
  EXPECT_EQ(Switch(scratch, {"--fault", "live-data-below-sp", "--sweep"}, "2").status, 1);
}

TEST(Switch, SensitivityListsOnlyWhatIsNeedless) {
  const Scratch scratch;
  scratch.Write("port.S",
                ReplaceAll(Port("stack-frame.S"), "    mov sp, r3\n", "    mov sp, r3\n    dmb\n"));
  const Invocation run = Switch(scratch, {"--port", "port.S", "--sensitivity"});
  EXPECT_THAT(run.out, HasSubstr("7 of 8 instructions"));
  EXPECT_THAT(run.out, HasSubstr("dmb"));
}

TEST(Switch, FpscrCountsOnlyWhenAsked) {
  const Scratch scratch;
  scratch.Write("port.S",
                ReplaceAll(ReplaceAll(Must(ReadFile(SourcePath("guest/ports/cooperative_vfp.S"))),
                                      "vmsr fpscr, r2", ""),
                           "../harness", SourcePath("guest/harness").string()));
  EXPECT_EQ(Switch(scratch, {"--port", "port.S", "--target", "cortex-m4f"}).status, 0);
  EXPECT_THAT(
      Switch(scratch, {"--port", "port.S", "--target", "cortex-m4f", "--preserve", "fpscr"}).out,
      HasSubstr("register fpscr"));
}

TEST(Switch, BadInputNamesItsCause) {
  const Scratch scratch;
  const std::string good = Port("stack-frame.S");
  scratch.Write("typo.S", ReplaceAll(good, "mov sp, r3", "mvo sp, r3"));
  scratch.Write("half.S", ReplaceAll(good, "ctxInit", "init"));
  scratch.Write("local.S", ReplaceAll(good, ".global ctxSwitch", ""));
  const std::pair<Words, const char*> cases[] = {{{"--port", "typo.S"}, "typo.S:21"},
                                                 {{"--port", "half.S"}, "does not define ctxInit"},
                                                 {{"--port", "local.S"}, ".global ctxSwitch"},
                                                 {{"--port", "absent.S"}, "absent.S"},
                                                 {{"--cc", "no-such-cc -O2"}, "no-such-cc"},
                                                 {{"--target", "z80"}, "cortex-m4f"},
                                                 {{"--target", "cortex-m55"}, "check"}};
  for (const auto& [arguments, message] : cases) {
    const Invocation run = Switch(scratch, arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST(Switch, APortThatNeverReturnsIsAHang) {
  const Scratch scratch;
  for (const char* forever : {"b .", "wfi"}) {
    scratch.Write("port.S", ReplaceAll(Port("stack-frame.S"), "mov sp, r3", forever));
    const auto finding = Switch(scratch, {"--port", "port.S", "--json"}).Json()["findings"][0];
    EXPECT_EQ(finding["kind"], "hang");
    EXPECT_EQ(finding["source"], "port.S:21");
  }
}

}  // namespace
}  // namespace ctxfuzz
