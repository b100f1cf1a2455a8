#include "fuzz/kernel/run/planner.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

using enum CallKind;

// Short ones, so that they meet each other. 33 and 65 are past the ends of common timer wheels.
constexpr uint8_t kTimeouts[] = {1, 2, 0, kForever, 1, 3, 2, 1, 4, 0, kForever, 2, 3, 1, 6, 2};
constexpr uint8_t kLongTimeouts[] = {31, 32, 33, 65};
// Keeps a count within a byte, and below the limit of any counting semaphore worth the name.
constexpr uint32_t kMostGiven = 100;
// A kernel may make up for these all at once, and thousands would look like a hang.
constexpr int kMostTicksUnderLock = 20;

uint8_t PickTicks(uint8_t arg) {
  return arg >= 252 ? kLongTimeouts[arg % 4] : kTimeouts[arg % std::size(kTimeouts)];
}

// The first of `set` from `wish` on, going round.
TaskId PickTask(TaskSet set, uint8_t wish) {
  const TaskSet later = set & (~TaskSet{0} << wish % kMaxTasks);
  return set == 0 ? kNoTask : First(later != 0 ? later : set);
}

bool NamesTask(CallKind kind) {
  return kind == kSuspend || kind == kResume || kind == kSetPriority;
}

}  // namespace

Planner::Planner(const Guest& guest, const Scheduler& scheduler, TaskSet ids, bool preemptive)
    : guest_(guest), scheduler_(scheduler), ids_(ids), preemptive_(preemptive) {}

// Mostly one of four levels, so that tasks tie, and now and then any at all.
Urgency Planner::PickUrgency(uint8_t arg) const {
  const int last = guest_.priority_count() - 1;
  return static_cast<Urgency>(arg < 192 ? (last * (arg % 4) + 2) / 3 : last * (arg - 192) / 63);
}

TaskSet Planner::Suspended() const {
  TaskSet suspended = 0;
  const State& state = scheduler_.states()[0];
  for (TaskSet rest = known_.usable & ~state.ready; rest != 0; rest &= rest - 1) {
    const AbstractTask& task = state[First(rest)];
    if (task.status == TaskStatus::kSuspended || task.suspend_after_wait)
      suspended |= Bit(First(rest));
  }
  return suspended;
}

bool Planner::MayGive(int semaphore) const {
  const uint32_t limit = guest_.binding.semaphore_limit;
  return known_.given[semaphore] < (limit == 0 ? kMostGiven : std::min(limit, kMostGiven));
}

Call Planner::Wish(TaskId running, const Op& op) const {
  const uint8_t held = known_.held[Index(running)];
  const auto object = static_cast<uint8_t>(op.task % kMutexes);
  const auto unlock = [&] {
    const auto mutex =
        static_cast<uint8_t>((held >> object & 1) != 0 ? object : std::countr_zero(held));
    return Call{.kind = kUnlockMutex, .object = mutex};
  };
  switch (op.kind) {
    case OpKind::kCreate: {
      const auto wish = static_cast<uint8_t>(op.task % std::bit_width(ids_));
      return {kCreate, PickTask(ids_ & ~known_.taken, wish), PickUrgency(op.arg)};
    }
    case OpKind::kExit:
      return held != 0 ? unlock() : Call{kExit, running};
    case OpKind::kYield:
      return {kYield};
    case OpKind::kSuspend:
      return {kSuspend, PickTask(known_.usable, op.task % std::bit_width(ids_))};
    case OpKind::kResume: {
      const TaskSet suspended = op.arg % 4 == 3 ? 0 : Suspended();
      return {kResume,
              PickTask(suspended != 0 ? suspended : known_.usable, op.task % std::bit_width(ids_))};
    }
    case OpKind::kSetPriority:
      return {kSetPriority, PickTask(known_.usable, op.task % std::bit_width(ids_)),
              PickUrgency(op.arg)};
    case OpKind::kSwitchTo:
      return {kSwitchTo, PickTask(scheduler_.states()[0].ready, op.task)};
    case OpKind::kDelay: {
      const uint8_t ticks = PickTicks(op.arg);
      return {.kind = kDelay, .ticks = ticks == kForever ? uint8_t{1} : ticks};
    }
    case OpKind::kTake:
      return {.kind = kTake, .object = object, .ticks = locked() ? uint8_t{0} : PickTicks(op.arg)};
    case OpKind::kGive:
      return {.kind = kGive, .object = object};
    case OpKind::kLockMutex:
      if ((held >> object & 1) != 0) return unlock();
      return {.kind = kLockMutex, .object = object, .ticks = PickTicks(op.arg)};
    case OpKind::kUnlockMutex:
      return held != 0 ? unlock() : Call{};
    case OpKind::kToggleLock:
      return {(known_.locked & Bit(running)) != 0 ? kUnlockScheduler : kLockScheduler};
    default:
      return {};
  }
}

