// What a night reached: lines of source, and transitions of monitors.
#include <algorithm>

#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

// Lines that are further than this from any that has code are left out.
constexpr int kContext = 4;
constexpr size_t kMaxListed = 100;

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

View AutomatonView(const Drawing& drawing) {
  const Result<std::string> svg = DrawAsSvg(drawing);
  // As an image, an SVG can neither run scripts nor load anything.
  View view = {{{"name", drawing.name},
                {"image", svg.ok() ? PercentEncoded(*svg) : ""},
                {"failure", svg.ok() ? "" : svg.error().message}},
               {{"never", {}}}};
  size_t total = 0;
  size_t taken = 0;
  for (const Arrow& arrow : drawing.arrows) {
    if (arrow.from.empty() || arrow.to.empty()) continue;
    ++total;
    if (arrow.taken) {
      ++taken;
    } else if (view.lists["never"].size() < kMaxListed) {
      view.lists["never"].push_back(
          {{{"from", arrow.from}, {"event", arrow.label}, {"to", arrow.to}}});
    }
  }
  view.texts.insert({{"taken", std::to_string(taken)}, {"total", std::to_string(total)}});
  return view;
}

}  // namespace ctxfuzz
