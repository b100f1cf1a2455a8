// Sequences as text: --sequence, a finding's sequence.txt, and corpora.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

Invocation SwitchWithGcc(const Scratch& scratch, const Words& more) {
  Words arguments = {"switch", "--cc", kGccO2};
  Append(arguments, more);
  return Ctxfuzz(scratch, arguments);
}

TEST(SequenceFile, SweepingFindsARaceThatTheScenarioAloneDoesNotHave) {
  const Scratch scratch;
  scratch.Write("my wait.txt", "create 1 5\r\nsemaphore_take 2 forever\r\nyield\r\n");
  const Invocation clean = SwitchWithGcc(scratch, {"--sequence", "my wait.txt"});
  EXPECT_EQ(clean.status, 0) << clean.out << clean.err;
  EXPECT_THAT(clean.out, HasSubstr("interruptible instructions"));
  EXPECT_EQ(SwitchWithGcc(scratch, {"--sequence", "my wait.txt", "--fault", "lost-wake-up"}).status,
            1);
}

TEST(SequenceFile, AFindingsSequenceRunsAgain) {
  const Scratch scratch;
  for (const char* fault : {"boost-outlives-waiter", "switch-forgets-r9"}) {
    const auto found =
        SwitchWithGcc(scratch, {"--fault", fault, "--runs", "50000", "--seed", "1", "--json"})
            .Json()["findings"][0];
    const std::string file = found["path"].get<std::string>() + "/sequence.txt";
    const auto again = SwitchWithGcc(scratch, {"--fault", fault, "--sequence", file, "--json"})
                           .Json()["findings"][0];
    EXPECT_EQ(again["signature"], found["signature"]);
    Words mended = {"--sequence", file};
    if (found["kind"] == "register") mended.emplace_back("--cooperative");
    EXPECT_EQ(SwitchWithGcc(scratch, mended).status, 0) << fault;
  }
}

TEST(SequenceFile, OneThatDoesNotRunAsWrittenIsNeverClean) {
  const Scratch scratch;
  const std::tuple<const char*, int, const char*> cases[] = {
      {"yield\nsuspend 4\n", 3, "s.txt:2: task 0 ran `yield` in place of `suspend task=4`"},
      {"create 1 99\n", 3, "ran `create task=1 priority=7`"},
      {"mutex_lock 0 0\ncreate 1 7\nmutex_lock 1 0\nmutex_lock 0 forever\nmutex_lock 1 "
       "forever\nyield",
       3, "s.txt:6: no task is left"},
      {"# Nothing.\n", 2, "has no step"},
      {"yield core=1\n", 2, "2 cores"},
      {"yeild\n", 2, "Did you mean 'yield'?"}};
  for (const auto& [text, status, message] : cases) {
    scratch.Write("s.txt", text);
    const Invocation run = SwitchWithGcc(scratch, {"--sequence", "s.txt"});
    EXPECT_EQ(run.status, status) << text;
    EXPECT_THAT(run.out + run.err, HasSubstr(message));
  }
}

// The figures are those that the release which wrote this corpus gave for it.
TEST(SequenceFile, ACorpusOfFormatOneMakesTheSameCalls) {
  const Scratch scratch;
  std::filesystem::copy(SourcePath("tests/data/sequences-1/cooperative-corpus"),
                        scratch.path() / "corpus", std::filesystem::copy_options::recursive);
  const auto stats =
      SwitchWithGcc(scratch, {"--cooperative", "--corpus", "corpus", "--minimize", "--json"})
          .Json()["stats"];
  EXPECT_EQ(stats["operations"], 245);
  EXPECT_EQ(stats["switches"], 158);
}

TEST(SequenceFile, ADamagedFileOfACorpusIsKeptAndListed) {
  const Scratch scratch;
  scratch.Write("corpus/sequences-2/good", "format 2\nyield\n");
  const std::string bad = scratch.Write("corpus/sequences-2/bad", "format 2\nfly\n");
  EXPECT_THAT(SwitchWithGcc(scratch, {"--corpus", "corpus", "--minimize"}).out, HasSubstr("bad:2"));
  EXPECT_TRUE(Exists(bad));
  EXPECT_THAT(SwitchWithGcc(scratch, {"--corpus", "corpus", "--runs", "100"}).out,
              HasSubstr("1 file of the corpus could not be read"));
}

}  // namespace
}  // namespace ctxfuzz
