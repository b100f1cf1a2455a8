#include "fuzz/compiler/reduce/reduce.h"

#include "cli/commands.h"

namespace ctxfuzz {
namespace {

constexpr Seconds kDefaultReductionTime{13 * 60};

Result<int> Reduce(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const StoredFinding stored, LoadFinding(arguments.Text("PATH")));
  if (stored.command != "programs" && stored.command != "check") {
    fmt::print(stderr,
               "A finding of `{}` is as small as it gets when it is stored. Replaying it.\n",
               Printable(stored.command));
    return ReplayCommand().run(arguments);
  }
  const programs::ReduceOptions options = {
      .replay = {.cc = arguments.cc, .stored = arguments.Has("--stored")},
      .time_limit = arguments.time.value_or(kDefaultReductionTime),
      .jobs = arguments.jobs};
  ASSIGN_OR_RETURN(const Report report, [&] {
    Progress progress;
    return programs::ReduceProgram(stored, options, progress);
  }());
  return Finish(report, arguments);
}

}  // namespace

Command ReduceCommand() {
  using enum Option::Kind;
  return {
      .name = "reduce",
      .summary = "Make a compiler bug small, and name its flags, versions and pass",
      .examples = {"ctxfuzz reduce out/findings/wrong-code-csmith-3fa1c2",
                   "ctxfuzz reduce out/findings/wrong-code-csmith-3fa1c2 --time 1h"},
      .common = kCompilerOption | kJobsOption | kJsonOption,
      .options = {{"PATH", kText, "DIR", "The folder of the finding"},
                  {"--time", kText, "TIME", "When to settle for the smallest so far. Default: 13m"},
                  {"--stored", kFlag, "", "Use the stored sources, even if the originals changed"}},
      .run = Reduce};
}

}  // namespace ctxfuzz
