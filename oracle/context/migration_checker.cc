#include "oracle/context/migration_checker.h"

namespace ctxfuzz {

std::optional<Failure> MigrationChecker::OnResume(Core core, TaskId task, bool surely) {
  places_[Index(core)] = {task, surely};
  for (int other = 0; other < kMaxCores && task != kNoTask; ++other) {
    if (other == Index(core) || places_[other].task != task) continue;
    if (!places_[other].surely) {
      places_[other] = {};
      continue;
    }
    return Failure{.kind = FindingKind::kState,
                   .rule = "a task runs on two cores",
                   .title = fmt::format("task {} runs on two cores", Index(task)),
                   .explanation = {fmt::format("core {} resumed it while core {} was running it",
                                               Index(core), other)}};
  }
  return std::nullopt;
}

std::optional<Core> MigrationChecker::InterruptedOn(Core own, TaskId task) const {
  for (int other = 0; other < kMaxCores; ++other) {
    if (other != Index(own) && places_[other].task == task && !places_[other].surely)
      return static_cast<Core>(other);
  }
  return std::nullopt;
}

Failure MigrationChecker::NotSaved(TaskId task, Core from, Core to, uint32_t pc) {
  return {.kind = FindingKind::kState,
          .rule = "a task resumes before it is saved",
          .title = fmt::format("task {} was resumed before its registers were saved", Index(task)),
          .explanation = {fmt::format(
              "core {} was still switching it out, and core {} resumed it with other registers",
              Index(from), Index(to))},
          .pc = pc};
}

}  // namespace ctxfuzz
