#include "reports/html/monitors.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMaxListed = 100;

struct MonitorFinding {
  const TrackedFinding* tracked;
  std::optional<Drawing> drawing;

  bool Draws(const std::string& monitor) const { return drawing && drawing->name == monitor; }

  bool Violates(const std::string& monitor) const {
    const Finding& finding = tracked->finding;
    // The rules that broke before it in the same run.
    for (const Detail& detail : finding.details) {
      const auto names = [&](const std::string& line) {
        return line.starts_with(monitor + ", which broke");
      };
      if (detail.label == "also" && std::ranges::any_of(detail.lines, names)) return true;
    }
    if (drawing) return Draws(monitor);
    // Without its picture, any rule of the model may be the one.
    const auto model = finding.extra.find("model");
    return model == finding.extra.end() || monitor == model->second ||
           monitor.starts_with(model->second + ": ");
  }
};

View MonitorView(const Drawing& night, const std::vector<MonitorFinding>& findings) {
  const auto drawn =
      std::ranges::find_if(findings, [&](const MonitorFinding& f) { return f.Draws(night.name); });
  View view =
      AutomatonView(drawn == findings.end() ? night : WithNightsCoverage(*drawn->drawing, {night}));
  for (const MonitorFinding& finding : findings) {
    if (finding.Violates(night.name) && view.lists["violations"].size() < kMaxListed)
      view.lists["violations"].push_back(FindingRow(*finding.tracked));
  }
  view.texts["idle"] = When(view.texts["taken"] == "0");
  return view;
}

// A search only counts the hits of a muted finding, so the store may lack it. Its gap has the
// signature, which names the model but not the rule.
bool HasMutedViolation(const std::string& monitor, const Summary& summary) {
  const std::string sample =
      MakeSignature(FindingKind::kMonitor, monitor.substr(0, monitor.find(": ")), "");
  const auto stem = [](const std::string& signature) {
    return signature.substr(0, signature.rfind('-'));
  };
  const auto is_stored = [&](const std::string& signature) {
    return std::ranges::any_of(summary.findings, [&](const TrackedFinding& tracked) {
      return tracked.finding.signature == signature && tracked.status != FindingStatus::kFixed;
    });
  };
  for (const std::string& gap : summary.recorded.Gaps()) {
    for (const std::string& word : Split(gap, ' ')) {
      if (stem(word) == stem(sample) && !is_stored(word)) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Drawing> ViolationOf(const FindingFiles& files) {
  const Json json = JsonFile(files, "monitor.json");
  return json.is_null() ? std::nullopt : std::optional(DrawingFromJson(json));
}

Drawing WithNightsCoverage(Drawing drawing, const std::vector<Drawing>& monitors) {
  const auto night = std::ranges::find(monitors, drawing.name, &Drawing::name);
  if (night == monitors.end()) return drawing;
  std::set<Words> taken;
  for (const Arrow& arrow : night->arrows) {
    if (arrow.taken) taken.insert({arrow.from, arrow.label, arrow.to});
  }
  for (Arrow& arrow : drawing.arrows) {
    arrow.taken = arrow.taken || taken.contains({arrow.from, arrow.label, arrow.to});
  }
  return drawing;
}

View AutomatonView(const Drawing& drawing) {
  const Result<std::string> svg = DrawAsSvg(drawing);
  // As an image, an SVG can neither run scripts nor load anything.
  View view = {{{"name", drawing.name},
                {"image", svg.ok() ? PercentEncoded(*svg) : ""},
                {"failure", svg.ok() ? "" : svg.error().message}},
               {{"never", {}}}};
  view.texts["fails"] = When(std::ranges::any_of(drawing.arrows, &Arrow::on_path));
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

Result<std::vector<View>> MonitorViews(const Summary& summary, const CampaignStore& store) {
  std::vector<Drawing> monitors = summary.monitors;
  std::vector<MonitorFinding> findings;
  for (const TrackedFinding& tracked : summary.findings) {
    if (tracked.finding.kind != FindingKind::kMonitor || tracked.status == FindingStatus::kFixed)
      continue;
    ASSIGN_OR_RETURN(const FindingFiles files, store.Reproducer(tracked.finding.signature));
    const std::optional<Drawing> drawing = ViolationOf(files);
    if (drawing && std::ranges::count(monitors, drawing->name, &Drawing::name) == 0)
      monitors.push_back(*drawing);
    findings.push_back({&tracked, drawing});
  }
  std::vector<View> views;
  views.reserve(monitors.size());
  for (const Drawing& monitor : monitors) {
    View& view = views.emplace_back(MonitorView(monitor, findings));
    view.texts["muted"] = When(HasMutedViolation(monitor.name, summary));
  }
  std::stable_partition(views.begin(), views.end(),
                        [](const View& view) { return view.lists.contains("violations"); });
  return views;
}

}  // namespace ctxfuzz
