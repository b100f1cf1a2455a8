#include "fuzz/kernel/triage/triage.h"

#include "fuzz/kernel/triage/core_shrink.h"
#include "fuzz/kernel/triage/tuning.h"
#include "oracle/kernel/stops.h"

namespace ctxfuzz {
namespace {

// In guest instructions, so that the outcome is the same on every machine.
constexpr uint64_t kRetimeInstructions = 20'000'000;

}  // namespace

Result<Triage> Triage::Open(const KernelBuild& build) {
  Triage triage(build);
  ASSIGN_OR_RETURN(triage.runner_, build.Open({.careful = true}));
  ASSIGN_OR_RETURN(triage.narrator_,
                   build.Open({.careful = true, .timeline = triage.timeline_.get()}));
  if (build.traits.preemptive) {
    ASSIGN_OR_RETURN(triage.gentle_, build.Open({.careful = true, .scribble = false}));
  }
  return triage;
}

std::optional<Failure> Triage::Judge(const Sequence& sequence) {
  std::optional<Failure> failure = runner_->Run(sequence);
  if (!failure || gentle_ == nullptr || failure->kind == FindingKind::kStack ||
      gentle_->Run(sequence)) {
    return failure;
  }
  return LiveDataBelowSp(*failure);
}

const std::vector<TimelineEvent>& Triage::Timeline(const Sequence& sequence) {
  narrator_->Run(sequence);
  return *timeline_;
}

Result<std::optional<FailingRun>> Triage::Reproduce(const Sequence& sequence) {
  Sequence candidate = sequence;
  std::optional<Failure> failure = Judge(candidate);
  if (!failure && guest().cores() > 1) return RetimeAmongCores(*this, sequence);
  if (!failure && build_->traits.preemptive && HasInterrupts(sequence)) {
    // Each interrupt at each instruction, until it comes too late. Then all of them at random.
    const uint64_t limit = counts().instructions + kRetimeInstructions;
    const int late = runner_->late_interrupts();
    for (size_t i = 0; i < 3 * sequence.steps.size() && !failure; ++i) {
      candidate = sequence;
      Interrupt& interrupt = candidate.steps[i / 3].interrupts[i % 3];
      if (!interrupt) continue;
      for (interrupt.after = 0; !(failure = Judge(candidate)); ++interrupt.after) {
        if (runner_->late_interrupts() > late || counts().instructions > limit ||
            interrupt.after == 4096) {
          break;
        }
      }
    }
    ASSIGN_OR_RETURN(const Mutator mutator, TuneMutator(*build_));
    for (Random random(1); !failure && counts().instructions < limit + kRetimeInstructions;) {
      mutator.Retime(candidate = sequence, random);
      failure = Judge(candidate);
    }
  }
  return failure ? std::optional(FailingRun{candidate, *failure}) : std::nullopt;
}

uint64_t Triage::work() const {
  // Starting a run, and an idle kernel's tick, each take the host as long as this many
  // instructions.
  constexpr uint64_t kForRun = 200;
  constexpr uint64_t kForTick = 60;
  const auto work_of = [](const RunCounts& counts) {
    return counts.instructions + kForRun * counts.sequences +
           kForTick * counts.lines[static_cast<int>(Line::kTick)];
  };
  return work_of(counts()) + work_of(narrator_->counts()) +
         (gentle_ != nullptr ? work_of(gentle_->counts()) : 0);
}

Result<Tracer*> Triage::OpenTracer() {
  if (tracer_ == nullptr) {
    ASSIGN_OR_RETURN(tracer_, Tracer::Open(*build_));
  }
  return tracer_.get();
}

}  // namespace ctxfuzz
