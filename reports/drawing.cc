#include "reports/drawing.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/process.h"

namespace ctxfuzz {
namespace {

// Graphviz takes seconds beyond this, and nobody could read the result.
constexpr size_t kMaxArrows = 300;

constexpr std::string_view kPathStyle = R"(color="#c62828" fontcolor="#c62828" penwidth=2)";
constexpr std::string_view kNeverStyle = R"(color="#8a8f98" fontcolor="#6b7078" style=dashed)";

std::string Quoted(std::string_view text) {
  std::string escaped = ReplaceAll(Printable(text), "\\", "\\\\");
  return '"' + ReplaceAll(ReplaceAll(escaped, "&", "&amp;"), "\"", "\\\"") + '"';
}

std::string ToDot(const std::vector<Arrow>& arrows) {
  std::string dot =
      "digraph { rankdir=LR; node [shape=box style=rounded fontname=Helvetica fontsize=11];\n"
      "edge [fontname=Helvetica fontsize=10];\n";
  // Arrows that look alike are drawn as one, with several lines in its label.
  std::map<std::string, Words> labels;
  for (const Arrow& arrow : arrows) {
    const std::string from = arrow.from.empty() ? "start" : Quoted(" " + arrow.from + " ");
    const std::string to = arrow.to.empty() ? "violation" : Quoted(" " + arrow.to + " ");
    if (arrow.from.empty()) dot += "start [shape=point];\n";
    if (arrow.to.empty()) dot += fmt::format("violation [shape=octagon {}];\n", kPathStyle);
    const std::string_view style = arrow.on_path ? kPathStyle : arrow.taken ? "" : kNeverStyle;
    labels[fmt::format("{} -> {} [{}", from, to, style)].push_back(arrow.label);
  }
  for (const auto& [edge, lines] : labels) {
    dot += fmt::format("{} label={}];\n", edge, Quoted(Join(lines, "\n")));
  }
  return dot + "}\n";
}

}  // namespace

Json DrawingToJson(const Drawing& drawing) {
  Json arrows = Json::array();
  for (const Arrow& arrow : drawing.arrows) {
    arrows.push_back({{"from", arrow.from},
                      {"label", arrow.label},
                      {"to", arrow.to},
                      {"taken", arrow.taken},
                      {"on_path", arrow.on_path}});
  }
  return {{"format", 1}, {"name", drawing.name}, {"transitions", arrows}};
}

Drawing DrawingFromJson(const Json& json) {
  Drawing drawing = {.name = JsonText(json, "name")};
  for (const Json& arrow : JsonMember(json, "transitions")) {
    drawing.arrows.push_back({JsonText(arrow, "from"), JsonText(arrow, "label"),
                              JsonText(arrow, "to"), JsonFlag(arrow, "taken"),
                              JsonFlag(arrow, "on_path")});
  }
  return drawing;
}

Result<std::string> DrawAsSvg(const Drawing& drawing) {
  std::vector<Arrow> arrows = drawing.arrows;
  if (arrows.size() > kMaxArrows) std::erase_if(arrows, [](const Arrow& a) { return !a.on_path; });
  if (arrows.empty() || arrows.size() > kMaxArrows) {
    return Fail("{} are too many to draw", Plural(drawing.arrows.size(), "transition"));
  }
  ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  const Path file = folder.path() / "drawing.dot";
  RETURN_IF_ERROR(WriteFile(file, ToDot(arrows)));
  ASSIGN_OR_RETURN(const ProcessResult result,
                   RunProcess({"dot", "-Tsvg", file}, {.time_limit = Seconds(20)}));
  if (!result.succeeded()) return Fail("Graphviz did not draw it. {}", Trim(result.err));
  return result.out;
}

}  // namespace ctxfuzz
