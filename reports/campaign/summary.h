// All that the reports say about a campaign, as of its latest night.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/campaign/finding_status.h"
#include "reports/campaign/store.h"

namespace ctxfuzz {

struct TrackedFinding {
  Finding finding;  // Of the smallest reproducer.
  FindingStatus status = FindingStatus::kNew;
  bool confirmed = false;  // Whether the latest night has evidence for its status.
  Timestamp first_seen = 0;
  Timestamp last_seen = 0;
  uint64_t count = 0;  // Hits, over all nights.
  std::string muted;   // The reason from the known-issues file. Empty if not muted.

  // Whether it makes the exit status 1.
  bool open() const { return IsOpen(status, !muted.empty()); }
  // "new", "muted", "still there, not replayed"
  std::string Label() const;
};

// The sum of some jobs.
struct Work {
  uint64_t jobs = 0;
  uint64_t lost_jobs = 0;
  Stats stats;
  uint64_t features = 0;  // The most that one job of each search reached.
  uint64_t new_features = 0;

  bool checked() const { return stats.operations + stats.switches + stats.programs != 0; }
  // "1,200 operations, 300 switches and 4 programs in 2 jobs and 9 CPU-seconds"
  std::string Describe() const;
};

struct Night {
  std::string name;
  Timestamp started = 0;
  Timestamp ended = 0;
  Work work;
  uint64_t new_findings = 0;  // With those that are back again.
  uint64_t old_findings = 0;
  uint64_t fixed_findings = 0;  // In this night.
};

struct Summary {
  std::vector<Night> nights;             // Oldest first. Never empty.
  std::vector<TrackedFinding> findings;  // Open ones by status, then muted ones, then fixed ones.

  // The rest is of the latest night.
  std::map<std::string, Work> searches;
  Words problems;
  bool broken = false;         // A run stopped because nearly everything failed.
  std::string missing_shards;  // A sentence, also in `problems`. Empty if no shard is missing.
  std::vector<BuildRecord> builds;
  std::map<std::string, std::map<std::string, uint64_t>> proofs;  // Builds, by search and outcome.
  std::vector<SourceCoverage> coverage;
  std::vector<Drawing> monitors;
  Words notes;      // The jobs' warnings, and known issues that match nothing.
  Ledger recorded;  // The stored evidence. Verdicts use `ledger()`, which adds to it.
  std::map<std::string, Ledger> search_ledgers;

  const Night& night() const { return nights.back(); }
  // What the verdict rests on: `recorded`, with `broken` and `missing_shards`.
  Ledger ledger() const;
  Verdict verdict() const;
  // "2 new, 1 still there, 1 muted", or "no findings".
  std::string Headline() const;
  // "proved in 7 builds, neither proved nor refuted in 1 build". Empty if no proof was tried.
  std::string DescribeProof(const std::string& search) const;
};

// `known_issues` takes the place of those that the latest night was run with.
Result<Summary> Summarize(const CampaignStore& store,
                          const std::optional<KnownIssues>& known_issues = {});

}  // namespace ctxfuzz
