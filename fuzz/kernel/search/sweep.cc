#include "fuzz/kernel/search/sweep.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/kernel/search/evidence.h"
#include "fuzz/kernel/triage/mutes.h"
#include "fuzz/kernel/triage/tuning.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

constexpr uint64_t kDefaultSequences = 24;
constexpr size_t kLongestSequence = 20;
constexpr uint16_t kLongestOperation = 8192;  // In instructions.

constexpr OpInterrupt kProbes[] = {{.kind = InterruptKind::kTick},
                                   {.kind = InterruptKind::kGive, .high_line = 1},
                                   {.kind = InterruptKind::kUrgent, .uses_fpu = 1}};

struct Swept {
  std::set<uint32_t> interruptible;
  std::set<uint32_t> hit;
  BuildStats build_stats;
  std::map<std::string, uint64_t> muted_hits;
  std::optional<Sequence> failing;
  bool finished = false;
};

// Whether a sequence fails in a way that is not muted.
using FailureTest = std::function<bool(const Sequence&)>;

// The probe goes in the operation's last slot that is in use, or after it. So it also sweeps the
// handler of an interrupt that the operation has already.
std::optional<Sequence> SweepOperation(const Runner& runner, const FailureTest& fails,
                                       Sequence sequence, size_t index) {
  Op& op = sequence[index];
  OpInterrupt& slot = op.interrupts[op.interrupts[0].kind == InterruptKind::kNone ? 0 : 1];
  if (fails(sequence)) return sequence;
  const int late = runner.late_interrupts();
  for (const OpInterrupt& probe : kProbes) {
    for (slot = probe; slot.after < kLongestOperation; ++slot.after) {
      if (fails(sequence)) return sequence;
      if (runner.late_interrupts() > late) break;
    }
  }
  return std::nullopt;
}

Result<Swept> SweepBuild(const KernelUnderTest& kernel, const KernelBuild& build,
                         const SearchOptions& options, Seconds time) {
  Swept swept;
  ASSIGN_OR_RETURN(const Mutator mutator, TuneMutator(build));
  ASSIGN_OR_RETURN(
      const std::unique_ptr<Runner> runner,
      build.Open({.on_interrupt = [&](Machine& machine) { swept.hit.insert(machine.pc()); }}));
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> stepper,
                   build.Open({.on_instruction = [&](Machine& machine) {
                     if (machine.CanTake(kFirstIrq + CF_LINE_URGENT))
                       swept.interruptible.insert(machine.pc());
                   }}));
  swept.interruptible.clear();  // Nothing is raised while the kernel boots.
  Mutes mutes(kernel, build, options.muted);
  const FailureTest fails = [&](const Sequence& sequence) {
    if (!runner->Run(sequence)) return false;
    const std::optional<size_t> mute = mutes.Match(sequence);
    if (mute) ++swept.muted_hits[options.muted[*mute]];
    return !mute;
  };
  std::vector<Sequence> sequences = SmokeSequences(true);
  Random random(options.seed);
  const Stopwatch stopwatch;
  const uint64_t count = sequences.size() + options.runs.value_or(kDefaultSequences);
  for (size_t i = 0; i < count && !swept.failing && stopwatch.Elapsed() < time && !Interrupted();
       ++i) {
    Sequence sequence = i < sequences.size() ? sequences[i] : mutator.Generate(random);
    sequence.resize(std::min(sequence.size(), kLongestSequence));
    for (Op& op : sequence) op.interrupts = {op.interrupts[0]};
    stepper->Run(sequence);  // If it fails, so does the last part below.
    swept.finished = i + 1 == count;
    for (size_t index = 0; index < sequence.size() && !swept.failing; ++index) {
      // What comes after the next few operations has been swept from elsewhere.
      Sequence part(sequence.begin(), sequence.begin() + std::min(sequence.size(), index + 4));
      // A task that has been lost shows only when the others have nothing to do.
      part.insert(part.end(), 2, Op{.kind = OpKind::kDelay});
      swept.failing = SweepOperation(*runner, fails, part, index);
      if (swept.failing || part[index].interrupts[0].kind == InterruptKind::kNone) continue;
      part[index].interrupts = {};
      swept.failing = SweepOperation(*runner, fails, part, index);
    }
  }
  swept.build_stats = StatsOf(*runner);
  return swept;
}

}  // namespace

Status Sweep(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
             const SessionOptions& options, Report& report, Progress& progress) {
  const SearchOptions& search = options.search;
  const Seconds each = search.time.value_or(Seconds::max() / 2e6) *
                       std::min<size_t>(search.jobs, builds.size()) / builds.size();
  std::vector<std::optional<Result<Swept>>> results(builds.size());
  ParallelFor(builds.size(), search.jobs, [&](size_t i) {
    progress.Update(fmt::format("sweeping build {} of {}", i + 1, builds.size()));
    results[i] = SweepBuild(kernel, builds[i], search, each);
  });
  std::vector<BuildStats> per_build;
  std::map<std::string, uint64_t> muted_hits;
  for (size_t i = 0; i < builds.size(); ++i) {
    ASSIGN_OR_RETURN(const Swept swept, *results[i]);
    AddCounts(report.stats, swept.build_stats.counts);
    per_build.push_back(swept.build_stats);
    for (const auto& [signature, hits] : swept.muted_hits) muted_hits[signature] += hits;
    if (swept.failing) {
      if (report.findings.empty()) {
        RETURN_IF_ERROR(AddFinding(kernel, builds, builds[i], *swept.failing, options, report));
      }
      continue;
    }
    if (!swept.finished) report.ledger.AddGap("the time ended before all sequences were swept");
    const auto under_test = [&](uint32_t pc) { return !InHarness(*builds[i].image, pc); };
    const auto total = std::ranges::count_if(swept.interruptible, under_test);
    const auto hit = std::ranges::count_if(
        swept.interruptible, [&](uint32_t pc) { return under_test(pc) && swept.hit.contains(pc); });
    report.stats.measures["interruptible_instructions"] += static_cast<double>(total);
    report.stats.measures["interrupted_instructions"] += static_cast<double>(hit);
    report.notes.push_back(fmt::format("{}, {}: interrupted {} of {} interruptible instructions",
                                       builds[i].target->name, builds[i].config.label, hit, total));
  }
  RecordMutes(search.muted, muted_hits, report);
  return RecordSearch(builds, per_build, options.coverage, report);
}

}  // namespace ctxfuzz
