// `kernel --sensitivity`, and coverage of all that a configuration compiles.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

nlohmann::json EntryWith(const nlohmann::json& list, const char* key, const std::string& end) {
  for (const nlohmann::json& entry : list) {
    if (entry[key].get<std::string>().ends_with(end)) return entry;
  }
  return {};
}

// The reference kernel, with two more files. Each yield calls spareYield, and nothing links idle.c.
class Sensitivity : public testing::Test {
 protected:
  Sensitivity() {
    std::filesystem::copy(SourcePath("guest"), scratch_.path() / "my os",
                          std::filesystem::copy_options::recursive);
    scratch_.Write("my os/kernel/spare.c", spare_);
    scratch_.Write("my os/kernel/idle.c",
                   "extern int boardLevel;\n"
                   "void idleDeeply(void) {\n  boardLevel = 3;\n}\n");
    scratch_.Write("my os/bindings/spare.c",
                   "#define cf_yield plain_yield\n#include \"reference.c\"\n#undef cf_yield\n"
                   "void spareYield(void), spareReset(void);\n"
                   "void cf_yield(void) { spareYield(); }\n"
                   "#define RESET() spareReset()\n"
                   "#if USE_RESET\nvoid reset(void) { RESET(); }\n#endif\n");
    scratch_.Write("app/main.c", "int level; int main(void) { level = 1; }\n");
    scratch_.Write("app/board.c", "int board; void setUp(void) { board = 1; }\n");
    std::set<Path> files = {"my os/ports/preemptive_v7m.S", "app/main.c", "app/board.c"};
    for (const auto& file : std::filesystem::directory_iterator(scratch_.path() / "my os/kernel")) {
      if (file.path().extension() != ".h") files.insert(file.path());
    }
    nlohmann::json entries;
    for (const Path& file : files) {
      entries.push_back({{"directory", "."},
                         {"file", file},
                         {"arguments",
                          {kGcc, "-mthumb", "-mcpu=cortex-m3", "-O2", "-ffunction-sections",
                           "-DKERNEL_PREEMPTIVE=1", "-Imy os/kernel", "-c", file}}});
    }
    scratch_.Write("compile_commands.json", entries.dump());
  }

  Invocation Run(const Words& more) {
    Words arguments = {"kernel",
                       "--api",
                       "my os/bindings/spare.c",
                       "--compile-commands",
                       ".",
                       "--no-straight-line",
                       "--runs",
                       "300",
                       "--seed",
                       "1"};
    Append(arguments, more);
    return Ctxfuzz(scratch_, arguments);
  }

  const std::string spare_ = R"(#include "kernel.h"
unsigned yields, resets;
__attribute__((noinline)) void spareOverflow(void) {
  resets = 1;
}
void spareYield(void) {
  yields += 1;
  if (yields == 0x7fffffff)
    spareOverflow();
  taskYield();
}
void spareReset(void) {
  yields = 0;
}
)";
  Scratch scratch_;
};

TEST_F(Sensitivity, TellsWhatIsNoticedFromWhatRanAndWhatNeverDid) {
  const Invocation run = Run({"--sensitivity", "--mutate", "^(spare|idle)", "--json"});
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  const nlohmann::json result = run.Json()["sensitivity"];
  EXPECT_EQ(result["compiler"], kGcc + " -O0");
  const nlohmann::json noticed = EntryWith(result["noticed_mutants"], "text", "taskYield();");
  EXPECT_EQ(noticed["change"], "drops taskYield()");
  EXPECT_THAT(noticed["noticed_by"].dump(), HasSubstr("schedule"));
  EXPECT_EQ(result["noticed"], 1);
  EXPECT_EQ(result["mutants"], 7);
  EXPECT_EQ(result["not_run"], 4);

  const nlohmann::json counted = EntryWith(result["survivors"], "text", "yields += 1;");
  EXPECT_EQ(counted["ran"], true);
  EXPECT_GE(counted["sequences"], 300);
  EXPECT_EQ(counted["line"], 7);
  EXPECT_EQ(counted["function"], "spareYield");
  for (const char* text : {"yields = 0;", "boardLevel = 3;"}) {
    const nlohmann::json unreached = EntryWith(result["survivors"], "text", text);
    EXPECT_EQ(unreached["ran"], false) << text;
    EXPECT_EQ(unreached["linked"], false) << text;
  }
  EXPECT_EQ(Must(ReadFile(scratch_.path() / "my os/kernel/spare.c")), spare_);

  // The ids outlast an edit that moves each line and each address.
  scratch_.Write("my os/kernel/spare.c",
                 "void spareFirst(void) {}\n" + ReplaceAll(spare_, "  ", "\t"));
  scratch_.Write("equivalent.txt",
                 fmt::format("{} only a count\n{}\ngone.c:f:call:123456\n",
                             counted["id"].get<std::string>(), noticed["id"].get<std::string>()));
  const Invocation again =
      Run({"--sensitivity", "--mutate", "^(spare|idle)", "--equivalent", "equivalent.txt"});
  EXPECT_THAT(again.out, testing::ContainsRegex("all +1 of 7 .*\n +without equivalent +1 of 6"));
  EXPECT_THAT(again.out, HasSubstr("spare.c:8  yields += 1;"));
  EXPECT_THAT(again.out, HasSubstr("but it was noticed"));
  EXPECT_THAT(again.out, HasSubstr("gone.c:f:call:123456, and there is no such mutant"));
}

