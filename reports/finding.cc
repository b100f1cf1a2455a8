#include "reports/finding.h"

#include <algorithm>
#include <cctype>

#include "base/hash.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMaxHintLength = 32;

}  // namespace

std::string MakeSignature(FindingKind kind, std::string_view hint, std::string_view identity) {
  std::string signature = fmt::format("{}-", KindName(kind));
  for (const char c : Lowercase(hint.substr(0, kMaxHintLength)) + "-") {
    if (std::isalnum(static_cast<uint8_t>(c)) != 0) {
      signature += c;
    } else if (!signature.ends_with('-')) {
      signature += '-';
    }
  }
  return signature + HexHash(fmt::format("{}\n{}", hint, identity), 6);
}

std::string SuccessorNote(const std::string& symptom, const Words& signatures) {
  return fmt::format("the muted {} stands for every fault with its symptom. Write {} in its place",
                     symptom, Join(signatures, " and "));
}

std::string FormatCause(const Cause& cause) {
  if (cause.file.empty()) return cause.function;
  return fmt::format("{}:{} in {}", cause.file, cause.line, cause.function);
}

std::string FormatFinding(const Finding& finding) {
  std::vector<Detail> details = finding.details;
  if (!finding.causes.empty()) {
    Words& lines = details.emplace_back(Detail{"causes", {}}).lines;
    for (const Cause& cause : finding.causes) {
      if (lines.size() < kCausesShown) lines.push_back(FormatCause(cause));
    }
    if (!finding.confidence.empty()) lines.push_back("confidence " + finding.confidence);
  }
  if (!finding.caveat.empty()) details.push_back({"caveat", {finding.caveat}});
  if (!finding.path.empty()) {
    details.push_back({"replay", {QuoteWords({"ctxfuzz", "replay", finding.path})}});
  }
  size_t width = 0;
  for (const Detail& detail : details) width = std::max(width, detail.label.size());

  std::string text = fmt::format("{:<47}  {}{}{}\n", finding.title, finding.target,
                                 finding.scope.empty() ? "" : ", ", finding.scope);
  for (const std::string& line : finding.explanation) text += fmt::format("  {}\n", line);
  for (const Detail& detail : details) {
    std::string_view label = detail.label;
    for (const std::string& line : detail.lines) {
      text += fmt::format("  {:<{}}  {}\n", std::exchange(label, ""), width, line);
    }
  }
  return Printable(text);
}

}  // namespace ctxfuzz
