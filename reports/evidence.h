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

// The same for a terminal, wrapped. An inconclusive verdict is followed by its reasons.
std::string FormatEvidence(const Ledger& ledger, Verdict verdict);

// The `evidence` object of --json.
Json EvidenceToJson(const Ledger& ledger);

}  // namespace ctxfuzz
