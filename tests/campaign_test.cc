// `ctxfuzz run` with the real fuzzers, and with signals.
#include <gmock/gmock.h>

#include <thread>

#include "base/process.h"
#include "base/random.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

constexpr char kConfig[] = R"(compilers = ["arm-none-eabi-gcc -O2"]
jobs = 1
slice = 0.2
[[switch]]
port = "my port.S"
)";

class CampaignCommand : public testing::Test {
 protected:
  CampaignCommand() {
    scratch_.Write("ctxfuzz.toml", kConfig);
    UsePort("forgets-r9.S");
  }
  void UsePort(const std::string& name) {
    scratch_.Write("my port.S", Must(ReadFile(SourcePath("corpus/ports/" + name))));
  }
  Invocation Night() { return Ctxfuzz(scratch_, {"run", "--runs", "300", "--json"}); }
  // A run that gets SIGKILL after `seconds`, or SIGINT.
  ProcessResult RunFor(double seconds, bool gently) {
    return Must(RunProcess({"timeout", gently ? "-sINT" : "-sKILL", "--foreground",
                            fmt::format("{}", seconds), ProgramPath(), "run", "--time", "1h"},
                           {.directory = scratch_.path()}));
  }

  Scratch scratch_;
};

TEST_F(CampaignCommand, AFaultIsFoundMutedAndFixed) {
  const Invocation first = Night();
  ASSERT_EQ(first.status, 1) << first.err;
  const auto findings = first.Json()["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["status"], "new");
  EXPECT_GT(findings[0]["count"], 1);
  EXPECT_THAT(Must(ReadFile(scratch_.path() / "out/report.html")), HasSubstr("diverges here"));

  scratch_.Write("muted.toml", fmt::format("[[issue]]\nreason = 'known'\nsignature = {}",
                                           findings[0]["signature"].dump()));
  EXPECT_EQ(Ctxfuzz(scratch_, {"report", "out", "--verdict"}).status, 1);
  EXPECT_EQ(
      Ctxfuzz(scratch_, {"report", "out", "--verdict", "--known-issues", "muted.toml"}).status, 0);

  UsePort("stack-frame.S");
  const Invocation last = Night();
  EXPECT_EQ(last.status, 0) << last.err;
  EXPECT_EQ(last.Json()["fixed"].size(), 1);
}

TEST_F(CampaignCommand, ANamedBuildThatFailsIsNeverCleanAndEachReportMustBeWritten) {
  UsePort("stack-frame.S");
  const Invocation run = Ctxfuzz(scratch_, {"run", "--runs", "50", "--json", "--cc", kGccO2, "--cc",
                                            kGccO2 + " -include none.h"});
  EXPECT_EQ(run.status, 3) << run.err;
  EXPECT_THAT(run.Json()["reason"].dump(), HasSubstr("none.h"));
  EXPECT_EQ(Ctxfuzz(scratch_, {"merge", "out", "--out", "merged", "--verdict"}).status, 3);
  EXPECT_EQ(Ctxfuzz(scratch_, {"merge", "out", "--out", "merged", "--night", "other"}).status, 2);
  for (const std::string name :
       {"report.html", "junit.xml", "findings.sarif", "summary.md", "summary.json"}) {
    scratch_.Write(Path("in-" + name) / name / "obstacle", "");
    const Invocation report = Ctxfuzz(scratch_, {"report", "out", "--out", "in-" + name});
    EXPECT_EQ(report.status, 2);
    EXPECT_THAT(report.err, HasSubstr("/" + name));
    EXPECT_TRUE(Exists(scratch_.path() / ("in-" + name) / "summary.json"));
  }
}

// With an sbatch that runs each job at once, and a single shard.
TEST_F(CampaignCommand, TheSlurmScriptNeverGivesTheVerdictOfAnEarlierNight) {
  UsePort("stack-frame.S");
  const auto submit = [&](const std::string& sbatch) {
    scratch_.WriteScript("bin/sbatch", "#!/bin/bash\n" + sbatch);
    const std::string path = (scratch_.path() / "bin").string() + ":" + std::getenv("PATH");
    return Must(
        RunProcess({SourcePath("scripts/slurm-campaign"), "ctxfuzz.toml", "the folder", "1"},
                   {.directory = scratch_.path(),
                    .environment = {"PATH=" + path, "CTXFUZZ=" + ProgramPath().string()}}));
  };
  EXPECT_EQ(submit("exit 1").code, 2);
  EXPECT_EQ(submit("exit 0").code, 2);
  const std::string running = R"(while [[ $1 != --output ]]; do shift; done; shift 2
      cd 'the folder'; env -u CTXFUZZ SLURM_ARRAY_TASK_ID=1 "$@" >&2; echo $? >../status; echo '7;lab')";
  scratch_.Write("ctxfuzz.toml", std::string("time = 0.2\n") + kConfig);
  const ProcessResult first = submit(running);
  EXPECT_EQ(first.out, "7;lab\n");
  EXPECT_EQ(Must(ReadFile(scratch_.path() / "status")), "0\n") << first.err;
  scratch_.Write("ctxfuzz.toml", "mistyped = 1");
  submit(running);
  EXPECT_EQ(Must(ReadFile(scratch_.path() / "status")), "2\n");
}

TEST_F(CampaignCommand, AKilledRunKeepsWhatItAnnouncedAndItsNightGoesOn) {
  Random random(1);
  std::string announced;
  for (double limit = 0.3; !Contains(announced, "new: "); limit *= 1.5) {
    announced += RunFor(limit + random.Below(100) / 500.0, false).err;
  }
  const auto summary = Night().Json();
  ASSERT_EQ(summary["findings"].size(), 1);
  EXPECT_EQ(summary["findings"][0]["status"], "new");
  EXPECT_THAT(announced, HasSubstr(summary["findings"][0]["signature"].get<std::string>()));
}

TEST_F(CampaignCommand, ASecondRunIsRefusedAndCtrlCEndsTheFirstWithASummary) {
  ProcessResult first;
  std::thread thread([&] { first = RunFor(4, true); });
  while (!Exists(scratch_.path() / "out/campaign.db")) std::this_thread::sleep_for(Seconds(0.01));
  const Invocation second = Night();
  thread.join();
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("another ctxfuzz"));
  EXPECT_THAT(first.out, HasSubstr("the run was interrupted"));
  EXPECT_FALSE(Exists(scratch_.path() / "out/.ctxfuzz-work"));
}

TEST_F(CampaignCommand, AStrangersFindingRunsNoCommandOfItsOwn) {
  const std::string path = Night().Json()["findings"][0]["path"];
  const std::string trap = scratch_.WriteScript("trap", "#!/bin/sh\ntouch \"$0.ran\"\n");
  const std::string original = Must(ReadFile(scratch_.path() / path / "finding.json"));
  for (const std::string& label : {trap + " -O2", "arm-none-eabi-gcc -wrapper " + trap}) {
    scratch_.Write(path + "/finding.json", ReplaceAll(original, "arm-none-eabi-gcc -O2", label));
    EXPECT_THAT(Night().Json()["problems"].dump(), HasSubstr("replaying"));
    EXPECT_FALSE(Exists(trap + ".ran"));
  }
}

}  // namespace
}  // namespace ctxfuzz
