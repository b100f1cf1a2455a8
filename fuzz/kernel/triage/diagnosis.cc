#include "fuzz/kernel/triage/diagnosis.h"

#include "fuzz/kernel/triage/core_diagnosis.h"
#include "fuzz/kernel/triage/edits.h"
#include "fuzz/kernel/triage/signature.h"
#include "fuzz/kernel/triage/tuning.h"
#include "fuzz/kernel/triage/window.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMostCauses = 5;
// Runs to compare with. Each group also ends after this many guest instructions.
constexpr int kNeighbors = 600;
constexpr int kUnrelated = 200;
constexpr uint64_t kComparedInstructions = 1'500'000;
// A neighbour is at most this many steps longer than the sequence.
constexpr size_t kMostStepsAdded = 4;
// In nats. Between two sequences with one fault, a predicate's suspicion varies by about this much.
constexpr double kContenderMargin = 1.5;

struct Suspect {
  Predicate predicate;
  uint32_t pc;  // At which it last held.
  bool in_last_call;
  std::string variable;  // That its line writes, or else reads.
};

// Each predicate of the failing run, in the order in which they came to hold.
class Spectrum {
 public:
  // The tracer's last run is the failing one.
  Spectrum(Tracer& tracer, const Failure& failure, std::optional<uint32_t> blamed);

  void Count(Tracer& tracer, Tally RankedPredicate::*tally);
  // Once all runs are counted.
  void DropStraightCode();
  void WeighFunctions(const Image& image);

  std::vector<Suspect> suspects;
  std::vector<RankedPredicate> ranked;

 private:
  std::map<uint64_t, std::set<uint32_t>> ways_;  // That each instruction went on.
  std::set<std::pair<uint32_t, uint32_t>> calls_;
  std::set<std::string> touch_data_;
};

// The addresses of the instructions of the last call, and of those that wrote what it read.
std::set<uint32_t> RecentInstructions(const Tracer& tracer) {
  std::set<uint32_t> recent;
  std::map<uint32_t, uint32_t> writers;
  for (size_t i = 0; i < tracer.instructions().size(); ++i) {
    const uint32_t pc = tracer.instructions()[i].pc;
    const bool last_call = i >= tracer.last_call_begins();
    if (last_call) recent.insert(pc);
    for (const TracedAccess& access : tracer.KernelAccesses(i)) {
      if (access.write) writers[access.address] = pc;
      if (!access.write && last_call && writers.contains(access.address)) {
        recent.insert(writers[access.address]);
      }
    }
  }
  return recent;
}

using LineKey = std::pair<std::string, int>;

LineKey LineOf(const Image& image, uint32_t pc) {
  const SourceFrame& frame = image.FramesAt(pc).back();
  return {frame.function, frame.line.line};
}

// Of several, the first by name, so that the order of the instructions does not matter.
std::map<LineKey, std::string> VariablesOfLines(const Tracer& tracer) {
  std::set<std::tuple<uint32_t, bool, uint32_t>> accesses;
  for (size_t i = 0; i < tracer.instructions().size(); ++i) {
    for (const TracedAccess& access : tracer.KernelAccesses(i)) {
      accesses.emplace(tracer.instructions()[i].pc, !access.write, access.address);
    }
  }
  std::set<std::tuple<LineKey, bool, std::string>> named;
  for (const auto& [pc, read, address] : accesses) {
    named.emplace(LineOf(tracer.image(), pc), read, tracer.image().VariableAt(address));
  }
  std::map<LineKey, std::string> variables;
  for (const auto& [line, read, name] : named) variables.try_emplace(line, name);
  return variables;
}

Spectrum::Spectrum(Tracer& tracer, const Failure& failure, std::optional<uint32_t> blamed) {
  const Image& image = tracer.image();
  std::set<LineKey> recent;
  for (const uint32_t pc : RecentInstructions(tracer)) recent.insert(LineOf(image, pc));
  std::map<LineKey, std::string> variables = VariablesOfLines(tracer);
  for (const auto& [line, variable] : variables) touch_data_.insert(line.first);
  const bool of_context = failure.kind == FindingKind::kRegister ||
                          failure.kind == FindingKind::kStack ||
                          failure.kind == FindingKind::kFault;

  const Tracer::Predicates predicates = tracer.FindPredicates();
  std::vector<std::pair<Predicate, Tracer::Extent>> in_order(predicates.begin(), predicates.end());
  std::ranges::stable_sort(in_order, {}, [](const auto& entry) { return entry.second.first; });
  for (const auto& [predicate, extent] : in_order) {
    const uint32_t pc = tracer.instructions()[extent.last].pc;
    const SourceFrame& frame = image.FramesAt(pc).back();
    const LineKey line = LineOf(image, pc);
    suspects.push_back({predicate, pc, extent.last >= tracer.last_call_begins(), variables[line]});
    ranked.push_back({.kind = predicate.kind,
                      .function = frame.function,
                      .recent = recent.contains(line),
                      .blamed = blamed && LineOf(image, *blamed) == line,
                      .in_switch = of_context && Lowercase(frame.line.file).ends_with(".s"),
                      .in_binding = IsBuiltInBinding(frame.line.file)});
  }
  Count(tracer, &RankedPredicate::failing);
}

