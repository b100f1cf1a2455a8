#include "fuzz/monitor/probe.h"

#include <algorithm>
#include <bit>

#include "guest/harness/mailbox.h"

namespace ctxfuzz::monitor {
namespace {

// The monitor's number for whatever runs when no task does.
constexpr uint32_t kIdleTask = kMaxTasks;
// Return addresses from here on are a Cortex-M's EXC_RETURN.
constexpr uint32_t kExceptionReturns = 0xff000000;
// A function that never returns leaves its activation behind.
constexpr size_t kMaxActivations = 256;

uint32_t NumberOf(TaskId task) { return task == kNoTask ? kIdleTask : Index(task); }

// GCC's specialised copies count, but not the pieces that it splits off.
bool IsCopyOf(const Symbol& symbol, const std::string& name) {
  if (!symbol.defined || symbol.is_object) return false;
  return symbol.name == name ||
         (symbol.name.starts_with(name + ".") && !Contains(symbol.name, ".part") &&
          !Contains(symbol.name, ".cold"));
}

}  // namespace

Probe::Probe(const Setup& setup, ProbeHost host)
    : setup_(setup), host_(std::move(host)), monitor_(setup.models) {
  for (const std::string& name : monitor_.value_names()) {
    values_.push_back(static_cast<Value>(std::ranges::find(kValueNames, name) - kValueNames));
  }
  if (const Symbol* count = host_.image->Find("lockCount"); count != nullptr && host_.kernel) {
    lock_count_ = reinterpret_cast<const uint32_t*>(host_.machine->Ram(count->address, 4));
  }
  host_.machine->ReportMaskWrites(host_.preemptive);
}

Result<std::unique_ptr<Probe>> Probe::Open(const Setup& setup, ProbeHost host) {
  std::unique_ptr<Probe> probe(new Probe(setup, std::move(host)));
  const Words& events = probe->monitor_.events();
  for (uint32_t event = 0; event < events.size(); ++event) {
    for (const std::string& signal : setup.meanings.at(events[event])) {
      if (const size_t colon = signal.find(':'); colon != std::string::npos) {
        RETURN_IF_ERROR(
            probe->FindFunction(signal.substr(colon + 1), signal.starts_with(kExit), event));
      } else {
        probe->listeners_[std::ranges::find(kSignalNames, signal) - kSignalNames].push_back(event);
      }
    }
  }
  return probe;
}

Status Probe::FindFunction(const std::string& name, bool exit, uint32_t event) {
  bool found = false;
  for (const Symbol& symbol : host_.image->symbols()) {
    if (!IsCopyOf(symbol, name)) continue;
    found = true;
    auto function = std::ranges::find(functions_, symbol.address, &Function::address);
    if (function == functions_.end()) function = functions_.insert(function, {symbol.address});
    Listeners& listeners = exit ? function->exit : function->enter;
    if (std::ranges::count(listeners, event) == 0) listeners.push_back(event);
    host_.watch(symbol.address);
  }
  if (found) return Ok();
  return Fail("a model names the function '{}', which the image does not have", name);
}

int64_t Probe::ValueOf(Value value, TaskId task) const {
  const bool urgent =
      !run_.exceptions.empty() && run_.exceptions.back() == kFirstIrq + CF_LINE_URGENT;
  const int64_t values[] = {NumberOf(task),           run_.masked, !run_.preemptible, run_.locked,
                            !run_.exceptions.empty(), urgent,      !host_.kernel};
  return values[static_cast<size_t>(value)];
}

void Probe::Emit(const Listeners& listeners, TaskId task) {
  for (const uint32_t id : listeners) {
    if (!run_.active) return;
    const bool guarded = id != Event::kUnnamed && monitor_.NeedsOf(id).values;
    for (size_t i = 0; guarded && i < values_.size(); ++i) {
      monitor_.values()[i] = ValueOf(values_[i], task);
    }
    const Machine& machine = *host_.machine;
    run_.active =
        monitor_.Take({id, NumberOf(task), static_cast<int64_t>(machine.now()), machine.pc()});
    if (!run_.active) host_.on_violation();
  }
}

void Probe::Begin(bool reports_calls) {
  run_.sampled = reports_calls ? 1 : ~TaskSet{0};
  monitor_.Reset();
  run_.active = run_.preemptible = true;
  run_.locked = run_.masked = run_.needs_schedule = run_.scheduled = false;
  run_.lock_depth = 0;
  run_.running = TaskId{0};
  run_.statuses = {TaskStatus::kReady};
  run_.calls = {};
  run_.exceptions.clear();
  run_.activations.clear();
  monitor_.Take({.time = static_cast<int64_t>(host_.machine->now())});
  Emit(Signal::kCreate);
  Emit(Signal::kSwitchIn);
  if (host_.preemptive) UpdateMask();
  UpdatePreemption();
}

void Probe::SetStatus(TaskId task, TaskStatus status) {
  using enum TaskStatus;
  const TaskStatus before = std::exchange(run_.statuses[Index(task)], status);
  if (before == status) return;
  if (before == kDormant) Emit(Signal::kCreate, task);
  if (status == kDormant) return Emit(Signal::kExit, task);
  if (status == kReady && before != kDormant) Emit(Signal::kWake, task);
  if (status != kReady && before <= kReady) Emit(Signal::kBlock, task);
}

void Probe::SetRunning(TaskId task) {
  if (task == run_.running) return;
  Emit(Signal::kSwitchOut);
  if (!host_.kernel && task != kNoTask) SetStatus(task, TaskStatus::kReady);
  run_.running = task;
  Emit(Signal::kSwitchIn);
}

void Probe::SetLocked(bool locked) {
  if (std::exchange(run_.locked, locked) == locked) return;
  Emit(locked ? Signal::kLock : Signal::kUnlock);
  UpdatePreemption();
}

void Probe::UpdateMask() {
  const bool masked = host_.machine->InterruptsMasked();
  if (std::exchange(run_.masked, masked) != masked) Emit(masked ? Signal::kMask : Signal::kUnmask);
}

void Probe::UpdatePreemption() {
  const bool preemptible =
      host_.preemptive && !run_.masked && !run_.locked && run_.exceptions.empty();
  if (std::exchange(run_.preemptible, preemptible) == preemptible) return;
  Emit(preemptible ? Signal::kPreemptEnable : Signal::kPreemptDisable);
}

bool Probe::WantsSwitch() const {
  if (!host_.kernel) return host_.machine->SwitchPending();
  const ConcreteKernel& kernel = *host_.kernel;
  const size_t levels = std::bit_width(*kernel.ready_mask);
  if (run_.locked || levels > kernel.queues.size()) return false;
  if (levels == 0) return run_.running != kNoTask;
  return kernel.queues[levels - 1].head !=
         kernel.tasks_address + NumberOf(run_.running) * sizeof(ConcreteKernel::Task);
}

void Probe::Sample() {
  if (host_.kernel) {
    // Changes that come together are put in the order that breaks the fewest rules.
    const bool locked = lock_count_ != nullptr && *lock_count_ != 0;
    if (locked) SetLocked(true);
    for (TaskSet rest = run_.sampled; rest != 0; rest &= rest - 1) {
      const int i = std::countr_zero(rest);
      const auto status = static_cast<TaskStatus>(host_.kernel->tasks[i].state & 3);
      if (status != run_.statuses[i]) SetStatus(static_cast<TaskId>(i), status);
    }
    if (!locked) SetLocked(false);
  }
}

// Only outside critical sections, where the queues are whole.
void Probe::SampleNeed() {
  if (run_.needs_schedule || !host_.preemptive || !WantsSwitch()) return;
  run_.needs_schedule = true;
  Emit(Signal::kNeedResched);
}

void Probe::OnMaskWrite() {
  Sample();
  UpdateMask();
  if (!run_.masked) SampleNeed();
  UpdatePreemption();
}

// Several end at once after tail calls.
void Probe::EndActivations(uint32_t return_address, uint32_t sp) {
  for (size_t i = run_.activations.size(); i-- > 0;) {
    const Activation activation = run_.activations[i];
    if (activation.return_address != return_address || activation.sp != sp) continue;
    run_.activations.erase(run_.activations.begin() + static_cast<ptrdiff_t>(i));
    Emit(activation.function->exit, run_.running);
  }
}

void Probe::LeaveException() {
  if (run_.exceptions.empty()) return;
  EndActivations(kExceptionReturns, run_.exceptions.size());
  if (run_.exceptions.back() >= kSysTick) Emit(Signal::kIrqExit);
  run_.exceptions.pop_back();
}

void Probe::OnException(int exception, Origin origin) {
  // The returns of a cooperative port's own SVC are not reported.
  if (!host_.preemptive) return;
  Sample();
  if (!run_.masked || exception == kSvCall) SampleNeed();
  if (origin == Origin::kTailChain) LeaveException();
  run_.exceptions.push_back(exception);
  // With banked modes, each exception ends in the port's choice of a task, and masks interrupts.
  const bool banked = !host_.target->thumb_only();
  run_.scheduled = run_.scheduled || banked || exception < kSysTick;
  UpdatePreemption();
  if (exception >= kSysTick) Emit(Signal::kIrqEntry);
  if (banked && !std::exchange(run_.masked, true)) Emit(Signal::kMask);
}

void Probe::OnReturn(bool to_thread, TaskId task) {
  Sample();
  LeaveException();
  if (to_thread) {
    if (std::exchange(run_.scheduled, false)) {
      run_.needs_schedule = false;
      Emit(Signal::kSchedule);
    }
    SetRunning(task);
  }
  UpdateMask();
  UpdatePreemption();
}

void Probe::OnReach(uint32_t pc) {
  const Machine& machine = *host_.machine;
  Sample();
  if (!run_.activations.empty()) EndActivations(pc, machine.Get(kSp));
  const auto function = std::ranges::find(functions_, pc, &Function::address);
  if (function == functions_.end()) return;
  Emit(function->enter, run_.running);
  if (function->exit.empty()) return;
  const uint32_t return_address = machine.Get(kLr) & ~1U;
  if (run_.activations.size() == kMaxActivations) run_.activations.erase(run_.activations.begin());
  const bool is_handler = return_address >= kExceptionReturns;
  run_.activations.push_back(
      {&*function, is_handler ? kExceptionReturns : return_address,
       is_handler ? static_cast<uint32_t>(run_.exceptions.size()) : machine.Get(kSp)});
  if (!is_handler) host_.watch(return_address);
}

// A deadline runs out even if no event that a model names ever comes again.
void Probe::PassTime() {
  if (monitor_.Due(static_cast<int64_t>(host_.machine->now())))
    Emit({Event::kUnnamed}, run_.running);
}

void Probe::OnTick() {
  Emit(Signal::kTick);
  PassTime();
}

void Probe::OnCall(const Call& call) {
  if (run_.running == kNoTask) return;
  run_.calls[Index(run_.running)] = call.code;
  if (call.code == Opcode::kCreate) run_.sampled |= Bit(call.task);
  if (!host_.kernel && call.code == Opcode::kUnlockScheduler) SetLocked(--run_.lock_depth > 0);
  Emit(Signal::kCall);
}

void Probe::OnCallReturn(TaskId task) {
  Sample();
  SetRunning(task);
  SampleNeed();
  const Opcode call = std::exchange(run_.calls[Index(task)], Opcode::kWork);
  if (!host_.kernel && call == Opcode::kLockScheduler) SetLocked(++run_.lock_depth > 0);
  Emit(Signal::kReturn);
  PassTime();
}

void Probe::OnIdle() {
  Sample();
  SetRunning(kNoTask);
  SampleNeed();
  Emit(Signal::kIdle);
}

void Probe::OnRest(const std::vector<ctxfuzz::State>& states) {
  for (int i = 0; i < kMaxTasks && !host_.kernel; ++i) {
    const TaskStatus status = states[0].tasks[i].status;
    const auto agrees = [&](const ctxfuzz::State& state) {
      return state.tasks[i].status == status;
    };
    if (status != run_.statuses[i] && std::ranges::all_of(states, agrees)) {
      SetStatus(static_cast<TaskId>(i), status);
    }
  }
}

Wording Probe::wording() const {
  const uint32_t id = monitor_.violation() ? monitor_.violation()->event.id : Event::kUnnamed;
  return {id == Event::kUnnamed ? "(time passes)" : monitor_.events()[id],
          [this](uint64_t pc) { return host_.image->Where(pc); },
          [](uint32_t task) { return task == kIdleTask ? "idle" : std::to_string(task); }};
}

Explained Probe::Explain() const {
  const Violation& violation = *monitor_.violation();
  Wording words = wording();
  // A property, or a model with a title of its own, already says what it is about.
  if (violation.rule->text.empty() && violation.model->title.empty()) {
    words.sharers = "all tasks";
    words.scope_option = R"(scope="task")";
  }
  return {monitor::Explain(monitor_, words), DrawViolation(setup_.models, monitor_, words)};
}

}  // namespace ctxfuzz::monitor
