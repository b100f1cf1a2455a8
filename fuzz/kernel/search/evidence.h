// Enters what runs of sequences did, and what they left out, in the ledger.
#pragma once

#include <vector>

#include "fuzz/kernel/search/session.h"

namespace ctxfuzz {

// With the figures of each build: what was checked, each operation, interrupt, state and monitor
// that it should have reached, and the share of the code that ran. Writes the lines to
// `options.coverage` unless that is empty.
Status RecordSearch(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                    const std::vector<BuildStats>& per_build, const SessionOptions& options,
                    Report& report);

// Notes each of the user's `muted` signatures that no failure had.
void RecordMutes(const Words& muted, const std::map<std::string, uint64_t>& hits, Report& report);

}  // namespace ctxfuzz