void Spectrum::Count(Tracer& tracer, Tally RankedPredicate::*tally) {
  const Tracer::Predicates predicates = tracer.FindPredicates();
  calls_.insert(tracer.calls().begin(), tracer.calls().end());
  for (size_t i = 0; i < suspects.size(); ++i) {
    ++(ranked[i].*tally).runs;
    (ranked[i].*tally).holds += predicates.contains(suspects[i].predicate) ? 1 : 0;
  }
  for (const auto& [predicate, extent] : predicates) {
    if (predicate.kind == RankedPredicate::Kind::kBranchGoes) {
      ways_[predicate.subject].insert(predicate.outcome);
    }
  }
}

// An instruction that always goes on the same way says nothing that its line does not.
void Spectrum::DropStraightCode() {
  size_t kept = 0;
  for (size_t i = 0; i < suspects.size(); ++i) {
    const Predicate& predicate = suspects[i].predicate;
    if (predicate.kind == RankedPredicate::Kind::kBranchGoes &&
        ways_[predicate.subject].size() < 2) {
      continue;
    }
    std::swap(suspects[kept], suspects[i]);
    std::swap(ranked[kept++], ranked[i]);
  }
  suspects.resize(kept);
  ranked.resize(kept);
}

void Spectrum::WeighFunctions(const Image& image) {
  std::map<std::string, std::set<std::string>> callers;
  std::set<std::string> calling;
  const auto add = [&](const SourceFrame& caller, const SourceFrame& callee) {
    // A binding may call the kernel from a task and from a handler, and that is one use.
    callers[callee.function].insert(caller.function.starts_with("cf_") ? "" : caller.function);
    calling.insert(caller.function);
  };
  for (const auto& [from, to] : calls_) add(image.FramesAt(from).back(), image.FramesAt(to)[0]);
  for (const auto& [pc, ways] : ways_) {
    const std::vector<SourceFrame>& frames = image.FramesAt(static_cast<uint32_t>(pc));
    for (size_t i = 1; i < frames.size(); ++i) add(frames[i - 1], frames[i]);
  }
  for (RankedPredicate& predicate : ranked) {
    const std::string& function = predicate.function;
    predicate.callers = static_cast<int>(callers[function].size());
    predicate.inert = !touch_data_.contains(function) &&
                      (!calling.contains(function) || callers[function].empty());
  }
}

// Neighbours that fail have neighbours too, which washes out what the sequence has by chance. One
// that fails in another call may have met another fault, and counts for neither side.
void CompareWithOtherRuns(Tracer& tracer, bool preemptive, const FailingRun& failing_run,
                          Spectrum& spectrum) {
  const Guest& guest = tracer.runner().guest();
  const Opcode last_call = tracer.last_call();
  const std::optional<Failure> own = tracer.Run(failing_run.sequence);
  const uint64_t& spent = tracer.runner().counts().instructions;
  std::vector<Sequence> failing = {failing_run.sequence};
  Random random(1);
  uint64_t limit = spent + kComparedInstructions;
  for (int i = 0; i < kNeighbors && spent < limit; ++i) {
    const Sequence neighbor = Neighbor(random.Pick(failing), guest, preemptive, random);
    if (neighbor.steps.size() > failing[0].steps.size() + kMostStepsAdded ||
        std::ranges::count(failing, neighbor) != 0) {
      continue;
    }
    const std::optional<Failure> failure = tracer.Run(neighbor);
    if (!failure) {
      spectrum.Count(tracer, &RankedPredicate::near);
    } else if (own && SameFamily(*failure, *own) && tracer.last_call() == last_call) {
      spectrum.Count(tracer, &RankedPredicate::failing);
      failing.push_back(neighbor);
    }
  }
  random = Random(2);
  limit = spent + kComparedInstructions;
  for (int i = 0; i < kUnrelated && spent < limit; ++i) {
    if (!tracer.Run(
            UnrelatedSequence(guest, preemptive, FamiliesOf(failing_run.sequence), random))) {
      spectrum.Count(tracer, &RankedPredicate::unrelated);
    }
  }
}

// Only stepping with all registers in view places a stray write, or a lost register.
Result<std::optional<uint32_t>> FindBlamed(const KernelBuild& build,
                                           const FailingRun& failing_run) {
  const Failure& failure = failing_run.failure;
  if (failure.kind == FindingKind::kSchedule || failure.kind == FindingKind::kState) {
    return failure.pc;
  }
  Trace trace(kInstructionsSearched);
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   build.Open({.careful = true, .trace = &trace}));
  const std::optional<Failure> traced = runner->Run(failing_run.sequence);
  const Image& image = *build.image;
  const std::optional<uint32_t> blamed =
      BlamedInstruction(image, trace, traced && traced->SameAs(failure) ? *traced : failure);
  // Any code may write the registers that the return from an interrupt is to restore.
  const uint32_t last = trace.LastInstruction();
  const bool by_return = failure.rule == kLostAcrossInterrupt && blamed &&
                         !InHarness(image, last) &&
                         image.FunctionAt(*blamed) != image.FunctionAt(last);
  return by_return ? last : blamed;
}

