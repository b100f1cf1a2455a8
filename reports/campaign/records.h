// The facts that a campaign keeps.
//
// A *search* is one command with fixed options on one target. A *job* is one child process: a slice
// of a search, a replay or a minimisation. A *run* is one start of `ctxfuzz run`, and a *night* is
// the runs that belong together: the shards of a campaign, or a killed run and its successor.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reports/drawing.h"
#include "reports/report.h"
#include "reports/store.h"

namespace ctxfuzz {

// Milliseconds since 1970.
using Timestamp = int64_t;
Timestamp Now();
// "2026-03-01 22:00:05", in UTC.
std::string FormatTimestamp(Timestamp time);

// Why each muted signature is muted.
using KnownIssues = std::map<std::string, std::string>;

struct RunRecord {
  std::string id;
  std::string night;
  std::string shard;  // "2/8"
  uint64_t seed = 0;
  Timestamp started = 0;
  Timestamp last_alive = 0;
  std::string ending;  // One of those below. Empty while it runs, and once it was killed.
  Words searches;      // Those that it sets out to check.
  Words targets;       // Targets that the user asked for and that no search names.
};

inline constexpr char kRunDone[] = "done";
inline constexpr char kRunInterrupted[] = "interrupted";
inline constexpr char kRunBroken[] = "broken";

// What one job learned about one finding. The store's table of these is named `sightings`.
struct Occurrence {
  std::string signature;
  uint64_t hits = 1;   // 0 when a replay found it gone.
  FindingFiles files;  // The finding's folder. Empty from a replay, unless it moves.
  // The stored reproducer no longer shows the fault, so this one replaces it whatever its size.
  bool supersedes = false;
  // From a replay: the signature of an earlier release that it is stored under, and moves from.
  std::string former;
};

struct BuildRecord {
  std::string target;
  std::string compiler;  // A configuration's label.
  std::string outcome;   // One of those below.
  std::string detail;    // Why it was skipped, or the signature of the finding.
};

inline constexpr char kBuildChecked[] = "checked";
inline constexpr char kBuildSkipped[] = "skipped";
inline constexpr char kBuildFailed[] = "failed";
// Those of a proof, whose detail is the search that fuzzes the same port.
inline const Words kProofOutcomes = {"proved", "refuted", "neither"};

struct SourceCoverage {
  std::string name;
  std::string text;
  std::map<int, bool> lines;  // For each line that has code, whether it ran.
};

struct JobRecord {
  uint64_t number = 0;  // Unique in its run.
  std::string search;   // Empty for a replay or a minimisation.
  uint64_t seed = 0;
  Stats stats;
  uint64_t features = 0;
  uint64_t new_features = 0;
  std::string problem;  // Why the job was lost, if it was.
  std::vector<Occurrence> occurrences;
  std::vector<BuildRecord> builds;
  std::vector<SourceCoverage> coverage;
  std::vector<Drawing> monitors;
  Ledger ledger;
  Words doubts;  // Each keeps the night from being clean.
  Words notes;
};

}  // namespace ctxfuzz
