// Monitors on the page: their automata, and whether each was violated.
#pragma once

#include <optional>
#include <vector>

#include "reports/campaign/summary.h"
#include "reports/html/view.h"

namespace ctxfuzz {

// The automaton with its failing path, of a monitor's finding.
std::optional<Drawing> ViolationOf(const FindingFiles& files);

// A finding has only its own path. This adds the transitions that the night's other runs took.
Drawing WithNightsCoverage(Drawing drawing, const std::vector<Drawing>& monitors);

// automaton.html
View AutomatonView(const Drawing& drawing);

// monitor.html, for each monitor that ran or has a finding. One is violated while any of its
// findings is not fixed, be that muted or not.
Result<std::vector<View>> MonitorViews(const Summary& summary, const CampaignStore& store);

}  // namespace ctxfuzz
