#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

// A shrunk finding has far fewer. Of a longer one the page shows the end.
constexpr size_t kMaxEvents = 80;
constexpr size_t kMaxLines = 200;

// Lanes that are not a task's.
constexpr int64_t kIdleLane = -1;
constexpr int64_t kInterruptLane = INT64_MAX;

Json JsonFile(const FindingFiles& files, const std::string& name) {
  if (!files.contains(name)) return {};
  Result<Json> json = ParseJson(files.at(name));
  return json.ok() ? *std::move(json) : Json();
}

std::string Block(Words lines) {
  if (lines.size() > kMaxLines) {
    const size_t more = lines.size() - kMaxLines;
    lines.resize(kMaxLines);
    lines.push_back(fmt::format("... and {} in the finding's folder", Plural(more, "more line")));
  }
  return Join(lines, "\n");
}

int64_t TaskOf(const Json& event) {
  return std::max(static_cast<int64_t>(JsonNumber(event, "task")), kIdleLane);
}

int64_t LaneOf(const Json& event) {
  return JsonText(event, "kind") == "interrupt" ? kInterruptLane : TaskOf(event);
}

std::string LaneName(int64_t lane) {
  if (lane == kInterruptLane) return "interrupts";
  return lane == kIdleLane ? "idle" : fmt::format("task {}", lane);
}

void AddTimeline(const Json& all, View& card) {
  if (!all.is_array()) return;
  const size_t first = all.size() - std::min(all.size(), kMaxEvents);
  std::set<int64_t> lanes;
  for (size_t i = first; i < all.size(); ++i) lanes.insert(LaneOf(all[i]));
  for (const int64_t lane : lanes) card.lists["lanes"].push_back({{{"name", LaneName(lane)}}});
  card.texts["earlier"] = first == 0 ? "" : Plural(first, "earlier event");
  for (size_t i = first; i < all.size(); ++i) {
    const Json& event = all[i];
    std::string text = JsonText(event, "text");
    if (text.empty()) {
      // A plain return is shown only if another task ran before it.
      const bool same_task = i > first && TaskOf(all[i - 1]) == TaskOf(event);
      if (same_task && i + 1 != all.size()) continue;
      text = "runs";
    }
    View row = {{{"step", std::to_string(JsonNumber(event, "step"))},
                 {"diverges", When(i + 1 == all.size())}}};
    for (const int64_t lane : lanes) {
      const bool here = lane == LaneOf(event);
      row.lists["cells"].push_back({{{"text", here ? text : ""},
                                     {"event", here ? JsonText(event, "kind") : ""},
                                     {"preempted", When(!here && lane == TaskOf(event))}}});
    }
    card.lists["events"].push_back(std::move(row));
  }
}

void AddSource(const Json& source, View& card) {
  card.texts["file"] = JsonText(source, "file");
  uint64_t number = JsonNumber(source, "first_line");
  for (const std::string& line : JsonWords(source, "lines")) {
    if (card.lists["listing"].size() == kMaxLines) break;
    card.lists["listing"].push_back({{{"number", std::to_string(number)},
                                      {"code", line},
                                      {"mark", number == JsonNumber(source, "line") ? "at" : ""}}});
    ++number;
  }
}

// The finding has only its own path, so add the transitions that the night's other runs took.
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

}  // namespace

View FindingRow(const TrackedFinding& tracked) {
  const Finding& finding = tracked.finding;
  const bool muted = !tracked.open() && tracked.status != FindingStatus::kFixed;
  return {{{"signature", finding.signature},
           {"title", finding.title},
           {"target", finding.target},
           {"label", tracked.Label()},
           {"status", muted ? "muted" : std::string(FindingStatusName(tracked.status))},
           {"reason", tracked.muted},
           {"hits", Plural(tracked.count, "hit")},
           {"first_seen", FormatTimestamp(tracked.first_seen)},
           {"last_seen", FormatTimestamp(tracked.last_seen)}}};
}

View FindingCard(const TrackedFinding& tracked, const FindingFiles& files,
                 const std::vector<Drawing>& monitors) {
  const Finding& finding = tracked.finding;
  const Json timeline = JsonFile(files, "timeline.json");
  View card = FindingRow(tracked);
  card.texts.insert({{"unfolded", When(tracked.status <= FindingStatus::kBackAgain)},
                     {"scope", finding.scope},
                     {"explanation", Block(finding.explanation)},
                     {"caveat", finding.caveat},
                     {"compilers", Block(finding.compilers)},
                     {"disassembly", Block(JsonWords(timeline, "disassembly"))},
                     {"replay", QuoteWords({"ctxfuzz", "replay", finding.path})}});
  AddTimeline(JsonMember(timeline, "events"), card);
  AddSource(JsonMember(timeline, "source"), card);
  for (const Json& entry : JsonMember(timeline, "registers")) {
    View& row = card.lists["registers"].emplace_back();
    for (const char* key : {"name", "expected", "actual", "note"}) {
      row.texts[key] = JsonText(entry, key);
    }
  }
  for (const Detail& detail : finding.details) {
    if (detail.label == "steps" && card.lists.contains("events")) continue;
    card.lists["details"].push_back({{{"name", detail.label}, {"text", Block(detail.lines)}}});
  }
  if (const Json monitor = JsonFile(files, "monitor.json"); !monitor.is_null()) {
    card.lists["path"] = {AutomatonView(WithNightsCoverage(DrawingFromJson(monitor), monitors))};
  }
  return card;
}

}  // namespace ctxfuzz
