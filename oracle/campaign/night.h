// The verdict of one night of a campaign. These functions turn what the night's jobs, searches,
// shards and replays did into entries of one ledger, and Ledger::Decide then gives the verdict.
//
// A doubt keeps the night from being clean. A gap is only listed.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "oracle/campaign/finding_status.h"
#include "oracle/ledger.h"

namespace ctxfuzz {

// Those of a job's `doubts` that hold whatever the other jobs do. Doubts about named builds are
// left out, since the night's ledger judges each build by the sum of all jobs.
Words DoubtsThatOutlastJob(const Ledger& job, Words doubts);

// Whether so many of a job's programs failed, each in its own way, that the set-up is more likely
// at fault than the compiler.
bool SetUpLooksBroken(uint64_t programs, uint64_t distinct_findings);

// Adds the ledger of each search, by its name. Searches differ in their kernel or their target, so
// their coverage and their policies add up.
void AddSearchLedgers(const std::map<std::string, Ledger>& searches, Ledger& night);

struct SearchOutcome {
  std::string name;
  uint64_t checks = 0;  // Operations and programs, or else switches.
  uint64_t jobs = 0;
  uint64_t failed_jobs = 0;
};

// There must be a search, and each must have checked something. A failed job is a gap.
void JudgeSearches(const std::vector<SearchOutcome>& searches, Ledger& night);

struct ShardOutcome {
  std::string name;  // "2/8". A campaign without shards has "1/1".
  bool finished = false;
  bool checked_nothing = false;  // Although it was given searches.
};

// "the run", or "shard 2/8".
std::string DescribeShard(const std::string& name);

// A shard that checked nothing is a doubt, and one that was cut short is a gap.
void JudgeShard(const ShardOutcome& shard, Ledger& night);

// "shards missing, of 8: 3, 5", or nothing. Each of `present` is "I/N", and the largest N counts.
std::string DescribeMissingShards(const Words& present);

// An open finding stays open without its replay, so a missing replay is no more than a gap.
void JudgeReplay(const std::string& signature, FindingStatus status, bool replayed, Ledger& night);

// `night` with the doubts about the run as a whole. `missing_shards` may be empty.
Ledger WithRunDoubts(Ledger night, const std::string& missing_shards, bool set_up_broken);

}  // namespace ctxfuzz
