#include <algorithm>

#include "reports/campaign/night_ledger.h"
#include "reports/formats/formats.h"

namespace ctxfuzz {
namespace {

// GitHub takes 1 MB as the summary of a job.
constexpr size_t kMaxMarkdownRows = 100;
constexpr size_t kMaxCellBytes = 1000;

// A code span, which unlike escaped text is never turned into a link or a mention.
std::string Code(std::string_view text) {
  const std::string line = ReplaceAll(Printable(text.substr(0, kMaxCellBytes)), "\n", " ");
  std::string fence = "`";
  while (Contains(line, fence)) fence += '`';
  return Trim(line).empty() ? "" : fmt::format("{0} {1} {0}", fence, line);
}

// Dialects disagree on how to escape a bar in a table's code span, so a broken bar stands in.
std::string Cell(std::string_view text) { return Code(ReplaceAll(text, "|", "\u00a6")); }

std::string Rows(Words rows) {
  const size_t count = rows.size();
  rows.resize(std::min(count, kMaxMarkdownRows));
  return Join(rows, "\n") + "\n" +
         (count > kMaxMarkdownRows ? fmt::format("\nand {} more\n", count - kMaxMarkdownRows) : "");
}

}  // namespace

std::string FormatMarkdown(const Summary& summary) {
  std::string text = fmt::format("## ctxfuzz: {}\n\nNight {}, verdict **{}**. {}.\n",
                                 summary.Headline(), Code(summary.night().name),
                                 VerdictName(summary.verdict()), summary.night().work.Describe());
  Words rows;
  for (const TrackedFinding& tracked : summary.findings) {
    const Finding& finding = tracked.finding;
    rows.push_back(fmt::format("| {} {} | {} | {} | {} | {} |", tracked.Label(),
                               Cell(tracked.muted), Cell(finding.title), Cell(finding.target),
                               WithCommas(tracked.count), Cell(finding.signature)));
  }
  if (!rows.empty()) {
    text += "\n| Status | Finding | Target | Hits | Signature |\n|---|---|---|--:|---|\n";
    text += Rows(std::exchange(rows, {}));
  }
  text += "\n### Evidence\n\n";
  for (const Detail& detail : DescribeNight(summary)) {
    for (const std::string& line : detail.lines)
      text += fmt::format("- {}: {}\n", detail.label, Code(line));
  }
  for (const std::string& note : summary.notes) rows.push_back("- " + Code(note));
  if (!rows.empty()) text += "\n### Notes\n\n" + Rows(std::exchange(rows, {}));
  for (const std::string& problem : summary.problems) rows.push_back("- " + Code(problem));
  if (!rows.empty()) text += "\n### Problems of the run\n\n" + Rows(std::exchange(rows, {}));
  for (const auto& [name, work] : summary.searches) {
    const std::string proof = summary.DescribeProof(name);
    rows.push_back(
        fmt::format("- {}: {}{}", Code(name), work.Describe(), proof.empty() ? "" : "; " + proof));
  }
  return text + "\n### What was checked\n\n" + Rows(rows);
}

}  // namespace ctxfuzz
