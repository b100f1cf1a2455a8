// The parts of the page. Each view has the names that its template in reports/templates uses.
#pragma once

#include "reports/campaign/summary.h"
#include "reports/comparison.h"
#include "reports/html/view.h"

namespace ctxfuzz {

// row.html: one line about a finding.
View FindingRow(const TrackedFinding& tracked);
// finding.html: all of it. `files` is its reproducer, and `monitors` says what the night took.
View FindingCard(const TrackedFinding& tracked, const FindingFiles& files,
                 const std::vector<Drawing>& monitors);

// comparison.html: a wrong build beside the right ones. Empty unless the finding is of a program.
std::optional<View> ComparisonView(const Finding& finding, const FindingFiles& files);
// excerpt.html
View ExcerptView(const Excerpt& excerpt);

// Null if the file is missing or damaged.
Json JsonFile(const FindingFiles& files, const std::string& name);

// grid.html
View GridView(const std::vector<BuildRecord>& builds);
// coverage.html
View CoverageView(const SourceCoverage& source);
// trends.html
View TrendsView(const std::vector<Night>& nights);

}  // namespace ctxfuzz
