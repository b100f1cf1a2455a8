#include "reports/html/page.h"

#include "reports/campaign/night_ledger.h"
#include "reports/html/monitors.h"
#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMaxCards = 200;
constexpr size_t kMaxRows = 2'000;

View WorkView(const std::string& name, const Work& work) {
  return {{{"name", name},
           {"jobs", WithCommas(work.jobs)},
           {"lost", work.lost_jobs == 0 ? "" : WithCommas(work.lost_jobs)},
           {"cpu", fmt::format("{:.1f}", work.stats.cpu_seconds)},
           {"operations", WithCommas(work.stats.operations)},
           {"switches", WithCommas(work.stats.switches)},
           {"programs", WithCommas(work.stats.programs)},
           {"features", WithCommas(work.features)}}};
}

// `ctxfuzz reduce` writes into the finding's folder, and leaves the store as it is.
Result<FindingFiles> FilesToShow(const CampaignStore& store, const std::string& signature) {
  ASSIGN_OR_RETURN(FindingFiles files, store.Reproducer(signature));
  const Result<std::string> reduced = ReadFile(store.FindingFolder(signature) / kComparisonFile);
  if (reduced.ok()) files[kComparisonFile] = *reduced;
  return files;
}

}  // namespace

Result<std::string> FormatHtml(const Summary& summary, const CampaignStore& store) {
  const Night& night = summary.night();
  View page = {{{"night", night.name},
                {"started", FormatTimestamp(night.started)},
                {"ended", FormatTimestamp(night.ended)},
                {"verdict", std::string(VerdictName(summary.verdict()))},
                {"headline", summary.Headline()}},
               {{"sum", {WorkView("All, with replays", night.work)}},
                {"grid", {GridView(summary.builds)}},
                {"trends", {TrendsView(summary.nights)}}}};
  std::vector<View>& cards = page.lists["cards"];
  std::vector<View>& rows = page.lists["rows"];
  for (const TrackedFinding& tracked : summary.findings) {
    if (tracked.open() && cards.size() < kMaxCards) {
      ASSIGN_OR_RETURN(const FindingFiles files, FilesToShow(store, tracked.finding.signature));
      cards.push_back(FindingCard(tracked, files, summary.monitors));
    } else if (rows.size() < kMaxRows) {
      rows.push_back(FindingRow(tracked));
    }
  }
  const size_t unlisted = summary.findings.size() - cards.size() - rows.size();
  page.texts["unlisted"] = unlisted == 0 ? "" : Plural(unlisted, "more finding");
  for (const std::string& text : summary.problems) {
    page.lists["problems"].push_back({{{"text", text}}});
  }
  for (const std::string& text : summary.notes) page.lists["notes"].push_back({{{"text", text}}});
  for (const Detail& detail : DescribeNight(summary)) {
    std::vector<View> lines;
    for (const std::string& text : detail.lines) lines.push_back({{{"text", text}}});
    if (detail.label == "doubts") {
      page.lists["doubts"] = lines;
    } else {
      page.lists["evidence"].push_back({{{"label", detail.label}}, {{"lines", lines}}});
    }
  }
  for (const auto& [name, work] : summary.searches) {
    View& row = page.lists["searches"].emplace_back(WorkView(name, work));
    const std::string proof = summary.DescribeProof(name);
    row.texts["proof"] = proof.empty() ? "not tried" : proof;
  }
  for (const SourceCoverage& source : summary.coverage) {
    page.lists["sources"].push_back(CoverageView(source));
  }
  ASSIGN_OR_RETURN(page.lists["monitors"], MonitorViews(summary, store));
  return Render("page.html", page);
}

}  // namespace ctxfuzz