bool Planner::Allows(TaskId running, const Call& call) const {
  if (!guest_.Offers(call.kind) || call.task == kNoTask) return false;
  const bool under_lock = (known_.locked & Bit(running)) != 0;
  if (call.kind == kUnlockScheduler) return under_lock;
  if (under_lock && known_.ticks_under_lock >= kMostTicksUnderLock) return false;
  if (call.kind == kWork) return true;
  if (call.kind == kGive) return MayGive(call.object);
  if (call.kind == kTake) return !under_lock || call.ticks == 0;
  if (under_lock) return false;
  if (NamesTask(call.kind) && (known_.usable & Bit(call.task)) == 0) return false;
  const TaskSet able = preemptive_ ? known_.usable & ~Suspended() : scheduler_.states()[0].ready;
  const bool holds = (known_.held[Index(running)] >> call.object & 1) != 0;
  switch (call.kind) {
    case kCreate:
      return (known_.taken & Bit(call.task)) == 0;
    case kExit:
      // Task 0 is the boot context, which a port may not be able to start again.
      return running != TaskId{0} && (known_.usable & Bit(running)) != 0 &&
             known_.named[Index(running)] == 0 && known_.held[Index(running)] == 0 &&
             (able & ~Bit(running)) != 0;
    case kSuspend:
      return (able & ~Bit(call.task)) != 0;
    case kSwitchTo:
      return (able & Bit(call.task)) != 0;
    case kLockMutex:
      return !holds;
    case kUnlockMutex:
      return holds;
    default:
      return true;
  }
}

Call Planner::Plan(TaskId running, const Op& op) const {
  const Call wish = Wish(running, op);
  if (Allows(running, wish)) return wish;
  if ((known_.locked & Bit(running)) != 0) return {kUnlockScheduler};
  return {guest_.Offers(wish.kind) ? kYield : kWork};
}

std::optional<Call> Planner::PlanInterrupt(const OpInterrupt& interrupt) const {
  const auto semaphore = static_cast<uint8_t>(interrupt.arg % kSemaphores);
  Call call = {kTick};
  if (interrupt.kind == InterruptKind::kGive && MayGive(semaphore)) {
    call = {.kind = kGive, .object = semaphore};
  } else if (interrupt.kind == InterruptKind::kResume) {
    const TaskSet suspended = Suspended();
    call = {kResume, PickTask(suspended != 0 ? suspended : known_.usable,
                              interrupt.arg % std::bit_width(ids_))};
  } else if (interrupt.kind != InterruptKind::kTick) {
    return std::nullopt;
  }
  return guest_.from_handler[static_cast<int>(call.kind)] != 0 ? std::optional(call) : std::nullopt;
}

std::optional<OpInterrupt> Planner::PlanWakeUp() const {
  std::optional<OpInterrupt> best;
  const State& state = scheduler_.states()[0];
  for (const TaskId id : state.queued()) {
    const Call& call = scheduler_.calls()[Index(id)];
    if (state[id].ticks_left != kForever) return OpInterrupt{.kind = InterruptKind::kTick};
    if (call.kind == kTake && MayGive(call.object)) {
      best = OpInterrupt{.kind = InterruptKind::kGive, .arg = call.object};
    }
  }
  if (!best && Suspended() != 0 && guest_.from_handler[static_cast<int>(kResume)] != 0) {
    best = OpInterrupt{.kind = InterruptKind::kResume};
  }
  return best;
}

void Planner::NoteBegin(TaskId task, const Call& call) {
  if (task != kNoTask && NamesTask(call.kind)) ++known_.named[Index(call.task)];
  if (call.kind == kCreate) known_.taken |= Bit(call.task);
  if (call.kind == kTick) known_.ticks_under_lock = locked() ? known_.ticks_under_lock + 1 : 0;
  if (call.kind == kGive) ++known_.given[call.object];
  if (call.kind == kLockScheduler) known_.locked |= Bit(task);
  if (call.kind == kUnlockScheduler) known_.locked &= ~Bit(task), known_.ticks_under_lock = 0;
  if (call.kind == kExit) {
    known_.usable &= ~Bit(task);
    known_.ending |= Bit(task);
  }
}

void Planner::NoteReturn(TaskId task, const Call& call, bool succeeded) {
  if (NamesTask(call.kind)) --known_.named[Index(call.task)];
  if (call.kind == kCreate) known_.usable |= Bit(call.task);
  if (call.kind == kTake && succeeded) --known_.given[call.object];
  if (call.kind == kLockMutex && succeeded) known_.held[Index(task)] |= 1 << call.object;
  if (call.kind == kUnlockMutex) known_.held[Index(task)] &= ~(1 << call.object);
}

TaskSet Planner::TakeFreed(bool idle) {
  const bool idle_frees = scheduler_.policy().idle_frees_tasks != Policy::Maybe::kNo;
  if (idle_frees && !idle) return 0;
  TaskSet freed = 0;
  for (TaskSet rest = known_.ending; rest != 0; rest &= rest - 1) {
    const auto ended = [&](const State& state) {
      return state[First(rest)].status == TaskStatus::kDormant;
    };
    if (std::ranges::all_of(scheduler_.states(), ended)) freed |= Bit(First(rest));
  }
  // The idle task may have been preempted between its look for ended tasks and its sleep. It has
  // surely looked again only when it idles a second time.
  if (idle_frees) freed &= std::exchange(known_.ended_when_idle, freed & ~known_.ended_when_idle);
  known_.ending &= ~freed;
  known_.taken &= ~freed;
  return freed;
}

}  // namespace ctxfuzz
