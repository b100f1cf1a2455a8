#include "reports/campaign/formats.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reports/html/page.h"

namespace ctxfuzz {
namespace {

// Of each sort of line, so that the verdict does not scroll away.
constexpr size_t kMaxShown = 20;

// All but the findings.
Report AsReport(const Summary& summary) {
  Report report = {.stats = summary.night().work.stats, .notes = summary.problems};
  report.stats.counts["jobs"] = summary.night().work.jobs;
  for (const BuildRecord& build : summary.builds) {
    if (build.outcome != kBuildSkipped) continue;
    report.ledger.Skip(BuildItem(build.target, build.compiler), build.detail);
  }
  return report;
}

Json TrackedToJson(const TrackedFinding& tracked) {
  Json json = FindingToJson(tracked.finding);
  json["status"] = StandingName(tracked.standing);
  json["confirmed"] = tracked.confirmed;
  json["count"] = tracked.count;
  json["first_seen"] = FormatTimestamp(tracked.first_seen);
  json["last_seen"] = FormatTimestamp(tracked.last_seen);
  if (!tracked.muted.empty()) json["reason"] = tracked.muted;
  return json;
}

}  // namespace

std::string FormatForTerminal(const Summary& summary) {
  std::string text;
  Words lines;
  size_t in_full = 0;
  for (const TrackedFinding& tracked : summary.findings) {
    const Finding& finding = tracked.finding;
    if (tracked.open() && tracked.standing <= Standing::kBackAgain && in_full++ < kMaxShown) {
      text += fmt::format("{}: {}\n", tracked.Label(), FormatFinding(finding));
    } else {
      lines.push_back(fmt::format("{}: {}  {}", tracked.Label(), finding.signature,
                                  tracked.muted.empty() ? finding.title : tracked.muted));
    }
  }
  const auto add = [&] {
    for (size_t i = 0; i < std::min(lines.size(), kMaxShown); ++i) text += lines[i] + "\n";
    if (lines.size() > kMaxShown) text += fmt::format("and {} more\n", lines.size() - kMaxShown);
    lines.clear();
  };
  add();
  lines = AsReport(summary).ledger.Gaps();
  add();
  for (const std::string& problem : summary.problems) lines.push_back("problem: " + problem);
  add();
  return Printable(text + fmt::format("{}: {}. {}\n", VerdictName(summary.verdict()),
                                      summary.Headline(), summary.night().work.Describe()));
}

std::string FormatSummaryAsJson(const Summary& summary) {
  Json json = *ParseJson(FormatReportAsJson(AsReport(summary)));
  json["verdict"] = VerdictName(summary.verdict());
  json["night"] = summary.night().name;
  json["problems"] = summary.problems;
  json["muted"] = json["fixed"] = json["searches"] = Json::array();
  for (const TrackedFinding& tracked : summary.findings) {
    const char* closed = tracked.standing == Standing::kFixed ? "fixed" : "muted";
    json[tracked.open() ? "findings" : closed].push_back(TrackedToJson(tracked));
  }
  for (const auto& [name, work] : summary.searches) {
    json["searches"].push_back({{"name", name},
                                {"jobs", work.jobs},
                                {"lost_jobs", work.lost_jobs},
                                {"operations", work.stats.operations},
                                {"programs", work.stats.programs},
                                {"features", work.features},
                                {"cpu_seconds", work.stats.cpu_seconds}});
  }
  return FormatJson(json);
}

Status WriteReports(const Summary& summary, const CampaignStore& store, const Path& folder) {
  ASSIGN_OR_RETURN(const std::string page, FormatHtml(summary, store));
  RETURN_IF_ERROR(WriteFile(folder / "report.html", page));
  RETURN_IF_ERROR(WriteFile(folder / "junit.xml", FormatJunit(summary)));
  RETURN_IF_ERROR(WriteFile(folder / "findings.sarif", FormatSarif(summary)));
  RETURN_IF_ERROR(WriteFile(folder / "summary.md", FormatMarkdown(summary)));
  return WriteFile(folder / "summary.json", FormatSummaryAsJson(summary));
}

}  // namespace ctxfuzz
