#include "fuzz/kernel/application/course.h"

#include <cstring>
#include <set>

#include "fuzz/kernel/triage/straight_line.h"
#include "guest/harness/mailbox.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {
namespace {

// More would not be an application that anybody reads.
constexpr size_t kMostCheckpoints = 5000;

// As the application's statement gives it.
std::optional<uint32_t> VisibleResult(const Call& call, uint32_t returned) {
  const Operation& operation = OperationOf(call.code);
  if (operation.workload || operation.returns == Returns::kNothing) return std::nullopt;
  return operation.returns == Returns::kStatus ? returned != 0 : returned;
}

// Asks a copy of the oracle about each thing that could have happened instead.
std::vector<RestOutcome> AllowedOutcomes(const Scheduler& scheduler, TaskSet tasks) {
  std::vector<RestOutcome> allowed;
  if (!Scheduler(scheduler).Idle()) allowed.push_back({kNoTask});
  for (; tasks != 0; tasks &= tasks - 1) {
    const TaskId task = First(tasks);
    const auto allows = [&](CallResult result) {
      return !Scheduler(scheduler).Return(task, result);
    };
    if (!allows(CallResult::kAny)) continue;
    const Opcode code = scheduler.calls()[Index(task)].code;
    if (allows(CallResult::kTooLarge)) {
      allowed.push_back({task});
      continue;
    }
    std::set<CallResult> asked;
    for (uint32_t value = 0; value < static_cast<uint32_t>(CallResult::kTooLarge); ++value) {
      const CallResult result = ResultOf(code, value);
      if (asked.insert(result).second && allows(result)) allowed.push_back({task, value});
    }
  }
  return allowed;
}

// A checkpoint with the timeline's events that follow it.
struct Stretch {
  Checkpoint checkpoint;
  uint64_t time;
  std::vector<TimelineEvent> events{};
  std::vector<std::pair<Call, uint32_t>> handler_results{};
};

class RestObserver final : public RunObserver {
 public:
  void OnOpen(Machine& machine, const StackLayout&) override { machine_ = &machine; }

  void OnEvent(const TimelineEvent& event) override {
    using enum TimelineEvent::Kind;
    const Operation& operation = OperationOf(event.call.code);
    if (stretches.empty() || event.kind == kReturn || event.kind == kIdle || operation.workload)
      return;
    stretches.back().events.push_back(event);
    if (operation.Has(Parameter::kNewTask)) tasks_ |= Bit(event.call.task);
  }

  void OnHandlerReturn(const Call& call, uint32_t returned) override {
    if (!stretches.empty()) stretches.back().handler_results.emplace_back(call, returned);
  }

  void OnRest(const Scheduler& scheduler, const RestEntry& rest) override {
    // Nothing has been asked of the kernel, as after a workload, and nothing has changed.
    if (!stretches.empty() && stretches.back().events.empty() &&
        stretches.back().checkpoint.seen.task == rest.task) {
      stretches.back().time = machine_->now();
      return;
    }
    Checkpoint checkpoint = {{rest.task}, rest.starts};
    if (rest.call) checkpoint.seen.result = VisibleResult(*rest.call, rest.returned);
    if (stretches.size() < kMostCheckpoints)
      checkpoint.allowed = AllowedOutcomes(scheduler, tasks_);
    stretches.push_back({std::move(checkpoint), machine_->now()});
  }

  std::vector<Stretch> stretches;

