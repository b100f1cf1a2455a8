#include "fuzz/kernel/triage/triage.h"

#include <functional>

#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {
namespace {

// Limits are in guest instructions, so that the outcome is the same on every machine. Each is
// about a second's work.
constexpr uint64_t kShrinkInstructions = 100'000'000;
constexpr uint64_t kRetimeInstructions = 20'000'000;

// Each makes an operation plainer in one way.
const std::function<void(Op&)> kSimplifications[] = {
    [](Op& op) { op.interrupts = {}; },
    [](Op& op) {
      op.interrupts = {op.interrupts[1], op.interrupts[2]};
    },
    [](Op& op) {
      op.interrupts = {op.interrupts[0], op.interrupts[2]};
    },
    [](Op& op) { op.interrupts[2] = {}; },
    [](Op& op) { op.values = Values::kTagged, op.mask = 0; },
    [](Op& op) { op.mask &= 0x00ff; },
    [](Op& op) { op.mask &= 0xff00; },
    [](Op& op) { op.mask &= 0x0f0f; },
    [](Op& op) { op.mask &= 0xf0f0; },
    [](Op& op) { op.mask &= 0x3333; },
    [](Op& op) { op.mask &= 0xcccc; },
    [](Op& op) { op.mask &= 0x5555; },
    [](Op& op) { op.mask &= 0xaaaa; },
    [](Op& op) { op.depth = 0; },
    [](Op& op) { op.depth /= 2; },
    [](Op& op) { op.stack_trim = 0; },
    [](Op& op) { op.integer_only = 0; },
    [](Op& op) { op.arg = 1; },
    [](Op& op) { op.arg = op.kind == OpKind::kWork ? op.arg & 2 : op.arg; },
    [](Op& op) { op.kind = op.kind == OpKind::kLoop ? op.kind : OpKind::kWork; },
    [](Op& op) { op.value = op.kind == OpKind::kLoop ? op.value % kMaxLoopCount / 2 : op.value; },
    [](Op& op) { op.value -= op.kind == OpKind::kLoop ? op.value / 16 : 0; },
    [](Op& op) { op.value -= op.kind == OpKind::kLoop && op.value != 0 ? 1 : 0; },
    [](Op& op) {
      for (OpInterrupt& interrupt : op.interrupts) interrupt.high_line = interrupt.uses_fpu = 0;
    },
    [](Op& op) {
      for (OpInterrupt& interrupt : op.interrupts) {
        if (interrupt.kind >= InterruptKind::kPlain) interrupt.arg = interrupt.arg % 64 / 2;
      }
    },
    [](Op& op) {
      for (OpInterrupt& interrupt : op.interrupts) {
        if (interrupt.kind != InterruptKind::kNone) interrupt.after = UINT16_MAX;
      }
    },
};

}  // namespace

Result<Triage> Triage::Open(const KernelBuild& build) {
  Triage triage(build);
  ASSIGN_OR_RETURN(triage.runner_, build.Open({.careful = true}));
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
  return Failure{.kind = FindingKind::kStack,
                 .rule = "live data below sp",
                 .title = "code keeps live data below sp",
                 .explanation = {"an interrupt may overwrite that memory, and when one did: " +
                                 failure->title}};
}

bool Triage::Improve(FailingRun& best, const Sequence& candidate) {
  if (candidate == best.sequence || counts().instructions > work_limit_) return false;
  const std::optional<Failure> failure = Judge(candidate);
  if (!failure || failure->kind != best.failure.kind || failure->rule != best.failure.rule ||
      (best.failure.registers & ~failure->registers) != 0) {
    return false;
  }
  best = {candidate, *failure};
  return true;
}

bool Triage::RemoveOps(FailingRun& best) {
  bool improved = false;
  for (size_t count = std::bit_floor(best.sequence.size()); count > 0; count /= 2) {
    for (size_t end = best.sequence.size(); end >= count;) {
      Sequence candidate = best.sequence;
      candidate.erase(candidate.begin() + end - count, candidate.begin() + end);
      const bool removed = Improve(best, candidate);
      improved |= removed;
      end -= removed || count > 2 ? count : 1;
    }
  }
  return improved;
}

bool Triage::SimplifyOps(FailingRun& best) {
  bool improved = false;
  for (size_t i = 0; i < best.sequence.size(); ++i) {
    for (const auto& simplify : kSimplifications) {
      for (Sequence candidate = best.sequence; simplify(candidate[i]), Improve(best, candidate);) {
        improved = true;
      }
    }
  }
  return improved;
}

FailingRun Triage::Shrink(FailingRun failing_run) {
  work_limit_ = counts().instructions + kShrinkInstructions;
  for (const Sequence& plain : SmokeSequences(build_->traits.preemptive)) {
    if (plain == failing_run.sequence || Improve(failing_run, plain)) break;
  }
  while (RemoveOps(failing_run) || SimplifyOps(failing_run)) {
  }
  return failing_run;
}

Result<std::optional<FailingRun>> Triage::Reproduce(const Sequence& sequence) {
  Sequence candidate = sequence;
  std::optional<Failure> failure = Judge(candidate);
  if (!failure && build_->traits.preemptive && HasInterrupts(sequence)) {
    // Each interrupt at each instruction, until it comes too late. Then all of them at random.
    const uint64_t limit = counts().instructions + kRetimeInstructions;
    const int late = runner_->late_interrupts();
    for (size_t i = 0; i < 3 * sequence.size() && !failure; ++i) {
      candidate = sequence;
      OpInterrupt& interrupt = candidate[i / 3].interrupts[i % 3];
      if (interrupt.kind == InterruptKind::kNone) continue;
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

std::string SignatureOf(const KernelUnderTest& kernel, const Failure& failure) {
  if (failure.violation) {
    return MakeSignature(failure.kind, failure.violation->finding.extra.at("model"),
                         kernel.name + "\n" + failure.rule);
  }
  std::string hint =
      failure.rule.substr(0, failure.rule.size() > 24 ? failure.rule.rfind(' ', 24) : 24);
  if (failure.registers != 0) {
    hint = RegisterName(std::countr_zero(failure.registers));
    const int last = static_cast<int>(std::bit_width(failure.registers)) - 1;
    if (!std::has_single_bit(failure.registers)) hint += "-" + RegisterName(last);
  }
  return MakeSignature(failure.kind, hint,
                       fmt::format("{}\n{}\n{}", kernel.name, failure.rule, failure.registers));
}

}  // namespace ctxfuzz
