#include "fuzz/monitor/check_trace.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "base/interrupt.h"
#include "fuzz/monitor/explain.h"
#include "oracle/monitor/refinement.h"
#include "oracle/monitor/trace.h"
#include "oracle/monitor/trace_verdict.h"
#include "oracle/monitor/vacuity.h"

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kBufferBytes = 128 << 10;
// How soon Ctrl-C is noticed while a pipe is silent.
constexpr int kPollMilliseconds = 100;

Status ReadAll(int descriptor, const std::string& name, const Monitor& monitor,
               TraceReader& reader) {
  std::string buffer(kBufferBytes, '\0');
  while (!monitor.violation() && !Interrupted()) {
    pollfd input = {descriptor, POLLIN, 0};
    if (poll(&input, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size < 0) return Fail("cannot read '{}': {}", name, std::strerror(errno));
    const Status fed =
        size == 0 ? reader.Finish() : reader.Feed({buffer.data(), static_cast<size_t>(size)});
    if (!fed.ok()) return Fail("{}:{}: {}", name, reader.lines(), fed.error().message);
    if (size == 0) break;
  }
  return Ok();
}

Wording WordingOf(const TraceReader& reader) {
  return {reader.last_name(), [](uint64_t line) { return fmt::format("line {}", line); },
          [&](uint32_t task) { return reader.TaskName(task); }};
}

std::vector<const Automaton*> AutomataOf(const Model& model) {
  std::vector<const Automaton*> automata;
  for (const Rule& rule : model.rules) automata.push_back(&rule.automaton);
  return automata;
}

Finding ExplainInTrace(const Monitor& monitor, const TraceReader& reader, const Path& trace,
                       const TraceOptions& options) {
  const Violation& violation = *monitor.violation();
  const TraceFacts& facts = reader.facts();
  Wording wording = WordingOf(reader);
  if (facts.has_tasks) {
    wording.sharers = facts.several_cpus ? "all CPUs and tasks" : "all tasks";
    wording.scope_option = facts.several_cpus ? "--per cpu and --per-task" : "--per-task";
  }
  Finding finding = Explain(monitor, wording);
  finding.numbers["line"] = violation.event.position;
  finding.target = finding.source = fmt::format("{}:{}", trace.string(), reader.lines());
  if (facts.from_linux && !options.any_state && violation.path.empty()) {
    finding.details.push_back(
        {"start", {"this is the instance's first event. For a running system, see --start any"}});
  }
  Words caveats = DescribeMissingEvents(facts);
  Append(caveats, DescribeTypos(*violation.model, reader.Names()));
  finding.caveat = Join(caveats, "; ");
  return finding;
}

}  // namespace

Result<Report> CheckTrace(std::span<const Model> models, const Path& trace,
                          const TraceOptions& options) {
  Monitor monitor(models);
  ASSIGN_OR_RETURN(EventSources mapped, ParseMappings(monitor.events(), options.mappings));
  if (options.any_state) monitor.LoseTrack();
  TraceReader reader(monitor, Lowercase(options.task_key), std::move(mapped));
  const int descriptor = trace == "-" ? dup(STDIN_FILENO) : open(trace.c_str(), O_RDONLY);
  if (descriptor < 0) return Fail("cannot read '{}': {}", trace.string(), std::strerror(errno));
  const Status read = ReadAll(descriptor, trace, monitor, reader);
  close(descriptor);
  if (!read.ok()) return read.error();

  Report report = {
      .stats = {.operations = std::reduce(reader.counts().begin(), reader.counts().end()),
                .counts = {{"lines", reader.lines()}}}};
  report.ledger = JudgeTrace(models, monitor, reader, Interrupted());
  if (monitor.violation()) {
    report.findings.push_back(ExplainInTrace(monitor, reader, trace, options));
  } else {
    report.notes = DescribeBroken(monitor, WordingOf(reader));
  }
  return report;
}

Result<Report> CheckRefinement(const Model& a, const Model& b) {
  ASSIGN_OR_RETURN(const std::optional<Words> trace,
                   FindCounterexample(AutomataOf(a), AutomataOf(b)));
  Report report = {.stats = {.operations = 1}};
  report.ledger.Check({Topic::kMonitor, a.name});
  if (trace) {
    const std::string last = Split(trace->back(), ' ')[0];
    report.findings.push_back(
        {.kind = FindingKind::kMonitor,
         .signature = MakeSignature(FindingKind::kMonitor, "refinement", a.name + "\n" + b.name),
         .title = fmt::format("{} does not refine {}", a.name, b.name),
         .explanation = {fmt::format("{} accepts this trace, and {} does not", a.name, b.name)},
         .details = {{"counterexample", *trace}},
         .extra = {{"counterexample", Join(*trace, "\n") + "\n"}, {"event", last}},
         .numbers = {{"line", trace->size()}}});
    return report;
  }
  report.notes.push_back(fmt::format("every trace of {} is one of {}", a.name, b.name));
  Words others = Monitor({&b, 1}).events();
  const Words own = Monitor({&a, 1}).events();
  std::erase_if(others, [&](const std::string& event) { return HasWord(own, event); });
  if (!others.empty()) {
    report.notes.push_back(
        fmt::format("{} does not name, and so its traces lack: {}", a.name, Join(others, ", ")));
    report.ledger.AddGap(report.notes.back());
  }
  if (others.size() == Monitor({&b, 1}).events().size()) {
    report.ledger.AddDoubt(fmt::format("{} and {} have no event in common", a.name, b.name));
  }
  return report;
}

}  // namespace ctxfuzz::monitor
