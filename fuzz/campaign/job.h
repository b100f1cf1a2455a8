// One job: a child process of ctxfuzz, whose crash or hang costs nothing but that job.
//
// All that it writes, temporary files included, goes into a folder of its own. Whatever goes wrong
// ends up in JobRecord::problem.
#pragma once

#include <optional>
#include <string>

#include "fuzz/campaign/plan.h"
#include "reports/campaign/records.h"
#include "reports/qualification.h"

namespace ctxfuzz {

struct JobPlace {
  Path program;  // ctxfuzz.
  Path scratch;  // Absolute. Made by the job, and removed by the caller.
};

struct JobResult {
  JobRecord record;
  std::optional<Qualification> qualification;  // Its paths are in the scratch folder.
  bool interrupted = false;  // By Ctrl-C. What it had done by then is in the record.
  bool died = false;         // It crashed or hung.
  bool skipped = false;      // The kernel cannot be had with its combination of macros.
};

// A guided search reads and adds to `place.scratch`/corpus. `runs` takes the place of the budget.
JobResult RunSlice(const JobPlace& place, const CampaignConfig& config, const SearchConfig& search,
                   const Turn& turn, const CombinationTurn& macros, std::optional<uint64_t> runs);

// Whether `search` fuzzes a switch of a kind that `prove` takes.
bool IsProvable(const SearchConfig& search);

// Its records are moved to `records`. A proof that stops short is a gap, and a refutation a
// finding.
JobResult RunProof(const JobPlace& place, const CampaignConfig& config, const SearchConfig& search,
                   const Path& records);

// Drops from `place.scratch`/corpus what adds no coverage. What `time` does not reach is kept.
JobResult RunMinimization(const JobPlace& place, const CampaignConfig& config,
                          const SearchConfig& search, std::optional<Seconds> time);

// Gives one occurrence, or none if the replay could not tell. Of the compilers that the finding
// names, it runs those that `config` names too, or else those that pass the screen of `replay`.
JobResult RunReplay(const JobPlace& place, const CampaignConfig& config, const Path& finding);

}  // namespace ctxfuzz
