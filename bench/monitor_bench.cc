// The cost of a monitor's step by the number of states, and the speed of reading a trace.
#include <benchmark/benchmark.h>

#include "base/random.h"
#include "oracle/monitor/trace.h"

namespace ctxfuzz::monitor {
namespace {

// One event leads to the next state, and the other to one at random.
Model RandomModel(uint32_t states, bool per_task) {
  Random random(1);
  Automaton automaton = {.states = std::vector<State>(states),
                         .events = {"switch_in", "switch_out"},
                         .per_task = per_task};
  for (uint32_t state = 0; state < states; ++state) {
    automaton.transitions.push_back({state, 0, (state + 1) % states});
    automaton.transitions.push_back({state, 1, random.Below(states)});
  }
  CHECK(automaton.Tabulate().ok());
  return {.rules = {{automaton}}};
}

void OneStep(benchmark::State& state) {
  const Model model = RandomModel(state.range(0), false);
  Monitor monitor({&model, 1});
  Random random(2);
  for (auto _ : state) benchmark::DoNotOptimize(monitor.Take({.id = random.Word() & 1}));
}
BENCHMARK(OneStep)->Arg(2)->Arg(10'000);

void ReadTrace(benchmark::State& state) {
  const Model model = RandomModel(4, true);
  Random random(3);
  std::string trace;
  for (int time = 1'000'000; time < 1'030'000; ++time) {
    trace += fmt::format("{} task={} time={}\n", random.Pick(model.rules[0].automaton.events),
                         random.Below(32), time);
  }
  Monitor monitor({&model, 1});
  TraceReader reader(monitor, "task");
  for (auto _ : state) CHECK(reader.Feed(trace).ok());
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(trace.size()));
}
BENCHMARK(ReadTrace);

}  // namespace
}  // namespace ctxfuzz::monitor
