#pragma once

#include "fuzz/programs/campaign.h"

namespace ctxfuzz::programs::frames {

// Each program is a file of functions, built by one configuration. It knows its own answers, so no
// other build is needed until it fails. Each finding comes reduced, investigated and saved.
Result<Report> Hunt(const Campaign& campaign, Tally& tally, Progress& progress);

}  // namespace ctxfuzz::programs::frames
