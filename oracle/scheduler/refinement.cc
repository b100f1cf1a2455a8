#include "oracle/scheduler/refinement.h"

#include <fmt/core.h>

namespace ctxfuzz {
namespace {

template <typename... Args>
[[gnu::cold]] RefinementError Broken(const char* rule, fmt::format_string<Args...> format,
                                     Args... args) {
  return {"scheduler", rule, fmt::format(format, std::move(args)...)};
}

// Whether the queues are just what the abstract order makes them, as they nearly always are. It
// follows no pointer and has no branch on the data, which makes it much faster.
bool MatchesExactly(const ConcreteKernel& kernel, const State& state) {
  constexpr size_t kPriorities = 8;
  if (kernel.queues.size() != kPriorities || state.waiting != 0) return false;
  std::array<uint32_t, kPriorities> last{};
  std::array<uint32_t, kPriorities> next;
  for (size_t i = 0; i < kPriorities; ++i) next[i] = kernel.queues[i].head;
  uint32_t wrong = 0;
  uint32_t occupied = 0;
  for (const TaskId id : state.queued()) {
    const ConcreteKernel::Task& task = kernel.tasks[Index(id)];
    const uint32_t address = kernel.tasks_address + Index(id) * sizeof task;
    const uint32_t priority = static_cast<uint32_t>(state[id].urgency.low) % kPriorities;
    wrong |= (next[priority] ^ address) | (task.prev ^ last[priority]) |
             (task.priority ^ priority) | (task.state ^ static_cast<uint32_t>(TaskStatus::kReady));
    last[priority] = address;
    next[priority] = task.next;
    occupied |= 1U << priority;
  }
  for (size_t i = 0; i < kPriorities; ++i) wrong |= next[i] | (kernel.queues[i].tail ^ last[i]);
  return wrong == 0 && *kernel.ready_mask == occupied;
}

}  // namespace

std::optional<RefinementError> CheckRefinement(const ConcreteKernel& kernel, const State& state,
                                               TaskId running) {
  if (running != kNoTask && *kernel.curtid != static_cast<uint32_t>(Index(running))) {
    return RefinementError{
        "curtid", "curtid is not the running task",
        fmt::format("curtid is {} while task {} runs", *kernel.curtid, Index(running))};
  }
  if (MatchesExactly(kernel, state)) return std::nullopt;
  std::array<uint8_t, kMaxTasks> place;
  for (int i = 0; i < state.order_size; ++i) place[Index(state.order[i])] = i;
  TaskSet found = 0;
  uint32_t occupied = 0;
  for (uint32_t priority = 0; priority < kernel.queues.size(); ++priority) {
    uint32_t previous = 0;
    int furthest = -1;  // The latest place in the abstract order of any task so far.
    for (uint32_t link = kernel.queues[priority].head; link != 0;) {
      const uint32_t offset = link - kernel.tasks_address;
      const uint32_t index = offset / sizeof(ConcreteKernel::Task);
      if (offset % sizeof(ConcreteKernel::Task) != 0 || index >= kMaxTasks) {
        return Broken("a ready queue is corrupt", "queue {} leads to {:#x}, which is no task",
                      priority, link);
      }
      const auto id = static_cast<TaskId>(index);
      const ConcreteKernel::Task& task = kernel.tasks[index];
      if (task.prev != previous || (found & Bit(id)) != 0) {
        return Broken("a ready queue is corrupt", "in queue {}, the links of task {} disagree",
                      priority, index);
      }
      if (state[id].status != TaskStatus::kReady ||
          task.state != static_cast<uint32_t>(TaskStatus::kReady)) {
        return Broken("a task that is not ready is queued", "task {} is in queue {}", index,
                      priority);
      }
      if (static_cast<Urgency>(priority) != state[id].urgency.low || task.priority != priority) {
        return Broken("a task has the wrong priority",
                      "task {} is in queue {} with priority {}, and should have {}", index,
                      priority, task.priority, static_cast<int>(state[id].urgency.low));
      }
      if (place[index] < furthest) {
        return Broken("a ready queue is out of order", "in queue {}, task {} is behind task {}",
                      priority, index, Index(state.order[furthest]));
      }
      if (!state[id].may_lead) furthest = place[index];
      found |= Bit(id);
      previous = link;
      link = task.next;
    }
    if (kernel.queues[priority].tail != previous) {
      return Broken("a ready queue is corrupt", "the tail of queue {} is not its last task",
                    priority);
    }
    occupied |= (previous != 0 ? 1U : 0U) << priority;
  }
  if (found != state.ready) {
    return Broken("a ready task is in no queue", "task {} is ready",
                  Index(First(state.ready & ~found)));
  }
  if (*kernel.ready_mask != occupied) {
    return Broken("the ready mask is wrong", "it is {:#x}, and the queues make it {:#x}",
                  *kernel.ready_mask, occupied);
  }
  return std::nullopt;
}

}  // namespace ctxfuzz
