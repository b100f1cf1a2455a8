#include "reports/report.h"

#include <algorithm>

#include "reports/evidence.h"

namespace ctxfuzz {

std::string DescribeWork(const Report& report) {
  const Stats& stats = report.stats;
  Words parts;
  const auto add = [&](uint64_t count, std::string_view noun) {
    if (count != 0) parts.push_back(Plural(count, noun));
  };
  add(stats.operations, "operation");
  add(stats.switches, "switch");
  add(stats.programs, "program");
  if (parts.empty() && !stats.counts.contains("proofs")) {
    parts.emplace_back(report.findings.empty() ? "nothing checked" : "no operation completed");
  }
  for (const auto& [name, count] : stats.counts) {
    std::string noun = ReplaceAll(name, "_", " ");
    if (count == 1 && noun.ends_with('s')) noun.pop_back();
    if (count != 0) parts.push_back(WithCommas(count) + " " + noun);
  }
  return fmt::format("{} in {:.1f} CPU-seconds", Join(parts, ", "), stats.cpu_seconds);
}

Stats& Stats::operator+=(const Stats& other) {
  operations += other.operations;
  switches += other.switches;
  programs += other.programs;
  cpu_seconds += other.cpu_seconds;
  for (const auto& [name, count] : other.counts) counts[name] += count;
  for (const auto& [name, value] : other.measures) measures[name] += value;
  return *this;
}

void MergeFindings(const std::vector<Finding>& more, std::vector<Finding>& findings) {
  for (const Finding& finding : more) {
    if (std::ranges::count(findings, finding.signature, &Finding::signature) == 0) {
      findings.push_back(finding);
    }
  }
}

void Report::Merge(const Report& other) {
  MergeFindings(other.findings, findings);
  for (const auto& [standing, more] : other.listed) MergeFindings(more, listed[standing]);
  sections.insert(sections.end(), other.sections.begin(), other.sections.end());
  stats += other.stats;
  ledger.Merge(other.ledger);
  for (const std::string& note : other.notes) {
    if (!HasWord(notes, note)) notes.push_back(note);
  }
}

std::string FormatReport(const Report& report) {
  std::string text;
  for (const std::string& note : report.notes) text += note + "\n";
  for (const auto& [standing, failures] : report.listed) {
    for (const Finding& failure : failures) {
      text += fmt::format("{}: {} ({}, {}): {}\n", standing, failure.title, failure.target,
                          failure.scope, failure.path);
    }
  }
  for (const ReportSection& section : report.sections) text += Join(section.text, "\n") + "\n";
  for (const Finding& finding : report.findings) text += "\n" + FormatFinding(finding);
  if (!report.findings.empty()) text += "\n";
  text += FormatEvidence(report.ledger, report.verdict());
  const std::string outcome = report.findings.empty() ? std::string(VerdictName(report.verdict()))
                                                      : Plural(report.findings.size(), "finding");
  return Printable(text + fmt::format("{}: {}\n", outcome, DescribeWork(report)));
}

}  // namespace ctxfuzz