TEST_F(Sensitivity, NoticesMostFaultsOfEachKindInTheSchedulerWhateverTheJobs) {
  const auto measure = [&](const char* jobs) {
    return Run({"--sensitivity", "--mutate", "^(sched|wait|task)\\.c:", "--mutants", "15", "--json",
                "--jobs", jobs})
        .Json()["sensitivity"];
  };
  const nlohmann::json result = measure("1");
  EXPECT_EQ(result["mutants"], 15);
  EXPECT_EQ(result["kinds"].size(), 5);
  EXPECT_GE(result["noticed"], 8) << result;
  EXPECT_EQ(measure("2"), result);
}

TEST_F(Sensitivity, AFindingOfTheUnbrokenKernelComesFirstAndOnceMutedNoticesNothing) {
  scratch_.Write("my os/kernel/spare.c",
                 ReplaceAll(spare_, "  taskYield();",
                            "  if (++resets == 4) __builtin_trap();\n  taskYield();"));
  Words options = {"--sensitivity", "--mutate", "spareYield:(call|store)", "--json"};
  const Invocation found = Run(options);
  ASSERT_EQ(found.status, 1) << found.out << found.err;
  EXPECT_FALSE(found.Json().contains("sensitivity"));

  Append(options, {"--mute", found.Json()["findings"][0]["signature"]});
  const Invocation muted = Run(options);
  ASSERT_EQ(muted.status, 0) << muted.out << muted.err;
  const nlohmann::json result = muted.Json()["sensitivity"];
  EXPECT_EQ(EntryWith(result["noticed_mutants"], "text", "taskYield();")["ran"], true);
  EXPECT_EQ(EntryWith(result["survivors"], "text", "yields += 1;")["ran"], true);
}

TEST_F(Sensitivity, AnOrdinaryRunsCoverageHasWhatWasNeverLinkedAndWhatWouldReachIt) {
  ASSERT_EQ(Run({"--builds", "1", "--coverage", "lines.json"}).status, 0);
  const auto written = nlohmann::json::parse(Must(ReadFile(scratch_.path() / "lines.json")));
  EXPECT_EQ(written["format"], 1);
  EXPECT_EQ(EntryWith(written["files"], "path", "kernel/spare.c")["lines"]["7"], true);
  const nlohmann::json files = written["kernel_coverage"]["files"];
  EXPECT_EQ(EntryWith(files, "path", "idle.c")["lines"], 3);
  EXPECT_EQ(EntryWith(files, "path", "idle.c")["lines_run"], 0);
  EXPECT_GT(EntryWith(files, "path", "sched.c")["lines_run"], 10);
  for (const char* other : {"board.c", "main.c", "reference.c", "boot.c"})
    EXPECT_EQ(EntryWith(files, "path", other), nullptr) << other;

  const nlohmann::json functions = written["kernel_coverage"]["functions_not_run"];
  EXPECT_EQ(EntryWith(functions, "name", "spareYield"), nullptr);
  EXPECT_EQ(EntryWith(functions, "name", "spareOverflow")["operations"], Words{"yield"});
  EXPECT_EQ(EntryWith(functions, "name", "spareReset")["settings"], Words{"USE_RESET"});
  EXPECT_EQ(EntryWith(functions, "name", "idleDeeply")["reason"], "no operation calls it");
  EXPECT_EQ(EntryWith(functions, "name", "idleDeeply")["linked"], false);
}

TEST_F(Sensitivity, BadOptionsAreRefused) {
  scratch_.Write("list", "queue.c:12\n");
  const std::pair<Words, const char*> cases[] = {
      {{"--mutants", "5"}, "--mutants needs --sensitivity"},
      {{"--sensitivity", "--mutants", "0"}, "1 or more"},
      {{"--sensitivity", "--mutate", "("}, "not a regular expression"},
      {{"--sensitivity", "--mutate", "nowhere"}, "matches none"},
      {{"--sensitivity", "--equivalent", "absent"}, "absent"},
      {{"--sensitivity", "--equivalent", "list"}, "list:1:"}};
  for (const auto& [options, message] : cases) {
    const Invocation run = Run(options);
    EXPECT_EQ(run.status, 2) << message;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace ctxfuzz
