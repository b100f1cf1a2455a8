#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/html/monitors.h"
#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

// A shrunk finding has far fewer. Of a longer one the page shows the end.
constexpr size_t kMaxEvents = 80;
constexpr size_t kMaxLines = 200;

// Lanes that are not a task's.
constexpr int64_t kIdleLane = -1;
constexpr int64_t kInterruptLane = INT64_MAX;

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

// With several cores, each has a lane, and no task has.
int64_t LaneOf(const Json& event) {
  if (event.contains("core")) return static_cast<int64_t>(JsonNumber(event, "core"));
  return JsonText(event, "kind") == "interrupt" ? kInterruptLane : TaskOf(event);
}

std::string LaneName(int64_t lane, bool is_core) {
  if (is_core) return fmt::format("core {}", lane);
  if (lane == kInterruptLane) return "interrupts";
  return lane == kIdleLane ? "idle" : fmt::format("task {}", lane);
}

void AddTimeline(const Json& all, View& card) {
  if (!all.is_array()) return;
  const size_t first = all.size() - std::min(all.size(), kMaxEvents);
  const bool by_core = !all.empty() && all[0].contains("core");
  std::set<int64_t> lanes;
  for (size_t i = first; i < all.size(); ++i) lanes.insert(LaneOf(all[i]));
  for (const int64_t lane : lanes)
    card.lists["lanes"].push_back({{{"name", LaneName(lane, by_core)}}});
  card.texts["earlier"] = first == 0 ? "" : Plural(first, "earlier event");
  for (size_t i = first; i < all.size(); ++i) {
    const Json& event = all[i];
    std::string text = JsonText(event, "text");
    if (text.empty()) {
      // A plain return is shown only if another task ran before it.
      const bool same_task = i > first && TaskOf(all[i - 1]) == TaskOf(event) &&
                             (!by_core || LaneOf(all[i - 1]) == LaneOf(event));
      if (same_task && i + 1 != all.size()) continue;
      text = "runs";
    }
    const std::string kind = JsonText(event, "kind");
    if (by_core && (kind == "call" || kind == "return"))
      text = fmt::format("task {}: {}", TaskOf(event), text);
    View row = {{{"step", std::to_string(JsonNumber(event, "step"))},
                 {"diverges", When(i + 1 == all.size())}}};
    for (const int64_t lane : lanes) {
      const bool here = lane == LaneOf(event);
      row.lists["cells"].push_back(
          {{{"text", here ? text : ""},
            {"lane", LaneName(lane, by_core)},
            {"event", here ? kind : ""},
            {"preempted", When(!here && !by_core && lane == TaskOf(event))}}});
    }
    card.lists["events"].push_back(std::move(row));
  }
}

// `source` has a file, a line, and the lines around it.
View SourceView(const Json& source) {
  Words lines = JsonWords(source, "lines");
  lines.resize(std::min(lines.size(), kMaxLines));
  const uint64_t line = JsonNumber(source, "line");
  return ExcerptView({.name = fmt::format("{}:{}", JsonText(source, "file"), line),
                      .lines = lines,
                      .first = JsonNumber(source, "first_line"),
                      .marked = line});
}

// The likeliest lines, and the line at which the failure shows if that is another.
void AddSources(const Finding& finding, const Json& timeline, View& card) {
  const Json& shows = JsonMember(timeline, "source");
  bool shown = !shows.is_object();
  std::vector<View>& causes = card.lists["causes"];
  for (const Cause& cause : finding.causes) {
    if (causes.size() == kCausesShown) break;
    const auto is_its = [&](const Json& source) {
      return JsonText(source, "file") == cause.file &&
             JsonNumber(source, "line") == static_cast<uint64_t>(cause.line);
    };
    View view = {{{"cause", FormatCause(cause)}, {"first", When(causes.empty())}}};
    for (const Json& source : JsonMember(timeline, "causes")) {
      if (is_its(source) && source.contains("lines")) view.lists["excerpt"] = {SourceView(source)};
    }
    shown = shown || (view.lists.contains("excerpt") && is_its(shows));
    causes.push_back(std::move(view));
  }
  card.texts["confidence"] = finding.confidence;
  if (!shown) card.lists["source"] = {SourceView(shows)};
}

void AddTasks(const Finding& finding, View& card) {
  for (const TaskSummary& task : finding.tasks) {
    card.lists["tasks"].push_back(
        {{{"task", std::to_string(task.task)},
          {"state", task.state},
          {"priority", task.priority},
          {"base", task.priority == task.base_priority ? "" : task.base_priority},
          {"waits_for", task.waits_for},
          {"holds", task.holds},
          {"note", task.note}}});
  }
}

// Those that the card shows in a better form are left out.
void AddDetails(const Finding& finding, View& card) {
  const bool compared = card.lists.contains("comparison");
  const bool story = card.lists.contains("tasks");
  for (const auto& [label, lines] : finding.details) {
    if ((label == "steps" && card.lists.contains("events")) || (label == "tasks" && story) ||
        (compared &&
         (label == "wrong" || label == "right" || label == "code" || label == "versions"))) {
      continue;
    }
    if (label == "rule") {
      card.texts["rule"] = Join(lines, " ");
    } else if (label == "state" && story) {
      for (const std::string& line : lines) card.lists["facts"].push_back({{{"text", line}}});
    } else {
      card.lists["details"].push_back({{{"name", label}, {"text", Block(lines)}}});
    }
  }
}

}  // namespace

Json JsonFile(const FindingFiles& files, const std::string& name) {
  if (!files.contains(name)) return {};
  Result<Json> json = ParseJson(files.at(name));
  return json.ok() ? *std::move(json) : Json();
}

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
  AddSources(finding, timeline, card);
  for (const Json& entry : JsonMember(timeline, "registers")) {
    View& row = card.lists["registers"].emplace_back();
    for (const char* key : {"name", "expected", "actual", "note"}) {
      row.texts[key] = JsonText(entry, key);
    }
  }
  AddTasks(finding, card);
  if (std::optional<View> comparison = ComparisonView(finding, files))
    card.lists["comparison"] = {*std::move(comparison)};
  AddDetails(finding, card);
  if (const std::optional<Drawing> violation = ViolationOf(files)) {
    card.lists["path"] = {AutomatonView(WithNightsCoverage(*violation, monitors))};
  }
  return card;
}

}  // namespace ctxfuzz
