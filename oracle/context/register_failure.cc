#include "oracle/context/register_failure.h"

#include "oracle/context/registers.h"

namespace ctxfuzz {
namespace {

// The explanation shows no more than this many. JSON has them all.
constexpr size_t kRegistersShown = 2;

std::string Hex(int index, uint64_t value) {
  return fmt::format("{:#0{}x}", value, index >= kD0 ? 18 : 10);
}

}  // namespace

Failure RegisterFailure(TaskId task, Across across, const RegisterFile& before,
                        const RegisterFile& after, RegisterMask changed, uint32_t last_step) {
  const bool one = std::has_single_bit(changed);
  const bool interrupt = across == Across::kInterrupt;
  Failure failure = {.kind = FindingKind::kRegister,
                     .rule = interrupt ? kLostAcrossInterrupt : "lost across a call",
                     .title = fmt::format("register{} {} {} not restored{}", one ? "" : "s",
                                          ListRegisters(changed), one ? "was" : "were",
                                          interrupt ? " after an interrupt" : ""),
                     .layer = across == Across::kCall ? "" : "context switch",
                     .registers = changed};
  const std::string left =
      task == kNoTask ? "a handler left with" : fmt::format("task {} left with", Index(task));
  for (int i = 0; i < kRegisterCount; ++i) {
    if ((changed >> i & 1) == 0) continue;
    RegisterChange change = {i, before.values[i], after.values[i], ""};
    if (const auto origin =
            OriginOf(change.actual, kMaxTasks, kCalleeSavedCore | kCalleeSavedFloat, last_step)) {
      change.origin = fmt::format("task {}'s {}, from step {}", origin->task,
                                  RegisterName(origin->index), origin->step);
    }
    if (failure.changes.size() < kRegistersShown) {
      const std::string name = RegisterName(i);
      failure.explanation.push_back(
          fmt::format("{:<19} {} = {}", left, name, Hex(i, change.expected)));
      failure.explanation.emplace_back(Trim(fmt::format("and came back with  {} = {}    {}", name,
                                                        Hex(i, change.actual), change.origin)));
    }
    failure.changes.push_back(change);
  }
  if (failure.changes.size() > kRegistersShown) {
    failure.explanation.push_back(
        fmt::format("and likewise {} more", failure.changes.size() - kRegistersShown));
  }
  return failure;
}

}  // namespace ctxfuzz
