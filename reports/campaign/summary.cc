#include "reports/campaign/summary.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "base/spelling.h"
#include "oracle/campaign/night.h"
#include "reports/campaign/night_ledger.h"

namespace ctxfuzz {
namespace {

// The number of each run's night.
using NightOfRun = std::unordered_map<std::string, size_t>;

Result<NightOfRun> LoadNights(const Database& database, Summary& summary) {
  NightOfRun nights;
  RETURN_IF_ERROR(database.Run(
      "SELECT night, min(started), max(last_alive), group_concat(id) FROM runs GROUP BY night "
      "ORDER BY 2, 1",
      {}, [&](SqlRow& row) {
        summary.nights.push_back({row.Text(), row.Integer(), row.Integer()});
        for (const std::string& run : Split(row.Text(), ',')) {
          nights[run] = summary.nights.size() - 1;
        }
      }));
  if (nights.empty()) return Fail("the campaign has not run yet. Start it with `ctxfuzz run`");
  return nights;
}

Status LoadWork(const Database& database, NightOfRun& nights, Summary& summary) {
  return database.Run(
      "SELECT min(run), search, count(*), sum(problem <> ''), sum(operations), sum(switches), "
      "sum(programs), sum(cpu_seconds), max(features), sum(new_features) "
      "FROM jobs JOIN runs ON run = id GROUP BY night, search",
      {}, [&](SqlRow& row) {
        Night& night = summary.nights[nights[row.Text()]];
        const std::string search = row.Text();
        const Work work = {row.Count(),
                           row.Count(),
                           {row.Count(), row.Count(), row.Count(), row.Real()},
                           row.Count(),
                           row.Count()};
        night.work.jobs += work.jobs;
        night.work.lost_jobs += work.lost_jobs;
        night.work.stats += work.stats;
        night.work.features += work.features;
        night.work.new_features += work.new_features;
        if (&night == &summary.night() && !search.empty()) summary.searches[search] = work;
      });
}

void CountInTrends(const FindingHistory& history, std::vector<Night>& nights) {
  bool was_there = false;
  for (size_t i = history.begin()->first; i < nights.size(); ++i) {
    const FindingStatus status = StatusOnNight(history, i);
    if (status == FindingStatus::kFixed) {
      nights[i].fixed_findings += was_there ? 1 : 0;
    } else {
      ++(status == FindingStatus::kStillThere ? nights[i].old_findings : nights[i].new_findings);
    }
    was_there = status != FindingStatus::kFixed;
  }
}

Result<Finding> ParseFinding(const CampaignStore& store, const std::string& signature,
                             const std::string& text) {
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  ASSIGN_OR_RETURN(Finding finding, FindingFromJson(json));
  finding.signature = signature;
  finding.path = store.FindingFolder(signature);
  // The job named files in a folder of its own, which is gone.
  const std::string folder = "/findings/" + signature + "/";
  for (Detail& detail : finding.details) {
    for (std::string& line : detail.lines) {
      const size_t at = line.find(folder);
      if (at == std::string::npos || !line.starts_with('/')) continue;
      line = finding.path + "/" + line.substr(at + folder.size());
    }
  }
  return finding;
}

Status LoadFindings(const CampaignStore& store, NightOfRun& nights, Summary& summary) {
  struct Entry {
    TrackedFinding tracked;
    FindingHistory history;
  };
  std::unordered_map<std::string, Entry> entries;
  // In the order of the table's key, so that this is one pass with no sorting.
  RETURN_IF_ERROR(store.database().Run(
      "SELECT signature, run, sum(hits), min(time) FILTER (WHERE hits), "
      "max(time) FILTER (WHERE hits) FROM sightings GROUP BY signature, run",
      {}, [&](SqlRow& row) {
        auto& [tracked, history] = entries[row.Text()];
        bool& seen = history[nights[row.Text()]];
        const uint64_t hits = row.Count();
        if (hits == 0) return;
        seen = true;
        const Timestamp first = row.Integer();
        tracked.first_seen = tracked.count == 0 ? first : std::min(tracked.first_seen, first);
        tracked.last_seen = std::max(tracked.last_seen, row.Integer());
        tracked.count += hits;
      }));
  const size_t tonight = summary.nights.size() - 1;
  return store.database().Run(
      "SELECT signature, content FROM files WHERE name = 'finding.json'", {}, [&](SqlRow& row) {
        const std::string signature = row.Text();
        auto& [tracked, history] = entries[signature];
        // Files are only ever stored along with an occurrence.
        if (history.empty()) return;
        Result<Finding> finding = ParseFinding(store, signature, row.Text());
        // It stays open: a newer ctxfuzz may know its kind.
        tracked.finding = finding.ok() ? *std::move(finding)
                                       : Finding{.signature = signature,
                                                 .title = "unreadable: " + finding.error().message};
        tracked.status = StatusOnNight(history, tonight);
        tracked.confirmed = history.contains(tonight);
        CountInTrends(history, summary.nights);
        summary.findings.push_back(std::move(tracked));
      });
}

Status LoadProblems(const Database& database, Summary& summary) {
  const std::vector<SqlValue> night = {summary.night().name};
  Words shards;
  // The latest run of each shard says how that shard ended.
  RETURN_IF_ERROR(
      database.Run("SELECT shard, ending, max(started) FROM runs WHERE night = ? GROUP BY shard",
                   night, [&](SqlRow& row) {
                     const std::string shard = shards.emplace_back(row.Text());
                     const std::string ending = row.Text();
                     const std::string who = DescribeShard(shard);
                     if (ending.empty())
                       summary.problems.push_back(who + " was killed, or is still going");
                     if (ending == kRunInterrupted)
                       summary.problems.push_back(who + " was interrupted");
                     if (ending == kRunBroken) {
                       summary.broken = true;
                       summary.problems.push_back(who + " stopped early: the set-up is broken");
                     }
                   }));
  summary.missing_shards = DescribeMissingShards(shards);
  if (!summary.missing_shards.empty()) summary.problems.push_back(summary.missing_shards);
  return database.Run(
      "SELECT problem, count(*) FROM jobs JOIN runs ON run = id WHERE night = ? AND problem <> '' "
      "GROUP BY problem",
      night, [&](SqlRow& row) {
        const std::string problem = row.Text();
        const uint64_t count = row.Count();
        summary.problems.push_back(count == 1 ? problem
                                              : fmt::format("{} ({} times)", problem, count));
      });
}

// The element of `list` that is being filled, given rows that come sorted by name.
template <typename T>
T& Named(std::vector<T>& list, const std::string& name) {
  if (list.empty() || list.back().name != name) list.push_back({.name = name});
  return list.back();
}

Status LoadChecked(const Database& database, Summary& summary) {
  const std::vector<SqlValue> night = {summary.night().name};
  RETURN_IF_ERROR(
      database.Run("SELECT target, compiler, outcome, detail FROM builds WHERE night = ?", night,
                   [&](SqlRow& r) {
                     const BuildRecord build = {r.Text(), r.Text(), r.Text(), r.Text()};
                     if (HasWord(kProofOutcomes, build.outcome)) {
                       ++summary.proofs[build.detail][build.outcome];
                     } else {
                       summary.builds.push_back(build);
                     }
                   }));
  RETURN_IF_ERROR(database.Run(
      "SELECT name, line, max(reached) FROM lines WHERE night = ? GROUP BY 1, 2 ORDER BY 1", night,
      [&](SqlRow& row) {
        SourceCoverage& source = Named(summary.coverage, row.Text());
        const auto line = static_cast<int>(row.Integer());
        source.lines[line] = row.Integer() != 0;
      }));
  for (SourceCoverage& source : summary.coverage) {
    RETURN_IF_ERROR(database.Run("SELECT content FROM sources WHERE night = ? AND name = ?",
                                 {night[0], source.name},
                                 [&](SqlRow& row) { source.text = row.Text(); }));
  }
  return database.Run(
      "SELECT monitor, source, label, target, max(taken) FROM transitions WHERE night = ? "
      "GROUP BY 1, 2, 3, 4 ORDER BY 1",
      night, [&](SqlRow& row) {
        Drawing& monitor = Named(summary.monitors, row.Text());
        monitor.arrows.push_back({row.Text(), row.Text(), row.Text(), row.Integer() != 0});
      });
}

// An issue may have the signature that an earlier release gave, which names only a symptom.
Status MuteKnownIssues(const CampaignStore& store, const KnownIssues& known_issues,
                       Summary& summary) {
  ASSIGN_OR_RETURN(const auto moves, store.Moves());
  Words signatures;
  std::map<std::string, Words> successors;
  for (TrackedFinding& tracked : summary.findings) {
    const Finding& finding = tracked.finding;
    std::set<std::string> formers;
    if (finding.extra.contains(kSymptomField)) formers.insert(finding.extra.at(kSymptomField));
    for (const auto& [former, signature] : moves) {
      if (signature == finding.signature) formers.insert(former);
    }
    for (const std::string& former : formers) {
      if (!known_issues.contains(former)) continue;
      tracked.muted = known_issues.at(former);
      successors[former].push_back(finding.signature);
    }
    if (known_issues.contains(finding.signature))
      tracked.muted = known_issues.at(finding.signature);
    signatures.push_back(finding.signature);
  }
  for (const auto& [signature, reason] : known_issues) {
    if (successors.contains(signature)) {
      summary.notes.push_back(SuccessorNote(signature, successors[signature]));
    }
    if (successors.contains(signature) || HasWord(signatures, signature)) continue;
    summary.notes.push_back(fmt::format(
        "the known issue '{}' matched nothing{}", signature,
        signatures.empty() ? ""
                           : ". The nearest finding is '" + Nearest(signature, signatures) + "'"));
  }
  return Ok();
}

Status Load(const CampaignStore& store, const std::optional<KnownIssues>& known_issues,
            Summary& summary) {
  const Database& database = store.database();
  ASSIGN_OR_RETURN(NightOfRun nights, LoadNights(database, summary));
  KnownIssues stored;
  RETURN_IF_ERROR(database.Run("SELECT signature, reason FROM mutes", {}, [&](SqlRow& row) {
    const std::string signature = row.Text();
    stored[signature] = row.Text();
  }));
  RETURN_IF_ERROR(LoadWork(database, nights, summary));
  RETURN_IF_ERROR(LoadFindings(store, nights, summary));
  RETURN_IF_ERROR(LoadProblems(database, summary));
  RETURN_IF_ERROR(LoadChecked(database, summary));
  RETURN_IF_ERROR(MuteKnownIssues(store, known_issues.value_or(stored), summary));
  return LoadNightLedger(store, summary);
}

}  // namespace

std::string Work::Describe() const {
  return fmt::format("{}, {} and {} in {} and {:.1f} CPU-seconds",
                     Plural(stats.operations, "operation"), Plural(stats.switches, "switch"),
                     Plural(stats.programs, "program"), Plural(jobs, "job"), stats.cpu_seconds);
}

std::string TrackedFinding::Label() const {
  if (status == FindingStatus::kFixed) return "fixed";
  if (!muted.empty()) return "muted";
  return ReplaceAll(FindingStatusName(status), "-", " ") + (confirmed ? "" : ", not replayed");
}

Ledger Summary::ledger() const { return WithRunDoubts(recorded, missing_shards, broken); }

Verdict Summary::verdict() const {
  return ledger().Decide(std::ranges::any_of(findings, &TrackedFinding::open));
}

std::string Summary::DescribeProof(const std::string& search) const {
  Words parts;
  for (const std::string& outcome : kProofOutcomes) {
    if (!proofs.contains(search) || !proofs.at(search).contains(outcome)) continue;
    parts.push_back(fmt::format("{}{} in {}", outcome,
                                outcome == "neither" ? " proved nor refuted" : "",
                                Plural(proofs.at(search).at(outcome), "build")));
  }
  return Join(parts, ", ");
}

std::string Summary::Headline() const {
  Words parts;
  uint64_t count = 0;
  for (size_t i = 0; i < findings.size(); ++i) {
    ++count;
    if (i + 1 < findings.size() && findings[i + 1].Label() == findings[i].Label()) continue;
    parts.push_back(WithCommas(std::exchange(count, 0)) + " " + findings[i].Label());
  }
  return parts.empty() ? "no findings" : Join(parts, ", ");
}

Result<Summary> Summarize(const CampaignStore& store,
                          const std::optional<KnownIssues>& known_issues) {
  Summary summary;
  RETURN_IF_ERROR(store.database().Transaction([&] { return Load(store, known_issues, summary); }));
  std::ranges::sort(summary.findings, {}, [](const TrackedFinding& f) {
    const bool fixed = f.status == FindingStatus::kFixed;
    return std::tuple(fixed, !f.open(), f.open() ? f.status : FindingStatus::kFixed,
                      f.open() && !f.confirmed, -f.first_seen,
                      std::string_view{f.finding.signature});
  });
  return summary;
}

}  // namespace ctxfuzz
