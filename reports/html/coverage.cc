// The lines of source that a night reached.
#include <algorithm>

#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

// Lines that are further than this from any that has code are left out.
constexpr int kContext = 4;

}  // namespace

View CoverageView(const SourceCoverage& source) {
  const size_t reached = std::ranges::count_if(source.lines, [](auto line) { return line.second; });
  View view = {{{"name", source.name},
                {"reached", std::to_string(reached)},
                {"total", std::to_string(source.lines.size())}}};
  int number = 0;
  for (const std::string& line : SplitLines(StripBom(source.text))) {
    const auto near = source.lines.lower_bound(++number - kContext);
    if (near == source.lines.end() || near->first > number + kContext) continue;
    std::string mark;
    if (source.lines.contains(number)) mark = source.lines.at(number) ? "hit" : "miss";
    view.lists["listing"].push_back(
        {{{"number", std::to_string(number)}, {"code", line}, {"mark", mark}}});
  }
  return view;
}

}  // namespace ctxfuzz
