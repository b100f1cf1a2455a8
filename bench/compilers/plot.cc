#include "bench/compilers/plot.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace ctxfuzz::bench {
namespace {

constexpr size_t kMaxPoints = 40;

// In the units of the template's viewBox, which are about a phone's pixels.
constexpr double kLeft = 48;
constexpr double kRight = 356;
constexpr double kTop = 6;
constexpr double kBottom = 286;
constexpr double kMarkerRadius = 7;
constexpr double kCharacterWidth = 6.3;  // Of the labels' monospace font.
// If a name fits only further than this from its point, numbers are easier to read.
constexpr double kNameReach = 42;

// SVG paths around the origin.
constexpr const char* kShapes[] = {"M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z",
                                   "M-4.5-4.5h9v9h-9z",
                                   "M0-6 6 5H-6z",
                                   "M0-6 6 0 0 6-6 0z",
                                   "M0 6 6-5H-6z",
                                   "M-2-6h4v4h4v4H2v4h-4V2h-4v-4h4z",
                                   "M6 0-5 6V-6z",
                                   "M-6 0 5 6V-6z"};

std::string Coordinate(double value) { return fmt::format("{:.1f}", value); }

// Logarithmic, since -O0 is several times the rest.
class Axis {
 public:
  Axis(double least, double most, double from, double to)
      : from_(from), to_(to), least_(least), most_(most) {
    const double margin = std::max(std::log(most / least), 0.05) / 10;
    low_ = std::log(least) - margin;
    high_ = std::log(most) + margin;
  }

  double At(double value) const {
    return from_ + (to_ - from_) * (std::log(value) - low_) / (high_ - low_);
  }

  std::vector<View> Ticks(int decimals) const {
    std::vector<View> ticks;
    for (const double part : {0.0, 0.25, 0.5, 0.75, 1.0}) {
      const double value = least_ * std::pow(most_ / least_, part);
      const std::string text = fmt::format("{:.{}f}", value, decimals);
      if (ticks.empty() || ticks.back().texts["text"] != text)
        ticks.push_back({{{"at", Coordinate(At(value))}, {"text", text}}});
    }
    return ticks;
  }

 private:
  double from_;
  double to_;
  double least_;
  double most_;
  double low_;
  double high_;
};

struct Point {
  double x;
  double y;
};

// A marker with its label on one side.
struct Spot {
  Point marker;
  double label_width;
  bool label_on_left;

  double left() const { return marker.x - kMarkerRadius - (label_on_left ? label_width : 0); }
  double right() const { return marker.x + kMarkerRadius + (label_on_left ? 0 : label_width); }

  bool InFrame() const {
    return left() >= kLeft && right() <= kRight && marker.y - kMarkerRadius >= kTop &&
           marker.y + kMarkerRadius <= kBottom;
  }
  bool Overlaps(const Spot& other) const {
    return left() < other.right() && other.left() < right() &&
           std::abs(marker.y - other.marker.y) < 2 * kMarkerRadius;
  }
  bool Covers(Point point) const {
    return left() < point.x && point.x < right() &&
           std::abs(marker.y - point.y) < kMarkerRadius + 2;
  }
};

// The nearest free spot to `point`, on rings around it. A spot hides no other point, unless that is
// so close that its marker has to move anyway.
std::optional<Spot> FindSpot(Point point, size_t characters, double reach,
                             std::span<const Point> points, std::span<const Spot> taken) {
  constexpr int kDirections = 16;
  for (int ring = 0; ring * kMarkerRadius <= reach; ring += ring == 0 ? 2 : 1) {
    for (int turn = 0; turn < (ring == 0 ? 1 : kDirections); ++turn) {
      const double angle = 2 * std::numbers::pi * turn / kDirections;
      const Point marker = {point.x + ring * kMarkerRadius * std::sin(angle),
                            point.y + ring * kMarkerRadius * std::cos(angle)};
      for (const bool on_left : {marker.x < point.x - 1, marker.x >= point.x - 1}) {
        const Spot spot = {marker, kCharacterWidth * static_cast<double>(characters) + 3, on_left};
        const auto hides = [&](Point other) {
          return spot.Covers(other) &&
                 (ring != 0 || std::hypot(other.x - point.x, other.y - point.y) > kMarkerRadius);
        };
        if (spot.InFrame() && std::ranges::none_of(points, hides) &&
            std::ranges::none_of(taken, [&](const Spot& other) { return spot.Overlaps(other); })) {
          return spot;
        }
      }
    }
  }
  return std::nullopt;
}

// For as many of the first labels as there is room.
std::vector<Spot> PlaceLabels(std::span<const Point> points, const Words& labels, double reach) {
  std::vector<Spot> spots;
  for (size_t i = 0; i < points.size(); ++i) {
    const std::optional<Spot> spot = FindSpot(points[i], labels[i].size(), reach, points, spots);
    if (!spot) break;
    spots.push_back(*spot);
  }
  return spots;
}

}  // namespace

