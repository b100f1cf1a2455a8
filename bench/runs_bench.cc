// Runs of mutated sequences, without the search, and with a check off (0) and on (1).
#include <benchmark/benchmark.h>

#include "bench/support.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/search/search.h"
#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {
namespace {

constexpr int kMutatedSequences = 300;

void RunMutatedSequences(const KernelUnderTest& kernel, benchmark::State& state) {
  const KernelBuild build =
      *BuildKernel(kernel, **FindTarget("cortex-m4f"), *ParseConfig("arm-none-eabi-gcc -O2"));
  const Mutator mutator = *TuneMutator(build);
  Random random(1);
  std::vector<Sequence> sequences = SmokeSequences(true);
  while (sequences.size() < kMutatedSequences) {
    Sequence sequence = random.Pick(sequences);
    mutator.Mutate(sequence, random);
    sequences.push_back(std::move(sequence));
  }
  Coverage coverage;
  const std::unique_ptr<Runner> runner = *build.Open({.coverage = &coverage});
  for (auto _ : state) {
    for (const Sequence& sequence : sequences) {
      CHECK(!runner->Run(sequence));
      coverage.KeepAll();
    }
  }
  state.SetItemsProcessed(static_cast<int64_t>(runner->counts().operations));
}

void MonitoredRun(benchmark::State& state) {
  KernelUnderTest kernel = ReferenceKernel(true);
  if (state.range(0) != 0) {
    kernel.traits.monitors = *monitor::MakeSetup(*monitor::ReadModelFiles({"all"}, true), {}, {});
  }
  RunMutatedSequences(kernel, state);
}
BENCHMARK(MonitoredRun)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

void RunUnderMpu(benchmark::State& state) {
  KernelUnderTest kernel =
      ReferenceKernel(true, state.range(0) != 0 ? Hardware::kMpu : Hardware::kPlain);
  kernel.traits.core_only = true;
  RunMutatedSequences(kernel, state);
}
BENCHMARK(RunUnderMpu)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

// The whole search, on the reference kernel and on the SMP kernel.
void CoresAgainstOne(benchmark::State& state) {
  const auto rate = [](const KernelUnderTest& kernel) {
    const SearchResult result = OrDie(
        Search(kernel, {BuildWithGcc(kernel, "cortex-m33")}, {.runs = 90'000, .seed = 1}, nullptr));
    CHECK(!result.hit);
    return static_cast<double>(result.counts.operations) / result.cpu_seconds;
  };
  for ([[maybe_unused]] auto iteration : state) {
    const double one = state.counters["1_core"] = rate(ReferenceKernel(true));
    for (const int cores : {2, 4})
      state.counters[fmt::format("{}_cores/1", cores)] = rate(SmpKernel({cores})) / one;
  }
}
BENCHMARK(CoresAgainstOne)->Iterations(1);

}  // namespace
}  // namespace ctxfuzz
