#include "fuzz/kernel/run/interrupt_driver.h"

#include <utility>

#include "fuzz/kernel/run/state_features.h"
#include "guest/harness/ctxfuzz_gic.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

static_assert(static_cast<int>(Line::kLow) == CF_LINE_LOW &&
              static_cast<int>(Line::kHigh) == CF_LINE_HIGH &&
              static_cast<int>(Line::kUrgent) == CF_LINE_URGENT &&
              static_cast<int>(Line::kTick) == CF_LINE_TICK);

constexpr int kMostKernelCalls = 3;

// Where cf_handle_line expects the function to call, and whether to use the FPU afterwards.
constexpr int kFunctionRegister = 3;
constexpr int kFpuRegister = 12;

int LineOf(const Interrupt& interrupt) { return static_cast<int>(interrupt.line); }

}  // namespace

InterruptDriver::InterruptDriver(RunContext& run)
    : run_(run),
      ticks_regardless_(run.traits.ticks_regardless || !run.target.thumb_only() ||
                        run.guest.binding.application_starts_tick != 0),
      asks_pc_(run.Watch("cf_handler_asks", kWatchHandler)) {
  run.Watch("cf_handler_answers", kWatchHandler);
}

void InterruptDriver::Arm(const Step& step, std::optional<Place> place) {
  InterruptState& state = own();
  state.next = state.count = state.repeats = 0;
  for (uint8_t i = 0; i < step.interrupts.size(); ++i) {
    if (!step.interrupts[i]) continue;
    if (place) place->interrupt = i;
    state.queue[state.count++] = {step.interrupts[i], place};
  }
  if (place) state.open_step = place->step;
  CountForNext();
}

void InterruptDriver::Add(const Interrupt& interrupt) {
  InterruptState& state = own();
  state.queue[0] = {interrupt};
  state.next = 0;
  state.count = 1;
}

bool InterruptDriver::AnyWaiting() {
  InterruptState& state = own();
  while (state.next < state.count && state.queue[state.next].interrupt.line == Line::kTick &&
         !TickEnabled()) {
    ++state.next;
  }
  return state.next < state.count;
}

void InterruptDriver::CountForNext() {
  InterruptState& state = own();
  state.counting = state.next < state.count;
  state.counting_since = run_.machine->now();
  run_.machine->SetAlarm(state.counting ? state.queue[state.next].interrupt.after
                                        : kWatchdogInstructions);
}

bool InterruptDriver::MayRaise(const Interrupt& interrupt) const {
  const InterruptState& state = own();
  if ((state.raised >> LineOf(interrupt) & 1) != 0) return false;
  if (interrupt.line == Line::kTick && (state.ticks != 0 || !TickEnabled())) return false;
  return !interrupt.CallsKernel() || state.kernel_calls < kMostKernelCalls;
}

void InterruptDriver::Raise(const PlacedInterrupt& placed, bool at_once) {
  InterruptState& state = own();
  const int line = LineOf(placed.interrupt);
  const int exception =
      line == CF_LINE_TICK && run_.target.thumb_only() ? kSysTick : kFirstIrq + line;
  state.lines[line] = placed;
  state.raised |= 1 << line;
  state.raised_at[line] = run_.machine->now();
  state.ticks += line == CF_LINE_TICK;
  state.kernel_calls += placed.interrupt.CallsKernel();
  at_once ? run_.machine->RaiseAtOnce(exception) : run_.machine->Raise(exception);
}

bool InterruptDriver::OnAlarm() {
  InterruptState& state = own();
  if (!std::exchange(state.counting, false)) return false;
  const PlacedInterrupt& next = state.queue[state.next];
  if (!MayRaise(next.interrupt)) {
    run_.machine->SetAlarm(kWatchdogInstructions);
    return true;
  }
  if (!next.interrupt.CallsKernel()) {
    state.repeated = next;
    state.repeat_pc = 0;
    state.repeats = next.interrupt.again;
  }
  RaiseWaiting(false);
  return true;
}

