#include "fuzz/kernel/selftest/sensitivity.h"

#include "base/interrupt.h"
#include "emu/debug/disassemble.h"
#include "fuzz/kernel/search/evidence.h"
#include "fuzz/kernel/sensitivity/patches.h"

namespace ctxfuzz {
namespace {

constexpr uint64_t kDefaultRuns = 20'000;

std::vector<uint32_t> SwitchInstructions(const KernelBuild& build,
                                         const std::set<uint32_t>& executed) {
  const Words names = !build.traits.preemptive     ? Words{"ctxSwitch"}
                      : build.target->thumb_only() ? Words{"PendSV_Handler"}
                                                   : Words{"IRQ_Handler", "SVC_Handler"};
  // A label that is not marked as a function does not end the routine.
  const Symbol* current = nullptr;
  std::vector<uint32_t> instructions;
  for (const uint32_t pc : executed) {
    const Symbol* function = build.image->FunctionAt(pc);
    if (function != nullptr && (function->is_function || function->global)) current = function;
    if (current != nullptr && HasWord(names, current->name)) instructions.push_back(pc);
  }
  return instructions;
}

Status MeasureBuild(const KernelUnderTest& kernel, const KernelBuild& build,
                    const SearchOptions& search, const std::vector<uint32_t>& instructions,
                    Report& report, Progress& progress) {
  Words unnoticed;
  for (const uint32_t pc : instructions) {
    progress.Update(fmt::format("{}: skipping {}", build.target->name, build.image->Where(pc)));
    Image image = *build.image;
    image.Patch(pc, Nop(*build.target, build.target->thumb_only() || image.IsThumb(pc),
                        Disassemble(*build.target, image, pc).size));
    std::vector<KernelBuild> mutant = {build};
    mutant[0].image = std::make_shared<const Image>(std::move(image));
    ASSIGN_OR_RETURN(const SearchResult result, Search(kernel, mutant, search, nullptr));
    if (Interrupted()) return Ok();
    if (!result.hit)
      unnoticed.push_back("  " + DescribeInstruction(*build.target, *build.image, pc));
  }
  report.stats.measures["skipped_instructions"] += static_cast<double>(instructions.size());
  report.stats.measures["unnoticed_instructions"] += static_cast<double>(unnoticed.size());
  report.notes.push_back(fmt::format("{}, {}: the loss of {} of {} instructions was noticed{}",
                                     build.target->name, build.config.label,
                                     instructions.size() - unnoticed.size(), instructions.size(),
                                     unnoticed.empty() ? "" : ". Not noticed:"));
  Append(report.notes, unnoticed);
  return Ok();
}

}  // namespace

Status MeasureSensitivity(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                          const SessionOptions& options, Report& report, Progress& progress) {
  const SearchOptions search = {.runs = options.search.runs.value_or(kDefaultRuns),
                                .seed = options.search.seed};
  std::vector<BuildStats> per_build(builds.size());
  const Target* previous = nullptr;
  for (size_t i = 0; i < builds.size() && !Interrupted(); ++i) {
    const KernelBuild& build = builds[i];
    ASSIGN_OR_RETURN(const SearchResult whole, Search(kernel, {build}, search, &progress));
    AddCounts(report.stats, whole.counts);
    per_build[i] = whole.per_build[0];
    if (whole.hit) {
      RETURN_IF_ERROR(AddFinding(kernel, builds, build, whole.hit->sequence, options, report));
      break;
    }
    if (std::exchange(previous, build.target) == build.target) {
      report.ledger.AddGap("instructions were left out only in the first build of each target");
      continue;
    }
    const std::vector<uint32_t> instructions = SwitchInstructions(build, per_build[i].executed);
    if (instructions.empty()) report.ledger.AddDoubt("no instruction of the switch routine ran");
    RETURN_IF_ERROR(MeasureBuild(kernel, build, search, instructions, report, progress));
  }
  return RecordSearch(kernel, builds, per_build, options, report);
}

}  // namespace ctxfuzz
