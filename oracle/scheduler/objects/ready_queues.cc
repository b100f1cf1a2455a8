// The order of the ready tasks.
#include <algorithm>

#include "oracle/scheduler/objects/rules.h"

namespace ctxfuzz {

using enum TaskStatus;

void Rules::Dequeue(TaskId id) {
  TaskId* const end = state.order.data() + state.order_size;
  auto* const place =
      static_cast<TaskId*>(std::memchr(state.order.data(), Index(id), state.order_size));
  if (place == nullptr) return;
  *std::copy(place + 1, end, place) = TaskId{};
  --state.order_size;
}

void Rules::Enqueue(TaskId id) {
  Dequeue(id);
  state.order[state.order_size++] = id;
}

void Rules::MoveToFront(TaskId id) {
  TaskId* const place = std::ranges::find(state.order, id);
  std::rotate(state.order.data(), place, place + 1);
}

bool Rules::HasReadyEqual(TaskId id) const {
  const UrgencyRange own = state[id].urgency;
  for (TaskSet rest = state.ready & ~Bit(id); rest != 0; rest &= rest - 1) {
    const UrgencyRange other = state[First(rest)].urgency;
    if (other.low <= own.high && own.low <= other.high) return true;
  }
  return false;
}

void Rules::MakeReady(TaskId id) {
  AbstractTask& task = state[id];
  task.status = kReady;
  task.may_lead = false;
  state.ready |= Bit(id);
  Enqueue(id);
  if (policy.priority_change == Policy::PriorityChange::kGoesLast || !HasReadyEqual(id)) return;
  // These kernels keep a ring, and add a task next to whichever is at its start. That is the end
  // of the queue if the running task holds that place.
  const bool equals_running = running != kNoTask && state[running].status == kReady &&
                              state[running].urgency.low <= task.urgency.high &&
                              task.urgency.low <= state[running].urgency.high;
  const bool exact = equals_running && !state[running].may_lead &&
                     state[running].urgency == UrgencyRange{task.urgency.high, task.urgency.low};
  task.may_lead = !exact && (equals_running || policy.ties == Policy::Ties::kLosesTurn);
  // A kernel that puts work off under its lock may queue the tasks that it woke before this one
  // later.
  task.may_lead |= state.locked_by != kNoTask && policy.lock_defers_ticks != Policy::Maybe::kNo;
}

void Rules::Withdraw(TaskId id, TaskStatus status) {
  AbstractTask& task = state[id];
  task.status = status;
  task.may_lead = task.behind_equals = false;
  task.slice_used = 0;
  // Whether a task that another stopped keeps the rest of its slice differs between kernels.
  task.slice_unsure = id != running;
  state.ready &= ~Bit(id);
  Dequeue(id);
}

// A task whose place in a ring is in doubt cannot be sure to end up last.
void Rules::Rotate(TaskId id) {
  AbstractTask& task = state[id];
  Enqueue(id);
  state.turn_over |= id == running;
  task.slice_used = 0;
  task.slice_unsure = false;
  if (policy.priority_change == Policy::PriorityChange::kGoesLast) task.may_lead = false;
}

// A kernel in which every reschedule passes the turn on also reschedules when it need not, so this
// asks for no reason.
void Rules::Leave() {
  if (policy.ties == Policy::Ties::kLosesTurn && state[running].status == kReady) {
    Rotate(running);
  }
}

}  // namespace ctxfuzz