View MarkerView(const std::vector<Ranked>& builds, const Ranked& build) {
  const auto program = [](const Ranked& one) {
    return one.entry->compiler.substr(0, one.entry->compiler.find(" -"));
  };
  Words programs;
  for (const Ranked& other : builds) {
    if (!HasWord(programs, program(other))) programs.push_back(program(other));
  }
  const size_t index = std::ranges::find(programs, program(build)) - programs.begin();
  return {{{"shape", kShapes[index % std::size(kShapes)]},
           {"best", When(!build.beaten)},
           {"number", std::to_string(build.number)},
           {"compiler", build.entry->compiler}}};
}

View PlotView(const std::vector<Ranked>& builds) {
  const auto drawn = std::span(builds).first(std::min(builds.size(), kMaxPoints));
  const auto [smallest, largest] = std::ranges::minmax(drawn, {}, &Ranked::bytes);
  const auto [fastest, slowest] = std::ranges::minmax(drawn, {}, &Ranked::cost);
  const Axis x(smallest.bytes, largest.bytes, kLeft, kRight);
  const Axis y(fastest.cost, slowest.cost, kBottom, kTop);
  std::vector<Point> points;
  Words labels;
  for (const Ranked& build : drawn) {
    points.push_back({x.At(build.bytes), y.At(build.cost)});
    labels.push_back(Printable(build.entry->compiler));
  }
  std::vector<Spot> spots = PlaceLabels(points, labels, kNameReach);
  const bool numbered = spots.size() < points.size();
  if (numbered) {
    for (size_t i = 0; i < drawn.size(); ++i) labels[i] = std::to_string(drawn[i].number);
    spots = PlaceLabels(points, labels, kRight - kLeft);
  }
  View plot = {
      {{"numbered", When(numbered)},
       {"left_out",
        spots.size() == builds.size() ? "" : Plural(builds.size() - spots.size(), "more build")}},
      {{"x", x.Ticks(0)}, {"y", y.Ticks(2)}}};
  for (size_t i = 0; i < spots.size(); ++i) {
    const Spot& spot = spots[i];
    const bool moved = spot.marker.x != points[i].x || spot.marker.y != points[i].y;
    View view = MarkerView(builds, drawn[i]);
    view.texts.insert({{"true_x", Coordinate(points[i].x)},
                       {"true_y", Coordinate(points[i].y)},
                       {"marker_x", Coordinate(spot.marker.x)},
                       {"marker_y", Coordinate(spot.marker.y)},
                       {"moved", When(moved)},
                       {"on_left", When(spot.label_on_left)},
                       {"label", labels[i]}});
    if (moved) plot.texts["any_moved"] = When(true);
    plot.lists["points"].push_back(std::move(view));
  }
  return plot;
}

}  // namespace ctxfuzz::bench
