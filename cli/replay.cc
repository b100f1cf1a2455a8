#include "bench/compilers/worst.h"
#include "cli/commands.h"
#include "fuzz/compiler/generators/tasks.h"
#include "fuzz/compiler/triage/stored.h"
#include "fuzz/kernel/application/application.h"
#include "fuzz/kernel/debug/session.h"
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

Status CheckDebugOptions(const Arguments& arguments) {
  const bool pipe = arguments.Has("--stdio");
  if (!arguments.Has("--gdb")) {
    if (pipe || arguments.Has("--listen")) return Fail("--stdio and --listen need --gdb");
    return Ok();
  }
  if (arguments.Has("--trace")) return Fail("--gdb cannot go with --trace");
  if (pipe && (arguments.json || arguments.Has("--listen"))) {
    return Fail("--stdio gives standard output to GDB, so it cannot go with --json or --listen");
  }
  if (arguments.Number("--listen").value_or(0) > UINT16_MAX) {
    return Fail("--listen takes a port, up to {}", UINT16_MAX);
  }
  return Ok();
}

// For an option that only such a finding takes.
Result<StoredFinding> LoadSequenceFinding(const Arguments& arguments, std::string_view option) {
  const Error unsupported = Fail("{} is for the findings of `switch` and `kernel`", option);
  if (bench::IsWorstRecord(arguments.Text("PATH"))) return unsupported;
  ASSIGN_OR_RETURN(const StoredFinding stored, LoadFinding(arguments.Text("PATH")));
  if (stored.command != "switch" && stored.command != "kernel") return unsupported;
  return stored;
}

int FinishReplay(Report report, const StoredFinding& stored, const Arguments& arguments) {
  for (Finding& finding : report.findings) finding.path = stored.finding.path;
  if (report.verdict() == Verdict::kClean) report.notes.push_back("gone: " + stored.finding.title);
  return Finish(std::move(report), arguments);
}

Result<int> ConfirmOnQemu(const Arguments& arguments, const ReplayOptions& options) {
  if (arguments.Has("--gdb") || options.trace)
    return Fail("--application cannot go with --gdb or --trace");
  const Path folder = arguments.Text("--application");
  if (folder.empty()) return Fail("--application takes the folder to write to");
  ASSIGN_OR_RETURN(const StoredFinding stored, LoadSequenceFinding(arguments, "--application"));
  ASSIGN_OR_RETURN(const Report report, ReplayAsApplication(stored, options, folder));
  return FinishReplay(report, stored, arguments);
}

// Once GDB has left, only the exit status and --json say more.
Result<int> Debug(const Arguments& arguments, const ReplayOptions& options) {
  ASSIGN_OR_RETURN(const StoredFinding stored, LoadSequenceFinding(arguments, "--gdb"));
  const DebugOptions debug = {arguments.Has("--stdio"),
                              static_cast<uint16_t>(arguments.Number("--listen").value_or(0))};
  ASSIGN_OR_RETURN(Report report, DebugSequence(stored, options, debug));
  if (report.findings.empty())
    fmt::print(stderr, "No build fails, so there is nothing to debug.\n");
  if (arguments.json || (report.findings.empty() && !debug.pipe)) return Finish(report, arguments);
  CloseReport(report, arguments);
  return static_cast<int>(report.verdict());
}

Result<int> Replay(const Arguments& arguments) {
  RETURN_IF_ERROR(CheckDebugOptions(arguments));
  const ReplayOptions options = {
      .cc = arguments.cc, .trace = arguments.Has("--trace"), .stored = arguments.Has("--stored")};
  if (arguments.Has("--application")) return ConfirmOnQemu(arguments, options);
  if (arguments.Has("--gdb")) return Debug(arguments, options);
  if (bench::IsWorstRecord(arguments.Text("PATH"))) {
    ASSIGN_OR_RETURN(const Report report, bench::ReplayWorst(arguments.Text("PATH"), options));
    return Finish(report, arguments);
  }
  ASSIGN_OR_RETURN(const StoredFinding stored, LoadFinding(arguments.Text("PATH")));
  const auto replayer = kReplayers.find(stored.command);
  if (replayer == kReplayers.end()) {
    return Fail("this ctxfuzz cannot replay a finding of the command '{}'", stored.command);
  }
  ASSIGN_OR_RETURN(const Report report, replayer->second(stored, options));
  return FinishReplay(report, stored, arguments);
}

}  // namespace

Command ReplayCommand() {
  using enum Option::Kind;
  return {
      .name = "replay",
      .summary = "Run a finding again: exit status 1 while it is there, 0 once it is gone",
      .examples = {"ctxfuzz replay out/findings/register-r9-3fa1c2 --trace",
                   "ctxfuzz replay out/findings/register-r9-3fa1c2 --gdb",
                   "ctxfuzz replay out/findings/register-r9-3fa1c2 --cc \"clang-19 -Os\""},
      .common = kCompilerOption | kJsonOption,
      .options = {{"PATH", kText, "DIR",
                   "The folder of a finding, or of a record of bench --worst"},
                  {"--trace", kFlag, "", "Show the instructions that lead to the divergence"},
                  {"--gdb", kFlag, "", "Stop at the first step, and serve GDB on 127.0.0.1"},
                  {"--listen", kNumber, "PORT", "With --gdb: the port. Default: any that is free"},
                  {"--stdio", kFlag, "", "With --gdb: serve on a pipe, for `target remote |`"},
                  {"--application", kText, "DIR",
                   "Write it as a stand-alone application, and run that on QEMU"},
                  {"--stored", kFlag, "", "Use the stored sources, even if the originals changed"}},
      .run = Replay};
}

}  // namespace ctxfuzz
