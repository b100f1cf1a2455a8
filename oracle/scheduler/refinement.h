// The refinement relation of the reference kernel: whether its data stands for an abstract state.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

// The kernel's variables, as words straight from the guest's memory.
struct ConcreteKernel {
  struct Task {
    uint32_t next;
    uint32_t prev;
    uint32_t state;  // The values of TaskStatus.
    uint32_t priority;
    uint32_t rest[12];
  };
  struct Queue {
    uint32_t head;
    uint32_t tail;
  };

  const uint32_t* curtid;
  const uint32_t* ready_mask;
  std::span<const Queue> queues;
  const Task* tasks;
  uint32_t tasks_address;  // What a guest pointer to the first task is.
};

struct RefinementError {
  std::string layer;  // The lowest that broke: "curtid" or "scheduler".
  std::string rule;   // The same for each breach of one rule.
  std::string explanation;
};

// `running` is the task that is running, or kNoTask.
std::optional<RefinementError> CheckRefinement(const ConcreteKernel& kernel, const State& state,
                                               TaskId running);

}  // namespace ctxfuzz
