#include "fuzz/kernel/triage/story.h"

#include <map>

#include "fuzz/kernel/triage/api_calls.h"
#include "oracle/kernel/kernel_oracle.h"
#include "oracle/scheduler/summarize.h"

namespace ctxfuzz {
namespace {

// Empty for an event that calls nothing in the binding.
std::string_view BindingFunctionOf(const TimelineEvent& event) {
  const Operation& operation = OperationOf(event.call.code);
  if (operation.workload || operation.code == Opcode::kTick) return "";
  if (event.kind == TimelineEvent::Kind::kInterrupt)
    return event.by_kernel ? operation.from_task : operation.from_handler;
  if (event.kind != TimelineEvent::Kind::kCall) return "";
  // The harness's cf_create_task only adds an argument.
  return operation.code == Opcode::kCreate ? "cf_create" : operation.from_task;
}

Words TaskLines(const std::vector<TaskSummary>& tasks) {
  size_t state_width = 0;
  size_t priority_width = 0;
  for (const TaskSummary& task : tasks) {
    state_width = std::max(state_width, task.state.size());
    priority_width = std::max(priority_width, task.Priorities().size());
  }
  Words lines;
  for (const TaskSummary& task : tasks) {
    std::string line = fmt::format("task {:<2} {:<{}}", task.task, task.state, state_width);
    if (!task.priority.empty())
      line += fmt::format("  priority {:<{}}", task.Priorities(), priority_width);
    if (!task.waits_for.empty()) line += "  waits for " + task.waits_for;
    if (!task.holds.empty()) line += "  holds " + task.holds;
    if (!task.note.empty()) line += "  <- " + task.note;
    lines.emplace_back(Trim(line));
  }
  return lines;
}

Words StateLines(const Runner& runner, const std::vector<TimelineEvent>& timeline) {
  const Scheduler& scheduler = runner.oracle().scheduler();
  Words lines = {
      fmt::format("as it should be in step {}, by the policy '{}'. A {} priority is more urgent",
                  timeline.empty() ? 0 : timeline.back().step, scheduler.policy().name,
                  runner.guest().priority_direction() < 0 ? "lower" : "higher")};
  if (scheduler.states().size() > 1) {
    lines.push_back(
        fmt::format("{} states are possible here, and none of them allows what happened",
                    scheduler.states().size()));
  }
  std::map<int, Call> objects;
  for (const TimelineEvent& event : timeline) {
    const ObjectKind kind = OperationOf(event.call.code).object;
    if (kind != ObjectKind::kNone && kind != ObjectKind::kMutex)
      objects[ObjectOf(event.call)] = event.call;
  }
  for (const auto& [object, call] : objects)
    lines.push_back(SummarizeObject(scheduler.states(), call));
  return lines;
}

}  // namespace

void NameApiCalls(const Target& target, const Image& image,
                  std::span<const TracedInstruction> trace, std::vector<TimelineEvent>& timeline) {
  std::map<int32_t, std::set<uint32_t>> ran;
  for (size_t i = 1; i < trace.size(); ++i) {
    const Symbol* const function = image.FunctionAt(trace[i].pc);
    if (function != nullptr && function->address == trace[i].pc &&
        trace[i].depth == trace[i - 1].depth)
      ran[trace[i - 1].event].insert(trace[i - 1].pc);
  }
  std::map<std::pair<std::string_view, std::set<uint32_t>>, std::string> names;
  for (int32_t place = 0; TimelineEvent & event : timeline) {
    const std::string_view function = BindingFunctionOf(event);
    const std::set<uint32_t>& own = ran[place++];
    if (function.empty()) continue;
    std::string& name = names[{function, own}];
    if (name.empty()) name = Join(ApiCallsOf(target, image, function, own), ", ");
    // An interrupt's text goes on to say where it landed.
    event.text.insert(std::min(event.text.find(", at "), event.text.size()), " (" + name + ")");
  }
}

void AddStory(const Runner& runner, const std::vector<TimelineEvent>& timeline,
              const Failure& failure, Finding& finding) {
  const Scheduler& scheduler = runner.oracle().scheduler();
  const int cores = runner.guest().cores();
  TaskSet running = 0;
  std::map<int, std::string> notes;
  for (int i = 0; i < cores; ++i) {
    const TaskId task = runner.oracle().running(static_cast<Core>(i));
    if (task == kNoTask) continue;
    running |= Bit(task);
    notes[Index(task)] = cores == 1 ? "runs" : fmt::format("runs on core {}", i);
  }
  notes.try_emplace(Index(failure.should_run), "should run");
  finding.tasks = SummarizeTasks(
      scheduler.states(), scheduler.calls(), running,
      [&](Urgency urgency) { return runner.guest().Priority(urgency); }, cores);
  for (TaskSummary& task : finding.tasks) task.note = notes[task.task];
  finding.details.push_back({"state", StateLines(runner, timeline)});
  finding.details.push_back({"tasks", TaskLines(finding.tasks)});
}

}  // namespace ctxfuzz
