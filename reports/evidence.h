// The ledger, as people and programs read it.
#pragma once

#include <vector>

#include "oracle/ledger.h"
#include "reports/finding.h"
#include "reports/json.h"

namespace ctxfuzz {

// What the verdict rests on, in a few labelled lines: the counts, the coverage, the policy, and
// last the gaps. Lines are not wrapped.
std::vector<Detail> DescribeEvidence(const Ledger& ledger);

// The same for a terminal, wrapped. An inconclusive verdict is followed by its reasons. Findings
// speak for themselves, so with them only the gaps are shown.
std::string FormatEvidence(const Ledger& ledger, Verdict verdict);

// Labelled lines under the heading "evidence", wrapped. Empty if there are none.
std::string FormatDetails(const std::vector<Detail>& details);

// The `evidence` object of --json.
Json EvidenceToJson(const Ledger& ledger);
// Reads it back, so that runs can be added up. Only builds come back as required, and `doubts` is
// left to the caller.
Ledger EvidenceFromJson(const Json& json);

}  // namespace ctxfuzz
