#include "fuzz/kernel/search/sweep.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/search/evidence.h"
#include "fuzz/kernel/triage/mutes.h"
#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {
namespace {

constexpr uint64_t kSequencesForCore = 24;
constexpr uint64_t kSequencesForOtherFamily = 6;
constexpr size_t kLongestSwept = 20;
constexpr uint16_t kLongestOperation = 8192;  // In instructions.

// The handlers' actions of those families. With `every_object`, each is tried on all objects of its
// kind and not only the first.
std::vector<Interrupt> ProbesFor(const Guest& guest, FamilySet families, bool every_object) {
  std::vector<Interrupt> probes = {TickAfter(0), {.line = Line::kUrgent, .uses_fpu = true}};
  for (const Operation& operation : kOperations) {
    if (operation.code == Opcode::kTick || guest.from_handler[Index(operation.code)] == 0) continue;
    const ParameterRow& first = RowOf(operation.parameters[0]);
    const bool on_object = first.field == CallField::kObject;
    if ((families & Bit(operation.family)) == 0 ||
        (!every_object && operation.code != Opcode::kGive && operation.family == ApiFamily::kCore))
      continue;
    for (int16_t i = 0; i <= (on_object && every_object ? first.high : 0); ++i) {
      if (!guest.Has(operation.object, i)) continue;
      Action action = {operation.code};
      for (int k = 0; k < kMaxParameters; ++k)
        action.arguments[k].value = RowOf(operation.parameters[k]).low;
      if (on_object) action.arguments[0].value = i;
      if (operation.code == Opcode::kResume) action.arguments[0].by = Selector::kSuspended;
      probes.push_back({Line::kHigh, 0, action});
    }
  }
  return probes;
}

// How a run left the scenario, if it did. It must make the very calls that were written.
std::string Departure(const UserSequence& scenario, const Guest& guest,
                      const std::vector<TimelineEvent>& timeline) {
  const std::vector<Step>& steps = scenario.sequence.steps;
  const auto at = [&](size_t place) {
    return fmt::format("{}:{}", scenario.file, scenario.lines[place]);
  };
  std::vector<int> times(steps.size());  // That each was taken.
  uint32_t calls = 0;
  for (const TimelineEvent& event : timeline) {
    if (!event.place || event.kind == TimelineEvent::Kind::kSwap) continue;
    const Step& step = steps[event.place->step];
    const bool from_task = event.kind == TimelineEvent::Kind::kCall;
    calls += from_task;
    times[event.place->step] += from_task;
    const Action& asked = from_task ? step.action : step.interrupts[event.place->interrupt].action;
    const Action made = ActionOf(guest, event.call);
    bool same = asked.code == made.code;
    for (int i = 0; i < kMaxParameters; ++i) {
      same &= asked.arguments[i].by != Selector::kExact ||
              asked.arguments[i] == made.arguments[i] ||
              OperationOf(asked.code).parameters[i] == Parameter::kMutexToUnlock;
    }
    if (same) continue;
    const bool offered = (from_task ? guest.from_task : guest.from_handler)[Index(asked.code)] != 0;
    return fmt::format(
        "{}: {} ran `{}` in place of `{}`, {}", at(event.place->step),
        from_task ? fmt::format("task {}", Index(event.task)) : "the handler", FormatAction(made),
        FormatAction(asked),
        offered ? "which a correct application could not call there" : "which this kernel lacks");
  }
  StepCursor cursor;
  std::optional<size_t> left = cursor.Next(scenario.sequence);
  while (left && times[*left]-- > 0) left = cursor.Next(scenario.sequence);
  if (!left) return "";
  return at(*left) + (calls == kMaxSteps
                          ? fmt::format(": a run ends after {} steps", WithCommas(kMaxSteps))
                          : ": no task is left to take this step");
}

struct Swept {
  std::set<uint32_t> interruptible;
  std::set<uint32_t> hit;
  BuildStats stats;
  std::map<std::string, uint64_t> muted_hits;
  Successors successors;
  std::optional<Sequence> failing;
  std::string departure;
  bool out_of_time = false;
  bool step_was_full = false;
};

class Sweeper {
 public:
  Sweeper(const KernelUnderTest& kernel, const KernelBuild& build, const SearchOptions& options,
          Seconds time)
      : build_(build), options_(options), time_(time), mutes_(kernel, build, options.muted) {}

