#include "bench/compilers/worst.h"
#include "cli/commands.h"
#include "fuzz/compiler/generators/tasks.h"
#include "fuzz/compiler/triage/stored.h"
#include "fuzz/kernel/triage/stored.h"
#include "reports/store.h"

namespace ctxfuzz {
namespace {

// Returns the findings that are still there, and the work that was checked.
using Replayer = Result<Report> (*)(const StoredFinding&, const ReplayOptions&);

// By the "command" of finding.json.
const std::map<std::string, Replayer> kReplayers = {
    {"switch", ReplaySequence},         {"kernel", ReplaySequence},
    {"check", programs::ReplayProgram}, {"programs", programs::ReplayProgram},
    {"tasks", programs::ReplayTask},
};

Result<int> Replay(const Arguments& arguments) {
  const ReplayOptions options = {
      .cc = arguments.cc, .trace = arguments.Has("--trace"), .stored = arguments.Has("--stored")};
  if (bench::IsWorstRecord(arguments.Text("PATH"))) {
    ASSIGN_OR_RETURN(const Report report, bench::ReplayWorst(arguments.Text("PATH"), options));
    return Finish(report, arguments);
  }
  ASSIGN_OR_RETURN(const StoredFinding stored, LoadFinding(arguments.Text("PATH")));
  const auto replayer = kReplayers.find(stored.command);
  if (replayer == kReplayers.end()) {
    return Fail("this ctxfuzz cannot replay a finding of the command '{}'", stored.command);
  }
  ASSIGN_OR_RETURN(Report report, replayer->second(stored, options));
  for (Finding& finding : report.findings) finding.path = stored.finding.path;
  if (report.verdict() == Verdict::kClean) report.notes.push_back("gone: " + stored.finding.title);
  return Finish(report, arguments);
}

}  // namespace

Command ReplayCommand() {
  using enum Option::Kind;
  return {
      .name = "replay",
      .summary = "Run a finding again: exit status 1 while it is there, 0 once it is gone",
      .examples = {"ctxfuzz replay out/findings/register-r9-3fa1c2 --trace",
                   "ctxfuzz replay out/findings/register-r9-3fa1c2 --cc \"clang-19 -Os\""},
      .common = kCompilerOption | kJsonOption,
      .options = {{"PATH", kText, "DIR",
                   "The folder of a finding, or of a record of bench --worst"},
                  {"--trace", kFlag, "", "Show the instructions that lead to the divergence"},
                  {"--stored", kFlag, "", "Use the stored sources, even if the originals changed"}},
      .run = Replay};
}

}  // namespace ctxfuzz
