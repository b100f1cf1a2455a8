// The ledger of a night: what its shards set out to check, and the sum of what their jobs did.
#pragma once

#include "reports/campaign/summary.h"

namespace ctxfuzz {

// Fills in `recorded` and `search_ledgers`, and adds to `notes`. The rest of `summary` must be
// loaded.
Status LoadNightLedger(const CampaignStore& store, Summary& summary);

// The lines of DescribeEvidence, cut to what fits on a screen. Reasons for doubt come last.
std::vector<Detail> DescribeNight(const Summary& summary);

}  // namespace ctxfuzz
