// Verdicts on Csmith programs for each CPU-second: ctxfuzz, and scripts/shell-loop on the same
// programs and configurations.
#include <benchmark/benchmark.h>

#include "base/random.h"
#include "bench/support.h"
#include "fuzz/compiler/generators/csmith.h"

namespace ctxfuzz {
namespace {

constexpr uint64_t kPrograms = 64;

void CsmithAgainstShellLoop(benchmark::State& state) {
  const Words labels = {"arm-none-eabi-gcc -O0", "arm-none-eabi-gcc -O2", "arm-none-eabi-gcc -Os",
                        "clang-14 -O2",          "clang-19 -O2",          "clang-19 -Os"};
  const TempDir folder = OrDie(TempDir::Create());
  const programs::FuzzOptions options = {.targets = {OrDie(FindTarget("cortex-m3"))},
                                         .configs = OrDie(ParseConfigs(labels)),
                                         .runs = kPrograms,
                                         .seed = 1,
                                         .out = folder.path()};
  // Drawn as FuzzWithCsmith draws them. Each program starts with its command, in a comment.
  std::string commands;
  for (uint64_t index = 0; index < kPrograms; ++index) {
    Random random(options.seed, index);
    const Target& target = *random.Pick(options.targets);
    const auto program = OrDie(programs::GenerateCsmithProgram(target, random.Next()));
    const std::string text = OrDie(ReadFile(program.value().recipe.units[0].source));
    commands += text.substr(3, text.find(" */") - 3) + "\n";
  }
  CHECK(WriteFile(folder.path() / "commands", commands).ok());
  Words loop = {CTXFUZZ_SOURCE_DIR "/scripts/shell-loop", folder.path() / "commands"};
  Append(loop, labels);

  for ([[maybe_unused]] auto iteration : state) {
    Progress progress;
    programs::ProgramCounts counts("csmith");
    Report report;
    const double our_seconds =
        CpuTimeOf([&] { report = OrDie(FuzzWithCsmith(options, counts, progress)); });
    const ProcessResult shell = OrDie(RunProcess(loop, {.time_limit = Seconds(3600)}));
    const Words verdicts = SplitLines(shell.out);
    CHECK(shell.succeeded() && !HasWord(verdicts, "differ") && report.findings.empty());
    const auto ours = static_cast<double>(report.stats.programs);
    const auto theirs = static_cast<double>(std::ranges::count(verdicts, "agree"));
    state.counters["verdicts"] = ours;
    state.counters["loop_verdicts"] = theirs;
    state.counters["cpu_seconds"] = our_seconds;
    state.counters["loop_cpu_seconds"] = shell.cpu_seconds;
    state.counters["ctxfuzz/loop"] = ours / our_seconds / (theirs / shell.cpu_seconds);
  }
}

BENCHMARK(CsmithAgainstShellLoop)->Iterations(1);

}  // namespace
}  // namespace ctxfuzz