  Result<Swept> Run(const std::optional<UserSequence>& scenario) {
    ASSIGN_OR_RETURN(
        runner_,
        build_.Open({.on_interrupt = [&](Machine& machine) { swept_.hit.insert(machine.pc()); }}));
    const auto note = [&](Machine& machine) {
      if (machine.CanTake(kFirstIrq + static_cast<int>(Line::kUrgent)))
        swept_.interruptible.insert(machine.pc());
    };
    ASSIGN_OR_RETURN(stepper_, build_.Open({.timeline = &timeline_, .on_instruction = note}));
    swept_.interruptible.clear();  // Nothing is raised while the kernel boots.
    every_object_ = scenario.has_value();
    if (scenario) {
      SweepUserSequence(*scenario);
    } else {
      RETURN_IF_ERROR(SweepRandom());
    }
    swept_.stats = StatsOf(*runner_);
    return swept_;
  }

 private:
  bool Done() {
    swept_.out_of_time |= stopwatch_.Elapsed() >= time_ || Interrupted();
    return swept_.failing || swept_.out_of_time;
  }

  // Whether it fails in a way that is not muted.
  bool Fails(const Sequence& sequence, const Snapshot* from = nullptr) {
    if (!runner_->Run(sequence, from)) return false;
    if (const std::optional<size_t> mute = mutes_.Match(sequence)) {
      ++swept_.muted_hits[options_.muted[*mute]];
      swept_.successors = mutes_.successors();
      return false;
    }
    swept_.failing = sequence;
    return true;
  }

  // One more swap, from each core to each other.
  void SweepSwap(Sequence sequence, size_t place, const Snapshot* before) {
    auto& swaps = sequence.steps[place].swaps;
    Swap* const slot = std::ranges::find_if_not(swaps, &Swap::operator bool);
    swept_.step_was_full |= slot == swaps.end();
    const uint64_t start = runner_->counts().instructions;
    if (slot == swaps.end() || Fails(sequence, before)) return;
    const uint64_t length =
        std::min<uint64_t>(runner_->counts().instructions - start, kLongestOperation);
    const int cores = runner_->guest().cores();
    for (int pair = 0; pair < cores * cores; ++pair) {
      *slot = {static_cast<Core>(pair / cores), static_cast<Core>(pair % cores)};
      while (*slot && slot->after < length && !Done() && !Fails(sequence, before)) ++slot->after;
    }
  }

  // The probe comes after the interrupts that the step has already, so it sweeps their handlers
  // too.
  void SweepStep(Sequence sequence, size_t place) {
    // A task that has been lost shows only when the others have nothing to do.
    sequence.steps.resize(std::min(sequence.steps.size() + 2, kMaxSequenceLength),
                          {{Opcode::kDelay, {{{1}}}}});
    if (Done() || Fails(sequence)) return;
    const int late = runner_->late_interrupts();
    const std::vector<Interrupt> probes =
        ProbesFor(runner_->guest(), FamiliesOf(sequence), every_object_);
    auto& interrupts = sequence.steps[place].interrupts;
    Interrupt* slot = std::ranges::find_if_not(interrupts, &Interrupt::operator bool);
    swept_.step_was_full |= slot == interrupts.end();
    const std::shared_ptr<const Snapshot> before = runner_->RunTo(sequence, place);
    if (runner_->guest().cores() > 1) SweepSwap(sequence, place, before.get());
    const bool in_round = sequence.steps[place].overlaps;
    if (slot == interrupts.end() || (before == nullptr && !in_round)) return;
    for (Interrupt probe : probes) {
      if (probe.line != Line::kTick) probe.core = sequence.steps[place].core;
      for (*slot = probe; slot->after < kLongestOperation && !Done(); ++slot->after) {
        if (Fails(sequence, before.get()) || runner_->late_interrupts() > late) break;
      }
    }
  }

  // Both behind the step's own interrupts, and without them.
  void SweepBothWays(Sequence sequence, size_t place) {
    SweepStep(sequence, place);
    if (std::exchange(sequence.steps[place].interrupts, {})[0]) SweepStep(sequence, place);
  }

  void SweepUserSequence(const UserSequence& scenario) {
    const Sequence& sequence = scenario.sequence;
    if (Fails(sequence)) return;
    if (!stepper_->Run(sequence))
      swept_.departure = Departure(scenario, runner_->guest(), timeline_);
    for (size_t place = 0; place < sequence.steps.size() && build_.traits.preemptive; ++place) {
      if (!sequence.steps[place].is_loop()) SweepBothWays(sequence, place);
    }
  }

