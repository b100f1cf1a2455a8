#pragma once

#include <string>

#include "reports/campaign/summary.h"

namespace ctxfuzz {

// One page with no script, that loads nothing. It shows the first 200 open findings in full, and
// lists the next 2,000 of any kind.
Result<std::string> FormatHtml(const Summary& summary, const CampaignStore& store);

}  // namespace ctxfuzz
