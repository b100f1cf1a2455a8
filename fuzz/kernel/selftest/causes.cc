#include "fuzz/kernel/selftest/causes.h"

#include <algorithm>
#include <map>

#include "base/process.h"
#include "base/resources.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/triage/shrink.h"
#include "fuzz/kernel/triage/signature.h"
#include "fuzz/kernel/triage/smaller.h"

namespace ctxfuzz {
namespace {

template <typename Set>
bool Meet(const Set& a, const Set& b) {
  return std::ranges::any_of(a, [&](const auto& element) { return b.contains(element); });
}

std::set<FindingKind> KindsOf(const FaultCauses& fault) {
  std::set<FindingKind> kinds;
  for (const CauseTrial& trial : fault.trials) kinds.insert(trial.kind);
  return kinds;
}

}  // namespace

std::set<int> ChangedLines(std::string_view before, std::string_view after) {
  Words old_lines = SplitLines(before);
  std::erase_if(old_lines, [](const std::string& line) { return Trim(line).empty(); });
  const Words lines = SplitLines(after);
  // A hunk's lines need not have the file's spaces and comments.
  const auto same = [&](size_t i, size_t j) {
    return BareLine(old_lines[i]) == BareLine(lines[j]);
  };
  // The longest common subsequence of each two tails.
  std::vector common(old_lines.size() + 1, std::vector<int>(lines.size() + 1));
  for (size_t i = old_lines.size(); i-- > 0;) {
    for (size_t j = lines.size(); j-- > 0;) {
      common[i][j] =
          same(i, j) ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
    }
  }
  std::set<int> changed;
  for (size_t i = 0, j = 0; j < lines.size();) {
    if (i < old_lines.size() && same(i, j)) {
      ++i, ++j;
      continue;
    }
    changed.insert(static_cast<int>(j) + 1);
    ++(i < old_lines.size() && common[i + 1][j] >= common[i][j + 1] ? i : j);
  }
  return changed;
}

Result<std::set<std::string>> PatchedFunctions(const Fault& fault, const Image& image) {
  ASSIGN_OR_RETURN(const Path root, PlantFault(fault.hunks));
  std::set<std::string> patched;
  for (const Hunk& hunk : fault.hunks) {
    ASSIGN_OR_RETURN(const std::string planted, ReadFile(root / hunk.file));
    const std::set<int> changed = ChangedLines(*FindResource("guest/" + hunk.file), planted);
    std::map<int, std::string> functions;  // Of the lines with code.
    for (const LineRange& range : image.LineRanges()) {
      if (range.begin == range.end) continue;
      for (const SourceFrame& frame : image.FramesAt(range.begin)) {
        if (Path(frame.line.file).filename() != Path(hunk.file).filename()) continue;
        functions[frame.line.line] = frame.function;
      }
    }
    for (const int line : changed) {
      // A line without code belongs to the function before it, if that goes on or has just ended.
      const auto next = functions.upper_bound(line);
      if (next == functions.begin()) continue;
      const auto& [number, function] = *std::prev(next);
      const bool goes_on = next != functions.end() && next->second == function;
      if (number == line || goes_on || SplitLines(planted)[line - 1].starts_with(' ') ||
          Trim(SplitLines(planted)[line - 1]) == "}") {
        patched.insert(function);
      }
    }
  }
  return patched;
}

Result<CauseTrial> MeasureCauses(Triage& triage, const FailingRun& failing_run,
                                 const std::set<std::string>& patched) {
  const Image& image = *triage.build().image;
  const double before = CpuSeconds();
  const FailingRun shrunk = Shrink(triage, failing_run);
  ASSIGN_OR_RETURN(const Diagnosis diagnosis, Diagnose(triage, shrunk));
  CauseTrial trial = {.steps = SizeOf(shrunk.sequence).events,
                      .kind = shrunk.failure.kind,
                      .signature = SignatureOf("selftest", image, shrunk.failure, diagnosis),
                      .sequence = FormatSequence(shrunk.sequence),
                      .cpu_seconds = CpuSeconds() - before};
  for (const SourceFrame& cause : diagnosis.causes) {
    trial.causes.push_back(cause.function);
    if (trial.rank == 0 && patched.contains(cause.function)) trial.rank = trial.causes.size();
  }
  ASSIGN_OR_RETURN(Tracer* const tracer, triage.OpenTracer());
  tracer->Run(shrunk.sequence);
  for (const TracedInstruction& instruction : tracer->instructions()) {
    for (const SourceFrame& frame : image.FramesAt(instruction.pc)) {
      trial.patch_runs |= patched.contains(frame.function);
    }
  }
  return trial;
}

std::set<std::string> FaultCauses::Signatures() const {
  std::set<std::string> signatures;
  for (const CauseTrial& trial : trials) signatures.insert(trial.signature);
  return signatures;
}

CauseTotals SumCauses(const std::vector<FaultCauses>& faults) {
  CauseTotals totals;
  for (size_t i = 0; i < faults.size(); ++i) {
    const FaultCauses& fault = faults[i];
    totals.faults += fault.trials.empty() ? 0 : 1;
    totals.signatures += fault.Signatures().size();
    for (const CauseTrial& trial : fault.trials) {
      totals.ranked += trial.patch_runs ? 1 : 0;
      totals.in_first_three += trial.rank != 0 && trial.rank <= kCausesShown ? 1 : 0;
      totals.worst_cpu_seconds = std::max(totals.worst_cpu_seconds, trial.cpu_seconds);
    }
    for (const FaultCauses& other : std::span(faults).first(i)) {
      if (!Meet(KindsOf(fault), KindsOf(other)) || Meet(fault.patched, other.patched)) continue;
      ++totals.pairs;
      totals.colliding += Meet(fault.Signatures(), other.Signatures()) ? 1 : 0;
    }
  }
  return totals;
}

}  // namespace ctxfuzz