  Status SweepRandom() {
    ASSIGN_OR_RETURN(const Mutator mutator, TuneMutator(build_));
    const std::vector<Sequence> smoke = SmokeSequences(true);
    Random random(options_.seed);
    const uint64_t count = options_.runs.value_or(
        kSequencesForCore +
        kSequencesForOtherFamily * (std::popcount(runner_->guest().families()) - 1));
    for (size_t i = 0; i < smoke.size() + count && !Done(); ++i) {
      Sequence sequence = i < smoke.size() ? smoke[i] : mutator.Generate(random);
      sequence.steps.resize(std::min(sequence.steps.size(), kLongestSwept));
      for (Step& step : sequence.steps) step.interrupts = {step.interrupts[0]};
      stepper_->Run(sequence);  // If it fails, so does the last part below.
      for (size_t place = 0; place < sequence.steps.size(); ++place) {
        // What comes after the next few steps has been swept from elsewhere.
        Sequence part = sequence;
        part.steps.resize(std::min(part.steps.size(), place + 4));
        SweepBothWays(part, place);
      }
    }
    return Ok();
  }

  const KernelBuild& build_;
  const SearchOptions& options_;
  Seconds time_;
  Stopwatch stopwatch_;
  Mutes mutes_;
  std::vector<TimelineEvent> timeline_;
  bool every_object_ = false;
  Swept swept_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Runner> stepper_;
};

void NoteInterrupted(const KernelBuild& build, const Swept& swept, Report& report) {
  const auto under_test = [&](uint32_t pc) { return !InHarness(*build.image, pc); };
  const auto total = std::ranges::count_if(swept.interruptible, under_test);
  const auto hit = std::ranges::count_if(
      swept.interruptible, [&](uint32_t pc) { return under_test(pc) && swept.hit.contains(pc); });
  report.stats.measures["interruptible_instructions"] += static_cast<double>(total);
  report.stats.measures["interrupted_instructions"] += static_cast<double>(hit);
  report.notes.push_back(fmt::format("{}, {}: interrupted {} of {} interruptible instructions",
                                     build.target->name, build.config.label, hit, total));
}

}  // namespace

Result<UserSequence> ReadUserSequence(const Path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  UserSequence scenario = {file};
  ASSIGN_OR_RETURN(scenario.sequence, ParseSequence(text, scenario.file, &scenario.lines));
  if (!StepCursor().Next(scenario.sequence)) return Fail("{} has no step", scenario.file);
  return scenario;
}

Status Sweep(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
             const std::optional<UserSequence>& scenario, const SessionOptions& options,
             Report& report, Progress& progress) {
  const SearchOptions& search = options.search;
  if (scenario && !kernel.traits.preemptive && HasInterrupts(scenario->sequence)) {
    return Fail("{} has interrupts, and this port is cooperative", scenario->file);
  }
  if (scenario && CoresOf(scenario->sequence) > builds[0].cores()) {
    return Fail("{} is for {} cores, and this kernel has {}", scenario->file,
                CoresOf(scenario->sequence), builds[0].cores());
  }
  const Seconds each = search.time.value_or(Seconds::max() / 2e6) *
                       std::min<size_t>(search.jobs, builds.size()) / builds.size();
  std::vector<Result<Swept>> results(builds.size(), Error{});
  ParallelFor(builds.size(), search.jobs, [&](size_t i) {
    progress.Update(fmt::format("sweeping build {} of {}", i + 1, builds.size()));
    results[i] = Sweeper(kernel, builds[i], search, each).Run(scenario);
  });
  std::vector<BuildStats> per_build;
  std::map<std::string, uint64_t> muted_hits;
  for (size_t i = 0; i < builds.size(); ++i) {
    ASSIGN_OR_RETURN(const Swept swept, results[i]);
    AddCounts(report.stats, swept.stats.counts);
    per_build.push_back(swept.stats);
    for (const auto& [signature, hits] : swept.muted_hits) muted_hits[signature] += hits;
    NoteSuccessors(swept.successors, report);
    report.ledger.AddDoubt(swept.departure);
    if (swept.failing && report.findings.empty()) {
      RETURN_IF_ERROR(AddFinding(kernel, builds, builds[i], *swept.failing, options, report));
    }
    if (swept.failing || !kernel.traits.preemptive) continue;
    if (swept.out_of_time) report.ledger.AddGap("the time ended before the sweep did");
    if (swept.step_was_full)
      report.ledger.AddGap("a step with three interrupts or swaps was swept only without them");
    NoteInterrupted(builds[i], swept, report);
  }
  RecordMutes(search.muted, muted_hits, report);
  return RecordSearch(kernel, builds, per_build, options, report);
}

}  // namespace ctxfuzz
