#include "oracle/monitor/trace_verdict.h"

#include <algorithm>
#include <map>

#include "oracle/monitor/vacuity.h"

namespace ctxfuzz::monitor {
namespace {

// "3 lines, from line 12"
std::string DescribeLines(const LineTally& tally) {
  if (tally.count == 1) return fmt::format("line {}", tally.first);
  return fmt::format("{}, from line {}", Plural(tally.count, "line"), tally.first);
}

void RecordReading(std::span<const Model> models, const Monitor& monitor, const TraceReader& reader,
                   Ledger& ledger) {
  std::map<std::string, uint64_t> counts;
  for (size_t id = 0; id < monitor.events().size(); ++id) {
    counts[monitor.events()[id]] = reader.counts()[id];
  }
  for (const Model& model : models) {
    const Item item = {Topic::kMonitor, model.name};
    // There are several models only with `all`, which asks for just those that apply.
    if (models.size() == 1) ledger.Require(item);
    const Monitor own({&model, 1});
    for (const std::string& event : own.events()) ledger.Check(item, counts[event]);
  }
  const TraceFacts& facts = reader.facts();
  if (monitor.unjudged_steps() != 0) {
    ledger.AddGap(fmt::format("not judged, since the state was not yet known: {}",
                              Plural(monitor.unjudged_steps(), "event")));
  }
  if (!monitor.UsesTime()) return;
  if (facts.out_of_order.count != 0) {
    ledger.AddGap(fmt::format("time goes back, and was taken to stand still: {}",
                              DescribeLines(facts.out_of_order)));
  }
  if (facts.unitless_time)
    ledger.AddGap("the trace's clock has no unit, so bounds are in its counts");
}

}  // namespace

Words DescribeMissingEvents(const TraceFacts& facts) {
  Words reasons;
  if (facts.losses.count != 0) {
    reasons.push_back(fmt::format("the tracer lost events ({}). Record with a larger buffer",
                                  DescribeLines(facts.losses)));
  }
  if (facts.unreadable.count != 0) {
    reasons.push_back(
        fmt::format("not in the format of ftrace, perf script or trace-cmd report: {}",
                    DescribeLines(facts.unreadable)));
  }
  return reasons;
}

Ledger JudgeTrace(std::span<const Model> models, const Monitor& monitor, const TraceReader& reader,
                  bool interrupted) {
  Ledger ledger;
  RecordReading(models, monitor, reader, ledger);
  for (const std::string& reason : DescribeMissingEvents(reader.facts())) {
    monitor.violation() ? ledger.AddGap(reason) : ledger.AddDoubt(reason);
  }
  if (monitor.violation()) return ledger;
  RecordVacuity(models, monitor.marks(), ledger, reader.Names());
  const auto tested = [](const auto& monitored) { return monitored.second.skipped.empty(); };
  if (models.size() > 1 && std::ranges::none_of(ledger.EntriesOf(Topic::kMonitor), tested)) {
    ledger.AddDoubt("the trace tests none of the models");
  }
  if (interrupted) ledger.AddDoubt("interrupted before the end of the trace");
  if (!monitor.broken().empty()) {
    ledger.AddDoubt("no component is to blame, but an assumption does not hold");
  }
  if (monitor.UsesTime() && !reader.facts().has_time) {
    ledger.AddDoubt("the model has a clock, and no line of the trace has time=");
  }
  return ledger;
}

}  // namespace ctxfuzz::monitor
