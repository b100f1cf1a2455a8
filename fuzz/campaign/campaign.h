// One run of a campaign: replay the old findings, search, and minimise the corpora.
#pragma once

#include <optional>
#include <string>

#include "fuzz/campaign/config.h"
#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/plan.h"
#include "reports/campaign/summary.h"

namespace ctxfuzz {

struct RunOptions {
  Path program;  // ctxfuzz, for the jobs.
  int workers = 1;
  uint64_t seed = 0;
  std::optional<uint64_t> runs;  // One job of this size for each search, in place of the time.
  Shard shard;
  // Empty for the night of a run that was killed in the last 12 hours, or else for a new one that
  // is named by the time, or by the date if there are shards.
  std::string night;
};

// An error means that it could not start. What goes wrong later is in the summary.
Result<Summary> RunCampaign(const CampaignFolder& folder, const CampaignConfig& config,
                            const RunOptions& options);

// Only minimises the corpora, as after a merge. This is not a night.
Status MinimizeCorpora(const CampaignFolder& folder, const CampaignConfig& config,
                       const RunOptions& options);

}  // namespace ctxfuzz
