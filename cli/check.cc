#include "fuzz/compiler/check.h"

#include "cli/commands.h"

namespace ctxfuzz {
namespace {

Result<int> Check(const Arguments& arguments) {
  programs::CheckOptions options = {
      .cc = arguments.cc,
      .builds = arguments.builds,
      .versions = arguments.Has("--versions"),
      .on_qemu = arguments.Text("--engine") == "qemu",
      .instructions = arguments.Number("--instructions").value_or(programs::kDefaultInstructions),
      .jobs = arguments.jobs,
      .out = arguments.out};
  if (options.instructions == 0 || options.instructions > programs::kMaxInstructions) {
    return Fail("--instructions must be from 1 to {}", WithCommas(programs::kMaxInstructions));
  }
  for (const std::string& file : arguments.List("FILE")) options.recipe.units.push_back({file});
  for (const std::string& folder : arguments.List("-I"))
    Append(options.recipe.flags, {"-I", Absolute(folder)});
  for (const std::string& macro : arguments.List("-D"))
    options.recipe.flags.push_back("-D" + macro);
  Report report;
  for (const Target* target : arguments.targets) {
    if (arguments.Text("--engine") == "unicorn" && !target->runs_on_unicorn()) {
      return Fail("Unicorn has no {}. Use --engine qemu", target->name);
    }
    ASSIGN_OR_RETURN(const Report part, programs::CheckProgram(*target, options));
    // Two targets' tables have lines in common, which a merge would drop.
    const Words notes = std::exchange(report.notes, {});
    report.Merge(part);
    report.notes = notes;
    if (arguments.targets.size() > 1 && !part.notes.empty())
      report.notes.push_back(fmt::format("{}:", target->name));
    Append(report.notes, part.notes);
  }
  return Finish(report, arguments);
}

}  // namespace

Command CheckCommand() {
  using enum Option::Kind;
  return {
      .name = "check",
      .summary = "Build one C program with each compiler, run it, and say which is wrong",
      .examples =
          {"ctxfuzz check bug.c --target cortex-m4f --versions",
           R"(ctxfuzz check main.c queue.c --cc "arm-none-eabi-gcc -O2" --cc "clang-19 -O2")"},
      .common = kAllCommonOptions & ~kBudgetOptions,
      .options = {{"FILE", kList, "FILE.c",
                   "The program's sources. It passes by exiting with status 0"},
                  {"-I", kList, "DIR", "A folder of headers"},
                  {"-D", kList, "NAME[=VALUE]", "A macro"},
                  {"--versions", kFlag, "", "Show a table over every installed compiler and level"},
                  {"--engine", kText, "NAME", "What runs the program", {"unicorn", "qemu"}},
                  {"--instructions", kNumber, "N", "The longest run. Default: 100000000"}},
      .run = Check};
}

}  // namespace ctxfuzz
