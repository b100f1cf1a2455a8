#include "reports/formats/formats.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reports/campaign/night_ledger.h"
#include "reports/evidence.h"
#include "reports/html/page.h"
#include "reports/html/qualification_page.h"

namespace ctxfuzz {
namespace {

// Of each sort of line, so that the verdict does not scroll away.
constexpr size_t kMaxShown = 20;

// All but the findings.
Report AsReport(const Summary& summary) {
  Report report = {
      .stats = summary.night().work.stats, .ledger = summary.ledger(), .notes = summary.problems};
  Append(report.notes, summary.notes);
  report.stats.counts["jobs"] = summary.night().work.jobs;
  return report;
}

Json TrackedToJson(const TrackedFinding& tracked) {
  Json json = FindingToJson(tracked.finding);
  json["status"] = FindingStatusName(tracked.status);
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
    if (tracked.open() && tracked.status <= FindingStatus::kBackAgain && in_full++ < kMaxShown) {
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
  for (const auto& [search, outcomes] : summary.proofs)
    lines.push_back(fmt::format("{}: {}", search, summary.DescribeProof(search)));
  add();
  for (const std::string& note : summary.notes) lines.push_back("note: " + note);
  add();
  for (const std::string& problem : summary.problems) lines.push_back("problem: " + problem);
  add();
  text += FormatDetails(DescribeNight(summary));
  return Printable(text + fmt::format("{}: {}. {}\n", VerdictName(summary.verdict()),
                                      summary.Headline(), summary.night().work.Describe()));
}

std::string FormatSummaryAsJson(const Summary& summary) {
  Json json = *ParseJson(FormatReportAsJson(AsReport(summary)));
  json["verdict"] = VerdictName(summary.verdict());
  if (summary.verdict() != Verdict::kInconclusive) json.erase("reason");
  json["night"] = summary.night().name;
  json["problems"] = summary.problems;
  json["muted"] = json["fixed"] = json["searches"] = Json::array();
  for (const TrackedFinding& tracked : summary.findings) {
    const char* closed = tracked.status == FindingStatus::kFixed ? "fixed" : "muted";
    json[tracked.open() ? "findings" : closed].push_back(TrackedToJson(tracked));
  }
  for (const auto& [name, work] : summary.searches) {
    json["searches"].push_back(
        {{"name", name},
         {"jobs", work.jobs},
         {"proofs", summary.proofs.contains(name) ? Json(summary.proofs.at(name)) : Json::object()},
         {"lost_jobs", work.lost_jobs},
         {"operations", work.stats.operations},
         {"programs", work.stats.programs},
         {"features", work.features},
         {"cpu_seconds", work.stats.cpu_seconds}});
    if (const auto own = summary.search_ledgers.find(name); own != summary.search_ledgers.end()) {
      json["searches"].back()["evidence"] = EvidenceToJson(own->second);
    }
  }
  return FormatJson(json);
}

Status WriteReports(const Summary& summary, const CampaignStore& store, const Path& folder) {
  std::vector<std::pair<const char*, Result<std::string>>> files = {
      {"report.html", FormatHtml(summary, store)},
      {"junit.xml", FormatJunit(summary)},
      {"findings.sarif", FormatSarif(summary)},
      {"summary.md", FormatMarkdown(summary)},
      {"summary.json", FormatSummaryAsJson(summary)}};
  const Result<std::optional<Qualification>> qualification = LoadQualification(store.folder());
  if (!qualification.ok()) {
    files.emplace_back(kQualificationPage, qualification.error());
  } else if (*qualification) {
    Report report = AsReport(summary);
    for (const TrackedFinding& tracked : summary.findings) {
      if (tracked.open()) report.findings.push_back(tracked.finding);
    }
    files.emplace_back(
        kQualificationPage,
        FormatQualification(**qualification, report, {"the night " + summary.night().name}));
  }
  // One that fails must not leave the others saying what an earlier night did.
  Words errors;
  for (const auto& [name, content] : files) {
    const Status written = content.ok() ? WriteFile(folder / name, *content) : content.error();
    if (!written.ok() && !HasWord(errors, written.error().message)) {
      errors.push_back(written.error().message);
    }
  }
  return errors.empty() ? Ok() : Error{Join(errors, "; ")};
}

}  // namespace ctxfuzz
