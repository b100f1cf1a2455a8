#include "reports/campaign/night_ledger.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "oracle/campaign/night.h"
#include "reports/campaign/folders.h"
#include "reports/evidence.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMostSentences = 12;
constexpr size_t kLongestSentence = 1500;

Status AddJobs(const Database& database, Summary& summary) {
  std::set<std::string> notes;
  RETURN_IF_ERROR(
      database.Run("SELECT search, content FROM evidence WHERE night = ? ORDER BY run, job",
                   {summary.night().name}, [&](SqlRow& row) {
                     const std::string search = row.Text();
                     const Result<Json> json = ParseJson(row.Text());
                     if (!json.ok())
                       return summary.recorded.AddDoubt("the evidence of a job is unreadable");
                     if (!search.empty())
                       summary.search_ledgers[search].Merge(EvidenceFromJson(*json));
                     for (const std::string& doubt : JsonWords(*json, "doubts"))
                       summary.recorded.AddDoubt(doubt);
                     for (const std::string& note : JsonWords(*json, "notes")) notes.insert(note);
                   }));
  Append(summary.notes, {notes.begin(), notes.end()});

  AddSearchLedgers(summary.search_ledgers, summary.recorded);

  // Format 1 stored no ledgers, so for such a night the table of builds is the only evidence.
  for (const auto& [search, outcomes] : summary.proofs) {
    if (outcomes.contains("neither"))
      summary.recorded.AddGap(search + " is not proved in every build");
  }
  for (const BuildRecord& build : summary.builds) {
    const Item item = BuildItem(build.target, build.compiler);
    if (build.outcome == kBuildSkipped) summary.recorded.Skip(item, build.detail);
    if (build.outcome == kBuildChecked && summary.recorded.ChecksOf(item) == 0) {
      summary.recorded.Check(item);
    }
  }
  return Ok();
}

Status AddSearches(const Database& database, Summary& summary) {
  Ledger& ledger = summary.recorded;
  RETURN_IF_ERROR(database.Run("SELECT topic, name FROM asked WHERE night = ?",
                               {summary.night().name}, [&](SqlRow& row) {
                                 if (row.Text() == "search") {
                                   summary.searches.try_emplace(row.Text());
                                 } else {
                                   ledger.Require({Topic::kTarget, row.Text()});
                                 }
                               }));
  std::vector<SearchOutcome> searches;
  searches.reserve(summary.searches.size());
  for (const auto& [name, work] : summary.searches) {
    const uint64_t checks = work.stats.operations + work.stats.programs;
    searches.push_back(
        {name, checks != 0 ? checks : work.stats.switches, work.jobs, work.lost_jobs});
  }
  JudgeSearches(searches, ledger);
  return Ok();
}

Status AddShards(const Database& database, Summary& summary) {
  return database.Run(
      "SELECT shard, ending, max(started), shard IN (SELECT shard FROM asked WHERE night = ?1) AND "
      "shard NOT IN (SELECT shard FROM runs JOIN jobs ON run = id "
      "WHERE night = ?1 AND operations + switches + programs > 0) "
      "FROM runs WHERE night = ?1 GROUP BY shard",
      {summary.night().name}, [&](SqlRow& row) {
        ShardOutcome shard = {.name = row.Text(), .finished = row.Text() == kRunDone};
        row.Integer();  // max(started), which only makes SQLite pick the shard's latest run.
        shard.checked_nothing = row.Integer() != 0;
        JudgeShard(shard, summary.recorded);
      });
}

Status AddOldFindings(const CampaignStore& store, Summary& summary) {
  Ledger& ledger = summary.recorded;
  std::set<std::string> replayed;
  RETURN_IF_ERROR(store.database().Run(
      "SELECT signature FROM sightings JOIN jobs ON jobs.run = sightings.run AND number = job "
      "WHERE search = '' AND sightings.run IN "
      "(SELECT id FROM runs WHERE night = ? AND started <> 0)",
      {summary.night().name}, [&](SqlRow& row) { replayed.insert(row.Text()); }));
  for (const TrackedFinding& tracked : summary.findings) {
    const std::string& signature = tracked.finding.signature;
    JudgeReplay(signature, tracked.status, replayed.contains(signature), ledger);
  }
  ASSIGN_OR_RETURN(const StrayFindings strays, FindStrayFindings(store, store.folder()));
  if (!strays.lost.empty()) {
    ledger.AddDoubt(fmt::format(
        "the store is older than findings/, and lacks {}. `ctxfuzz run` takes them back in",
        Join(strays.lost, ", ")));
  }
  if (!strays.foreign.empty()) {
    ledger.AddGap("in findings/, but not found by this campaign and so not replayed: " +
                  Join(strays.foreign, ", "));
  }
  return Ok();
}

}  // namespace

Status LoadNightLedger(const CampaignStore& store, Summary& summary) {
  RETURN_IF_ERROR(AddJobs(store.database(), summary));
  RETURN_IF_ERROR(AddSearches(store.database(), summary));
  RETURN_IF_ERROR(AddShards(store.database(), summary));
  return AddOldFindings(store, summary);
}

std::vector<Detail> DescribeNight(const Summary& summary) {
  const Ledger ledger = summary.ledger();
  const Words doubts = ledger.Doubts();
  std::vector<Detail> details = DescribeEvidence(ledger);
  for (Detail& detail : details) {
    std::erase_if(detail.lines, [&](const std::string& line) { return HasWord(doubts, line); });
  }
  // The count of a monitor's checks alone would read as a pass.
  std::set<std::string> violated;
  for (const TrackedFinding& tracked : summary.findings) {
    const auto model = tracked.finding.extra.find("model");
    if (model != tracked.finding.extra.end() && tracked.status != FindingStatus::kFixed)
      violated.insert(model->second);
  }
  const auto monitors = std::ranges::find(details, "monitors", &Detail::label);
  if (monitors != details.end() && !violated.empty())
    monitors->lines.push_back("violated: " + Join({violated.begin(), violated.end()}, ", "));
  details.push_back({"doubts", doubts});
  std::erase_if(details, [](const Detail& detail) { return detail.lines.empty(); });
  for (Detail& detail : details) {
    if (const size_t count = detail.lines.size(); count > kMostSentences) {
      detail.lines.resize(kMostSentences);
      detail.lines.push_back(fmt::format("and {} more in summary.json", count - kMostSentences));
    }
    for (std::string& line : detail.lines) {
      if (line.size() > kLongestSentence) line = line.substr(0, kLongestSentence) + " ...";
    }
  }
  return details;
}

}  // namespace ctxfuzz
