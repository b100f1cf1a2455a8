// From what a job printed and wrote to a record for the store.
#pragma once

#include <string>

#include "reports/campaign/records.h"

namespace ctxfuzz {

// Reads the stats, builds, evidence and notes of `report`, and each finding under `out`, which a
// job that crashed may have left too. An error if nothing was checked, if a finding cannot be kept,
// or if nearly every program failed: such findings say more about the set-up than about the code,
// and are dropped.
Status ReadJobOutput(const Json& report, const Path& out, JobRecord& job);

// Reads the result of each proof, and the findings. None of it counts as fuzzing.
Status ReadProofOutput(const Json& report, const Path& out, const std::string& search,
                       JobRecord& job);

void ReadFailingBuilds(const Json& report, JobRecord& job);
std::string WhyNothingWasChecked(const Json& report);

// Reads what --coverage wrote, if anything. Sources are named from `root` where they are below it.
void ReadCoverage(const Path& file, const Path& root, JobRecord& job);

}  // namespace ctxfuzz
