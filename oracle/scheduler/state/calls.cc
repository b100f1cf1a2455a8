#include "oracle/scheduler/state/calls.h"

#include <fmt/format.h>

namespace ctxfuzz {

std::string Describe(const Call& call, int priority) {
  static constexpr const char* kFormats[kCallKinds] = {
      "work",
      "create task {task}, priority {priority}",
      "exit",
      "yield",
      "suspend task {task}",
      "resume task {task}",
      "give task {task} priority {priority}",
      "switch to task {task}",
      "delay {ticks}",
      "take semaphore {object}, timeout {ticks}",
      "give semaphore {object}",
      "lock mutex {object}, timeout {ticks}",
      "unlock mutex {object}",
      "lock the scheduler",
      "unlock the scheduler",
      "tick",
  };
  const std::string ticks = call.ticks == kForever ? "none" : std::to_string(call.ticks);
  return fmt::format(fmt::runtime(kFormats[static_cast<int>(call.kind)]),
                     fmt::arg("task", Index(call.task)), fmt::arg("priority", priority),
                     fmt::arg("object", call.object), fmt::arg("ticks", ticks));
}

}  // namespace ctxfuzz
