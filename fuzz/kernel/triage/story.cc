#include "fuzz/kernel/triage/story.h"

#include <map>
#include <set>

#include "fuzz/kernel/triage/api_calls.h"
#include "oracle/kernel/kernel_oracle.h"
#include "oracle/scheduler/summarize.h"

namespace ctxfuzz {
namespace {

// Empty for an event that calls nothing in the binding.
std::string_view BindingFunctionOf(const TimelineEvent& event) {
  const Operation& operation = OperationOf(event.call.code);
  if (operation.workload || operation.code == Opcode::kTick) return "";
  if (event.kind == TimelineEvent::Kind::kInterrupt) return operation.from_handler;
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
  std::set<int> semaphores;
  for (const TimelineEvent& event : timeline) {
    if (OperationOf(event.call.code).Has(Parameter::kSemaphore))
      semaphores.insert(event.call.object);
  }
  for (const int semaphore : semaphores) {
    lines.push_back(fmt::format("semaphore {} has the count {}", semaphore,
                                SummarizeCount(scheduler.states(), semaphore)));
  }
  return lines;
}

}  // namespace

void NameApiCalls(const Target& target, const Image& image, std::vector<TimelineEvent>& timeline) {
  std::map<std::string_view, std::string> names;
  for (TimelineEvent& event : timeline) {
    const std::string_view function = BindingFunctionOf(event);
    if (function.empty()) continue;
    if (!names.contains(function))
      names[function] = Join(ApiCallsOf(target, image, function), ", ");
    // An interrupt's text goes on to say where it landed.
    event.text.insert(std::min(event.text.find(", at "), event.text.size()),
                      fmt::format(" ({})", names[function]));
  }
}

void AddStory(const Runner& runner, const std::vector<TimelineEvent>& timeline,
              const Failure& failure, Finding& finding) {
  const Scheduler& scheduler = runner.oracle().scheduler();
  const TaskId running = runner.oracle().running(Core{0});
  finding.tasks =
      SummarizeTasks(scheduler.states(), scheduler.calls(), running == kNoTask ? 0 : Bit(running),
                     [&](Urgency urgency) { return runner.guest().Priority(urgency); });
  for (TaskSummary& task : finding.tasks) {
    if (task.task == Index(failure.should_run)) task.note = "should run";
    if (task.task == Index(running)) task.note = "runs";
  }
  finding.details.push_back({"state", StateLines(runner, timeline)});
  finding.details.push_back({"tasks", TaskLines(finding.tasks)});
}

}  // namespace ctxfuzz