 private:
  Machine* machine_ = nullptr;
  TaskSet tasks_ = Bit(TaskId{0});
};

CourseCall CallOf(const TimelineEvent& event, const Guest& guest) {
  CourseCall call = {event.call, event.text, std::vector<uint32_t>(kMaxParameters),
                     event.arguments.back()};
  const bool from_handler = event.kind == TimelineEvent::Kind::kInterrupt && !event.by_kernel;
  call.arguments.resize(guest.PassArguments(event.call, from_handler, call.arguments.data()));
  return call;
}

Line LineOf(const TimelineEvent& event, const Sequence& sequence) {
  if (event.call.code == Opcode::kTick) return Line::kTick;
  if (!event.place) return Line::kLow;
  return sequence.steps[event.place->step].interrupts[event.place->interrupt].line;
}

Status AddStretch(Stretch stretch, const Guest& guest, const Sequence& sequence, Course& course) {
  Checkpoint& checkpoint = stretch.checkpoint;
  std::optional<uint64_t> at_rest;
  std::optional<uint64_t> timed;
  for (const TimelineEvent& event : stretch.events) {
    if (event.kind == TimelineEvent::Kind::kCall) {
      checkpoint.call = CallOf(event, guest);
      continue;
    }
    CourseCall& interrupt = (event.by_kernel ? checkpoint.by_kernel : checkpoint.interrupts)
                                .emplace_back(CallOf(event, guest));
    interrupt.line = LineOf(event, sequence);
    const auto answer =
        std::ranges::find(stretch.handler_results, event.call, &std::pair<Call, uint32_t>::first);
    if (answer != stretch.handler_results.end()) {
      interrupt.result = VisibleResult(event.call, answer->second);
      stretch.handler_results.erase(answer);
    }
    if (event.by_kernel) continue;
    // Where it lands in a workload makes no difference to the kernel.
    if (!checkpoint.call && !at_rest) at_rest = event.raised;
    interrupt.timed = at_rest != event.raised;
    if (!interrupt.timed || timed == event.raised) continue;
    if (course.delay) {
      return Fail(
          "two or more of its interrupts land while the kernel is at work, and an application can "
          "sweep the delay of only one");
    }
    timed = event.raised;
    course.delay = std::max(event.raised, stretch.time) - stretch.time;
  }
  course.checkpoints.push_back(std::move(checkpoint));
  return Ok();
}

Status AddClock(const Clock& clock, const Guest& guest, Course& course) {
  if (!guest.tick_counter) return Ok();
  if (!guest.tick_counter->global) {
    return Fail(
        "it starts just before the tick count wraps, and an application cannot set {}, "
        "which is static",
        guest.binding.tick_counter);
  }
  course.clock = {*guest.tick_counter, clock.CountIn(guest.tick_counter->size)};
  return Ok();
}

}  // namespace

Result<Course> RecordCourse(const Replayed& replayed) {
  const auto& [sequence, failure] = replayed.run;
  if (!replayed.build.traits.preemptive || !replayed.build.target->thumb_only())
    return Fail("an application is written only for a preemptive kernel on a Cortex-M");
  if (replayed.kernel.image)
    return Fail("an application is built from the kernel's sources, and this is of an --image");
  ASSIGN_OR_RETURN(const Guest own, FindGuest(*replayed.build.image, true));
  if (own.cores() > 1) return Fail("an application is written only for a kernel on one core");
  if (own.binding.isolates_tasks != 0)
    return Fail("an application's tasks share its checks, which unprivileged tasks cannot");
  if (failure.kind != FindingKind::kSchedule && failure.kind != FindingKind::kFault &&
      failure.kind != FindingKind::kHang) {
    return Fail(
        "an application sees results, the order of tasks and faults, which is not enough "
        "for a finding of the kind `{}`",
        KindName(failure.kind));
  }
  std::optional<StraightLine> compiled;
  if (replayed.straight_line) {
    ASSIGN_OR_RETURN(compiled, CompileStraightLine(replayed.kernel, replayed.build, {sequence}));
  }
  std::vector<TimelineEvent> timeline;
  RestObserver observer;
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   (compiled ? compiled->build : replayed.build)
                       .Open({.timeline = &timeline, .observer = &observer}));
  Course course = {.failure = failure, .first_after_boot = observer.stretches.size() - 1};
  const std::optional<Failure> again =
      compiled ? runner->RunScripts(sequence, compiled->scripts[0]) : runner->Run(sequence);
  if (!again || again->kind != failure.kind) return Fail("it does not fail when it is stepped");
  if (observer.stretches.empty()) return Fail("it fails before the first task has started");
  if (observer.stretches.size() > kMostCheckpoints)
    return Fail("it would need more than {} checks", kMostCheckpoints);

  const Guest& guest = runner->guest();
  for (Stretch& stretch : observer.stretches)
    RETURN_IF_ERROR(AddStretch(std::move(stretch), guest, sequence, course));
  if (sequence.clock) RETURN_IF_ERROR(AddClock(*sequence.clock, guest, course));
  cf_first_task first{};
  std::memcpy(&first, runner->machine().Ram(guest.first_task, sizeof first), sizeof first);
  course.first_priority = first.priority;
  course.stack_size = first.size;
  course.has_started = guest.started != 0;
  course.max_call_priority = guest.binding.max_call_priority;
  course.may_idle = failure.kind == FindingKind::kHang && runner->oracle().NothingIsReady();
  return course;
}

}  // namespace ctxfuzz