void AddCause(Diagnosis& diagnosis, const SourceFrame& cause) {
  if (diagnosis.causes.size() < kMostCauses &&
      std::ranges::count(diagnosis.causes, cause.function, &SourceFrame::function) == 0) {
    diagnosis.causes.push_back(cause);
  }
}

}  // namespace

// A register that is lost is one that nothing wrote, so failing a writer of it, take the
// instruction that restored the others.
std::optional<uint32_t> BlamedInstruction(const Image& image, const Trace& trace,
                                          const Failure& failure) {
  const RegisterMask lost = failure.registers;
  if (failure.pc || lost == 0) return failure.pc;
  const RegisterMask bank = (lost & kCalleeSavedFloat) != 0 ? kCalleeSavedFloat : 0;
  const std::vector<uint32_t> recent = trace.Writers(~RegisterMask{0});
  const auto left_harness =
      std::ranges::find_if_not(recent, [&](uint32_t pc) { return InHarness(image, pc); });
  const auto call_began =
      std::find_if(left_harness, recent.end(), [&](uint32_t pc) { return InHarness(image, pc); });
  for (const RegisterMask registers : {lost, bank, kCalleeSavedCore, RegisterRange(kSp, 1)}) {
    for (const uint32_t pc : trace.Writers(registers)) {
      if (std::find(left_harness, call_began, pc) != call_began) return pc;
    }
  }
  return std::nullopt;
}

Result<Diagnosis> Diagnose(Triage& triage, const FailingRun& failing_run) {
  if (triage.guest().cores() > 1) return DiagnoseAmongCores(triage, failing_run);
  const KernelBuild& build = triage.build();
  const Failure& failure = failing_run.failure;
  ASSIGN_OR_RETURN(const std::optional<uint32_t> blamed, FindBlamed(build, failing_run));
  ASSIGN_OR_RETURN(Tracer* const tracer, triage.OpenTracer());
  tracer->Run(failing_run.sequence);
  Spectrum spectrum(*tracer, failure, blamed);
  CompareWithOtherRuns(*tracer, build.traits.preemptive, failing_run, spectrum);
  spectrum.DropStraightCode();
  spectrum.WeighFunctions(*build.image);
  const std::vector<size_t> ranking = RankFunctions(spectrum.ranked);

  Diagnosis diagnosis;
  const std::optional<Window> window = FindWindow(triage, *tracer, failing_run.sequence);
  if (window) diagnosis.details = window->details;
  // A switch that loses a register does so wherever the task was.
  diagnosis.race = window && !window->causes.empty() && failure.kind != FindingKind::kRegister;
  if (diagnosis.race) {
    for (const SourceFrame& cause : window->causes) AddCause(diagnosis, cause);
    diagnosis.variable = window->variable;
    diagnosis.stack = window->stack;
    diagnosis.despite_mask = window->despite_mask;
    diagnosis.confidence = window->confidence;
    diagnosis.mark.window = window->instructions;
  } else if (!ranking.empty()) {
    const Suspect& best = spectrum.suspects[ranking[0]];
    const RankedPredicate& counts = spectrum.ranked[ranking[0]];
    // Which line of a switch is blamed, and so which variable, is a matter of chance.
    if (!counts.blamed && !counts.in_switch) diagnosis.variable = best.variable;
    diagnosis.confidence = ConfidenceOf(spectrum.ranked, ranking);
    diagnosis.mark = {.predicate = best.predicate,
                      .in_last_call = best.in_last_call,
                      .rare = counts.unrelated.holds * 20 < counts.unrelated.runs};
    for (size_t i = 0; i < spectrum.ranked.size(); ++i) {
      if (Suspicion(spectrum.ranked[i]) >= Suspicion(counts) - kContenderMargin) {
        diagnosis.contenders.insert(LineOf(*build.image, spectrum.suspects[i].pc));
      }
    }
  }
  for (const size_t place : ranking) {
    AddCause(diagnosis, build.image->FramesAt(spectrum.suspects[place].pc).back());
  }
  return diagnosis;
}

bool MayBeOneFault(const Diagnosis& first, const Diagnosis& second) {
  if (first.race != second.race || second.causes.empty()) return false;
  const SourceFrame& cause = second.causes[0];
  if (!first.race) return first.contenders.contains({cause.function, cause.line.line});
  // A mask that lets in a handler which calls the kernel spoils every critical section.
  if (first.despite_mask && second.despite_mask) return true;
  // With no variable, several are unprotected.
  return HasWord(first.stack, cause.function) &&
         (first.variable == second.variable || first.variable.empty() || second.variable.empty());
}

}  // namespace ctxfuzz
