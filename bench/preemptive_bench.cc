// PendSV switches on a Cortex-M4F: one image under the runner with all checks, and on QEMU with
// none.
#include <benchmark/benchmark.h>

#include "base/resources.h"
#include "bench/support.h"
#include "emu/qemu/qemu.h"
#include "emu/unicorn/open.h"
#include "fuzz/kernel/search/search.h"

namespace ctxfuzz {
namespace {

// Enough to make QEMU's start, some 30 ms, a small part of its time.
constexpr int kSwitches = 400'000;

void CheckedAgainstQemu(benchmark::State& state) {
  KernelUnderTest kernel = ReferenceKernel(true);
  kernel.own.link_flags = {"-Wl,--wrap=cf_boot"};
  const KernelBuild build = BuildWithGcc(
      kernel, "cortex-m4f",
      {fmt::format("#define SWITCHES {}\n{}", kSwitches, *FindResource("guest/bench/standalone.c")),
       {"__wrap_cf_boot"}});
  const Sequence yields = {
      {{{Opcode::kCreate, {{{1}, Level(1)}}}}, {{Opcode::kYield}}, Loop(1, 4000)}};
  Coverage coverage;
  const auto runner = OrDie(build.Open({.coverage = &coverage}));
  double checked_seconds = 0;
  double qemu_seconds = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const uint64_t goal = runner->counts().switches + kSwitches;
    checked_seconds += CpuTimeOf([&] {
      while (runner->counts().switches < goal) {
        CHECK(!runner->Run(yields));
        coverage.KeepAll();
      }
    });
    qemu_seconds += CpuTimeOf([&] {
      CHECK(OrDie(RunOnQemu(*build.target, build.artifact.path, Seconds(300))).status == 0);
    });
  }
  const double checked = static_cast<double>(runner->counts().switches) / checked_seconds;
  const double qemu = kSwitches * static_cast<double>(state.iterations()) / qemu_seconds;
  const SearchResult fuzzed = OrDie(Search(kernel, {build}, {.runs = 60'000, .seed = 1}, nullptr));
  const double fuzzing = static_cast<double>(fuzzed.counts.switches) / fuzzed.cpu_seconds;
  state.counters["checked_switches"] = checked;
  state.counters["qemu_switches"] = qemu;
  state.counters["checked/qemu"] = checked / qemu;
  state.counters["fuzzing_switches"] = fuzzing;
  state.counters["fuzzing/qemu"] = fuzzing / qemu;
  const double operations = static_cast<double>(fuzzed.counts.operations) / fuzzed.cpu_seconds;
  state.counters["fuzzing_ops"] = operations;
  state.counters["fuzzing_ops/qemu"] = operations / qemu;
  state.counters["interrupts/op"] =
      static_cast<double>(fuzzed.counts.interrupts) / static_cast<double>(fuzzed.counts.operations);
  state.SetLabel("Unicorn " + UnicornVersion());
}

BENCHMARK(CheckedAgainstQemu)->Iterations(1);

}  // namespace
}  // namespace ctxfuzz
