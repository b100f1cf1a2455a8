#include "oracle/context/isolation_checker.h"

namespace ctxfuzz {
namespace {

// A kernel may take this much from the bottom of a stack for a guard.
constexpr uint32_t kLargestGuard = 256;

Failure Breach(const char* rule, TaskId task, const std::string& what, std::string explanation) {
  return {.kind = FindingKind::kState,
          .rule = rule,
          .title = fmt::format("task {} {}", Index(task), what),
          .explanation = {std::move(explanation)},
          .layer = "context switch"};
}

std::string Allows(const Permissions& permissions, uint32_t address) {
  return fmt::format("the MPU lets it {} {:#010x}",
                     permissions.FirstAllowed({address, 1}, kMayWrite) ? "write" : "read", address);
}

// The first address of `all` outside `own` that can be read or written.
std::optional<uint32_t> FirstForeign(const Permissions& permissions, const AddressRange& all,
                                     const AddressRange& own) {
  const auto after = static_cast<uint32_t>(own.end());
  const auto below = permissions.FirstAllowed({all.begin, own.begin - all.begin}, kMayRead);
  return below ? below
               : permissions.FirstAllowed({after, static_cast<uint32_t>(all.end()) - after},
                                          kMayRead);
}

std::optional<Failure> FindHole(const IsolationContract& contract, const StackChecker& stacks,
                                const IsolationEvent& event) {
  const TaskId task = event.task;
  if (event.permissions == nullptr)
    return Breach("the MPU is off", task, "runs with the MPU off", "MPU_CTRL.ENABLE is clear");
  const Permissions& permissions = *event.permissions;
  const StackLayout& layout = stacks.layout();
  const uint32_t bottom = layout.bottom(task);
  const uint32_t size = contract.task_memory_size;
  const AddressRange memory = {contract.task_memory + Index(task) * size, size};
  const AddressRange stack = {bottom + kLargestGuard,
                              stacks.extent(task).top - bottom - kLargestGuard};
  for (const AddressRange& own : {stack, memory}) {
    if (const auto address = permissions.FirstDenied(own, kMayWrite)) {
      return Breach("a task cannot reach its own memory", task, "cannot reach its own memory",
                    fmt::format("the MPU denies it a write to {:#010x}, in its {}", *address,
                                own == stack ? "stack" : "data"));
    }
  }
  if (const auto address = FirstForeign(permissions, {layout.base, layout.end() - layout.base},
                                        {bottom - layout.margin, layout.stride()})) {
    return Breach("a task can reach another's memory", task,
                  fmt::format("can reach the stack of task {}", Index(layout.Nearest(*address))),
                  Allows(permissions, *address));
  }
  if (const auto address =
          FirstForeign(permissions, {contract.task_memory, kMaxTasks * size}, memory)) {
    return Breach(
        "a task can reach another's memory", task,
        fmt::format("can reach the data of task {}", (*address - contract.task_memory) / size),
        Allows(permissions, *address));
  }
  for (const AddressRange& kernel : contract.kernel_memory) {
    if (const auto address = permissions.FirstAllowed(kernel, kMayRead)) {
      Failure failure = Breach("a task can reach the kernel's memory", task,
                               "can reach the kernel's memory", Allows(permissions, *address));
      failure.address = *address;
      return failure;
    }
  }
  if (event.stack_limit >= bottom ||
      permissions.FirstDenied({bottom - 4, 4 + kLargestGuard}, kMayWrite))
    return std::nullopt;
  Failure failure =
      Breach("a stack's overflow would write", task, "could overflow its stack unseen",
             Allows(permissions, bottom - 4) + ", below its stack");
  failure.kind = FindingKind::kStack;
  return failure;
}

}  // namespace

std::optional<Failure> CheckIsolation(const IsolationContract& contract, const StackChecker& stacks,
                                      const IsolationEvent& event) {
  if (event.privileged) {
    return Breach("a task is privileged", event.task, "runs its own code privileged",
                  "CONTROL.nPRIV is clear, and it is in no system call");
  }
  std::optional<Failure> hole = FindHole(contract, stacks, event);
  if (hole && event.last_mpu_write != 0) hole->pc = event.last_mpu_write;
  return hole;
}

}  // namespace ctxfuzz
