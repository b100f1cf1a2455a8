#include <algorithm>
#include <span>

#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMaxNights = 60;

struct Measure {
  const char* name;
  uint64_t (*of)(const Night&);
};

const Measure kMeasures[] = {
    {"Findings present", [](const Night& n) { return n.new_findings + n.old_findings; }},
    {"Coverage features", [](const Night& n) { return n.work.features; }},
    {"Operations", [](const Night& n) { return n.work.stats.operations; }},
    {"Programs", [](const Night& n) { return n.work.stats.programs; }},
};

View Chart(const Measure& measure, std::span<const Night> nights) {
  uint64_t most = 1;
  for (const Night& night : nights) most = std::max(most, measure.of(night));
  View chart = {{{"name", measure.name}, {"latest", WithCommas(measure.of(nights.back()))}}};
  for (const Night& night : nights) {
    const double percent = 100 * static_cast<double>(measure.of(night)) / static_cast<double>(most);
    chart.lists["bars"].push_back({{{"night", night.name},
                                    {"value", WithCommas(measure.of(night))},
                                    {"percent", fmt::format("{:.1f}", percent)}}});
  }
  return chart;
}

}  // namespace

View TrendsView(const std::vector<Night>& all) {
  const auto nights = std::span(all).last(std::min(all.size(), kMaxNights));
  View trends;
  for (const Measure& measure : kMeasures) trends.lists["charts"].push_back(Chart(measure, nights));
  for (auto night = nights.rbegin(); night != nights.rend(); ++night) {
    trends.lists["nights"].push_back({{{"name", night->name},
                                       {"new", WithCommas(night->new_findings)},
                                       {"old", WithCommas(night->old_findings)},
                                       {"fixed", WithCommas(night->fixed_findings)},
                                       {"operations", WithCommas(night->work.stats.operations)},
                                       {"programs", WithCommas(night->work.stats.programs)},
                                       {"features", WithCommas(night->work.features)}}});
  }
  return trends;
}

}  // namespace ctxfuzz
