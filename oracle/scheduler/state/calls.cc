#include "oracle/scheduler/state/calls.h"

#include <fmt/format.h>

namespace ctxfuzz {

std::string Describe(const Call& call, int priority) {
  const std::string ticks = call.ticks == kForever ? "none" : std::to_string(call.ticks);
  return fmt::format(fmt::runtime(OperationOf(call.code).wording),
                     fmt::arg("task", Index(call.task)), fmt::arg("priority", priority),
                     fmt::arg("object", call.object), fmt::arg("ticks", ticks));
}

}  // namespace ctxfuzz
