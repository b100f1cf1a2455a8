#include "fuzz/kernel/triage/signature.h"

namespace ctxfuzz {
namespace {

std::string RegistersHint(RegisterMask registers) {
  std::string hint = RegisterName(std::countr_zero(registers));
  const int last = static_cast<int>(std::bit_width(registers)) - 1;
  return std::has_single_bit(registers) ? hint : hint + "-" + RegisterName(last);
}

std::string RuleHint(const std::string& rule) {
  return rule.substr(0, rule.size() > 24 ? rule.rfind(' ', 24) : 24);
}

// Its function and its text, which an edit elsewhere leaves alone, as it does not its line number.
std::string AssertionAt(const Image& image, uint32_t pc) {
  const SourceFrame& frame = image.FramesAt(pc).back();
  const Result<std::string> source = ReadFile(frame.line.file);
  const Words lines = source.ok() ? SplitLines(StripBom(*source)) : Words();
  std::string text;
  if (frame.line.line > 0 && frame.line.line <= std::ssize(lines))
    text = lines[frame.line.line - 1];
  std::erase_if(text, [](char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; });
  return fmt::format("assertion in {}: {}", frame.function, text);
}

}  // namespace

Cause CauseOf(const SourceFrame& frame) {
  return {Path(frame.line.file).filename(), frame.line.line, frame.function};
}

bool IsOfScheduler(const Failure& failure) {
  return failure.kind == FindingKind::kSchedule ||
         (failure.kind == FindingKind::kState && !failure.layer.empty());
}

bool SameFamily(const Failure& a, const Failure& b) {
  return a.kind == b.kind || (IsOfScheduler(a) && IsOfScheduler(b));
}

std::string BrokenRule(const Image& image, const Failure& failure) {
  if (failure.kind == FindingKind::kSchedule) return "schedule";
  if (IsOfScheduler(failure)) return "refinement";
  if (failure.pc && failure.rule.starts_with("assertion at "))
    return AssertionAt(image, *failure.pc);
  return failure.rule;
}

std::string SignatureOf(const std::string& kernel, const Image& image, const Failure& failure,
                        const Diagnosis& diagnosis) {
  const std::string rule = BrokenRule(image, failure);
  if (!diagnosis.meeting.empty()) {
    // An assertion or a lost register is the same fault whichever calls lead to it.
    const bool by_calls =
        failure.kind == FindingKind::kSchedule || failure.kind == FindingKind::kHang;
    return MakeSignature(failure.kind,
                         by_calls                 ? RuleHint(diagnosis.meeting)
                         : failure.registers != 0 ? RegistersHint(failure.registers)
                                                  : RuleHint(rule),
                         fmt::format("{}\n{}\n{}", kernel, by_calls ? failure.rule : rule,
                                     by_calls ? diagnosis.meeting : ""));
  }
  const std::string function = diagnosis.causes.empty() ? "" : diagnosis.causes[0].function;
  std::string hint = function.empty() ? RuleHint(rule) : function;
  if (failure.registers != 0) hint = RegistersHint(failure.registers);
  if (failure.kind == FindingKind::kMonitor) hint = failure.extra.at("model");
  return MakeSignature(failure.kind, hint,
                       fmt::format("{}\n{}\n{}\n{}\n{}\n{}", kernel, rule, failure.registers,
                                   function, diagnosis.variable, diagnosis.race ? "race" : ""));
}

std::string SymptomSignatureOf(const std::string& kernel, const Failure& failure) {
  if (failure.kind == FindingKind::kMonitor) {
    return MakeSignature(failure.kind, failure.extra.at("model"), kernel + "\n" + failure.rule);
  }
  return MakeSignature(
      failure.kind,
      failure.registers != 0 ? RegistersHint(failure.registers) : RuleHint(failure.rule),
      fmt::format("{}\n{}\n{}", kernel, failure.rule, failure.registers));
}

}  // namespace ctxfuzz