// Its line may still be pending, where the scheduler lock masks interrupts. Then it is dropped, and
// never counted.
void InterruptDriver::RaiseWaiting(bool at_once) {
  InterruptState& state = own();
  const PlacedInterrupt& first = state.queue[state.next++];
  if (MayRaise(first.interrupt)) Raise(first, at_once);
  if (first.place) state.open_step = first.place->step;
  CountForNext();
  // Time does not pass for an interrupt that is raised from an alarm, so 0 would never come.
  while (state.counting && state.queue[state.next].interrupt.after == 0 &&
         MayRaise(state.queue[state.next].interrupt)) {
    Raise(state.queue[state.next++], at_once);
    CountForNext();
  }
}

// An interrupt that is added here lands where its count would have put it, had the step always had
// it.
void InterruptDriver::OnRacePoint(uint32_t pc) {
  InterruptState& state = own();
  if (run_.options.coverage != nullptr && state.open_step && state.next < Step().interrupts.size())
    run_.options.coverage->AddPass(pc, state.next);
  if (run_.writer == nullptr || state.next < state.count ||
      state.open_step != run_.written->steps.size() - 1)
    return;
  auto& interrupts = run_.written->steps.back().interrupts;
  const uint64_t after = run_.machine->now() - state.counting_since;
  if (state.count == interrupts.size() || interrupts[state.count] || after == 0 ||
      after >= Interrupt::kAtRest)
    return;
  const Moment moment = run_.Now();
  RacePoint point = {pc, {}, run_.machine->InHandler(), state.ticks == 0};
  if (state.depth != 0) {
    point.interrupted = state.handlers[state.depth - 1].call.value_or(Call{});
  } else if (moment.running != kNoTask) {
    point.interrupted = moment.oracle.scheduler().calls()[Index(moment.running)];
  }
  std::optional<Interrupt> interrupt = run_.writer->OnRacePoint(moment, point);
  if (!interrupt) return;
  interrupt->after = after;
  interrupts[state.count] = *interrupt;
  state.queue[state.count] = {*interrupt, Place{*state.open_step, state.count}};
  ++state.count;
  state.counting = true;
  run_.machine->SetAlarm(0);
}

bool InterruptDriver::OnRepeat(uint32_t pc) {
  InterruptState& state = own();
  const Interrupt& interrupt = state.repeated.interrupt;
  if (state.repeats == 0 || pc != state.repeat_pc || !MayRaise(interrupt) ||
      !run_.machine->CanTake(kFirstIrq + LineOf(interrupt))) {
    return false;
  }
  --state.repeats;
  Raise(state.repeated, true);
  return true;
}

void InterruptDriver::OnTaken(int exception, Origin origin) {
  InterruptState& state = own();
  run_.core_state().idle_laps = 0;
  ++run_.recorder.counts.interrupts;
  state.interrupted_pc = run_.machine->pc();
  if (origin != Origin::kTailChain) {
    if (state.repeat_pc == 0) state.repeat_pc = state.interrupted_pc;
    if (state.repeats != 0 && state.repeat_pc != repeat_watch_) {
      run_.Watch(std::exchange(repeat_watch_, state.repeat_pc), kWatchRepeat, false);
      run_.Watch(state.repeat_pc, kWatchRepeat);
    }
    if (run_.options.on_interrupt) run_.options.on_interrupt(*run_.machine);
  }
  if (exception == kSysTick) Begin(Take(CF_LINE_TICK), Call{Opcode::kTick});
}

// Empty if the guest made the line pending by itself.
PlacedInterrupt InterruptDriver::Take(uint32_t line) {
  InterruptState& state = own();
  if (line >= kLines || (state.raised >> line & 1) == 0) return {};
  state.raised &= ~(1 << line);
  ++run_.recorder.counts.lines[line];
  return state.lines[line];
}

