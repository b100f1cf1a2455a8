// The parts of the page. Each view has the names that its template in reports/templates uses.
#pragma once

#include "reports/campaign/summary.h"
#include "reports/html/view.h"

namespace ctxfuzz {

// row.html: one line about a finding.
View FindingRow(const TrackedFinding& tracked);
// finding.html: all of it. `files` is its reproducer, and `monitors` says what the night took.
View FindingCard(const TrackedFinding& tracked, const FindingFiles& files,
                 const std::vector<Drawing>& monitors);

// grid.html
View GridView(const std::vector<BuildRecord>& builds);
// coverage.html
View CoverageView(const SourceCoverage& source);
// automaton.html
View AutomatonView(const Drawing& drawing);
// trends.html
View TrendsView(const std::vector<Night>& nights);

}  // namespace ctxfuzz