// Returns the oracle's number for the call.
int InterruptDriver::Begin(const PlacedInterrupt& placed, const std::optional<Call>& call,
                           bool by_interrupt) {
  const InterruptState& state = own();
  int number = 0;
  if (Coverage* coverage = run_.options.coverage) {
    if (call && run_.guest.cores() == 1)
      CoverState(run_.state.oracle, kNoTask, *call, run_.TicksToWrap(), *coverage);
    const uint32_t landing =
        state.interrupted_pc * kOpcodeLimit + Index(call.value_or(Call{}).code);
    if (by_interrupt && run_.guest.cores() == 1) coverage->AddRace(landing);
  }
  if (call) {
    run_.state.ticks += call->code == Opcode::kTick;
    const bool is_callback_call = !by_interrupt && !OperationOf(call->code).from_task.empty();
    ++(is_callback_call ? run_.recorder.counts.task_calls
                        : run_.recorder.counts.handler_calls)[Index(call->code)];
    number = run_.state.oracle.OnHandlerCall(run_.core(), *call);
    if (run_.probe && call->code == Opcode::kTick) run_.probe->OnTick();
  }
  if (!run_.recorder.keeps_timeline()) return number;
  std::string text = placed.interrupt.line == Line::kUrgent ? "urgent interrupt" : "interrupt";
  if (call) {
    text = (OperationOf(call->code).from_task.empty() ? ""
            : by_interrupt                            ? "interrupt: "
                                                      : "callback: ") +
           Describe(*call, run_.guest.Priority(call->urgency));
  }
  const Symbol* function = run_.image.FunctionAt(state.interrupted_pc);
  if (by_interrupt && run_.options.describes &&
      (function == nullptr || (function->name != "cf_step" && run_.core_state().idle_rests == 0))) {
    text += ", at " + run_.image.Where(state.interrupted_pc);
  }
  run_.recorder.Log({.kind = TimelineEvent::Kind::kInterrupt,
                     .step = run_.state.step,
                     .task = run_.state.oracle.running(run_.core()),
                     .text = text,
                     .call = call.value_or(Call{}),
                     .place = placed.place,
                     .raised = placed.interrupt ? state.raised_at[LineOf(placed.interrupt)] : 0,
                     .by_kernel = !by_interrupt});
  return number;
}

void InterruptDriver::Announce(const Call& call) {
  run_.state.oracle.OnHandlerReturn(run_.core(), Begin({}, call, false), call, 1);
}

// Returns the call that it is to make.
std::optional<Call> InterruptDriver::OnCallback(uint32_t timer) {
  if (timer >= kTimers) {
    run_.Fail(Failure{.rule = "unknown timer", .title = "a timer that does not exist called back"});
    return std::nullopt;
  }
  Announce({.code = Opcode::kTimerCallback, .object = static_cast<uint8_t>(timer)});
  return run_.planner.PlanForCallback(static_cast<int>(timer));
}

void InterruptDriver::OnHandler(uint32_t pc) {
  InterruptState& state = own();
  Machine& machine = *run_.machine;
  if (pc != asks_pc_) {
    if (state.depth == 0) return;
    const auto& [call, number] = state.handlers[--state.depth];
    if (RunObserver* observer = run_.options.observer; observer != nullptr && call)
      observer->OnHandlerReturn(*call, machine.Get(0));
    if (call) run_.state.oracle.OnHandlerReturn(run_.core(), number, *call, machine.Get(0));
    return;
  }
  const uint32_t line = machine.Get(0);
  const bool by_interrupt = line < CF_LINE_OF_FIRST_TIMER;
  const PlacedInterrupt placed = Take(line);
  // A Cortex-M saves the FP registers by itself, and a port of `switch` has to.
  const bool uses_fpu = placed.interrupt.uses_fpu &&
                        (run_.target.thumb_only() ||
                         (run_.traits.reference && run_.guest.binding.gic_distributor == 0) ||
                         (machine.Get(1) & CF_MAY_USE_FPU) != 0);
  const std::optional<Call> call = by_interrupt
                                       ? run_.planner.PlanForHandler(placed.interrupt.action)
                                       : OnCallback(line - CF_LINE_OF_FIRST_TIMER);
  const auto number =
      static_cast<uint8_t>(by_interrupt || call ? Begin(placed, call, by_interrupt) : 0);
  if (state.depth < state.handlers.size()) state.handlers[state.depth++] = {call, number};
  if (call) {
    std::array<uint32_t, kMaxParameters> arguments{};
    const int count = run_.guest.PassArguments(*call, by_interrupt, arguments.data());
    for (int i = 0; i < count; ++i) machine.Set(i, arguments[i]);
  }
  const auto& functions = by_interrupt ? run_.guest.from_handler : run_.guest.from_task;
  machine.Set(kFunctionRegister, call ? functions[Index(call->code)] : run_.guest.nothing);
  machine.Set(kFpuRegister, uses_fpu ? 1 : 0);
}

}  // namespace ctxfuzz
