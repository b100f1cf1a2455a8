#include "fuzz/monitor/load.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/process.h"
#include "base/resources.h"
#include "base/spelling.h"
#include "oracle/monitor/contracts.h"
#include "oracle/monitor/dot_model.h"
#include "oracle/monitor/scanner.h"
#include "reports/json.h"

namespace ctxfuzz::monitor {
namespace {

constexpr std::string_view kBuiltIn = "corpus/monitors/";
constexpr size_t kMaxBytes = 8 << 20;

// "Error: /tmp/x/model.dot: syntax error in line 3 near '}'" becomes "FILE:3: syntax error near
// '}'".
Error Complaint(const ProcessResult& result, const std::string& file) {
  constexpr std::string_view kMark = " in line ";
  for (const std::string& line : SplitLines(result.err)) {
    const size_t mark = line.find(kMark);
    if (!line.starts_with("Error") || mark == std::string::npos) continue;
    const std::string rest = line.substr(mark + kMark.size());
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    return Fail("{}:{}: syntax error{}", file, rest.substr(0, digits), rest.substr(digits));
  }
  return Fail("{}: Graphviz could not read it. {}", file, Trim(result.err.substr(0, 300)));
}

Result<Json> RunGraphviz(const ModelFile& file) {
  if (!FindProgram("dot")) return Fail("reading '{}' needs `dot`. Install graphviz", file.path);
  ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  const Path copy = folder.path() / "model.dot";
  RETURN_IF_ERROR(WriteFile(copy, file.text));
  // Graphviz lays the graph out even for this format. The patchwork layout is the quickest.
  ASSIGN_OR_RETURN(
      const ProcessResult result,
      RunProcess({"dot", "-Kpatchwork", "-Tdot_json", copy}, {.output_limit = 32 * kMaxBytes}));
  if (!result.succeeded()) return Complaint(result, file.path);
  // Without a callback, which would make reading an array quadratic. Graphviz nests no deeper.
  Json json = Json::parse(result.out, nullptr, false);
  if (!json.is_object()) return Fail("{}:1: a model is exactly one digraph", file.path);
  if (!JsonFlag(json, "directed")) return Fail("{}:1: a model is a digraph, with ->", file.path);
  if (JsonFlag(json, "strict")) {
    return Fail("{}:1: a strict digraph merges edges. Remove the word 'strict'", file.path);
  }
  return json;
}

// Subgraphs and nodes are in one list, subgraphs first, and refer to each other by their places.
class GraphReader {
 public:
  GraphReader(const Json& json, Graph& graph)
      : objects_(JsonMember(json, "objects")),
        first_node_(JsonNumber(json, "_subgraph_cnt")),
        graph_(graph) {
    for (const auto& [key, value] : json.items()) {
      if (value.is_string()) graph.attributes[key] = value;
    }
    for (size_t i = first_node_; i < objects_.size(); ++i) {
      graph.nodes.push_back({JsonText(objects_[i], "name"), JsonText(objects_[i], "label")});
    }
    for (const Json& edge : JsonMember(json, "edges")) {
      graph.edges.push_back({JsonNumber(edge, "tail") - first_node_,
                             JsonNumber(edge, "head") - first_node_, JsonText(edge, "label"),
                             JsonText(edge, "ltail")});
    }
  }

  Status ReadClusters() {
    std::vector<bool> nested(first_node_);
    for (size_t i = 0; i < first_node_; ++i) {
      for (const size_t inner : JsonMember(objects_[i], "subgraphs")) nested[inner] = true;
    }
    for (size_t i = 0; i < first_node_; ++i) {
      if (!nested[i]) RETURN_IF_ERROR(ReadSubgraph(objects_[i], Graph::kTop));
    }
    return Ok();
  }

 private:
  Status ReadSubgraph(const Json& subgraph, int cluster) {
    if (const std::string name = JsonText(subgraph, "name"); name.starts_with("cluster")) {
      const int outer = std::exchange(cluster, static_cast<int>(graph_.clusters.size()));
      graph_.clusters.push_back({name, JsonText(subgraph, "label"), outer});
      for (const size_t id : JsonMember(subgraph, "nodes")) {
        Graph::Node& node = graph_.nodes[id - first_node_];
        if (const int other = std::exchange(node.cluster, cluster); other != outer) {
          return graph_.ErrorAt({node.name},
                                fmt::format("'{}' is in both {} and {}. Write edges between modes "
                                            "outside of them",
                                            node.name, name, graph_.clusters.at(other).name));
        }
      }
    }
    for (const size_t inner : JsonMember(subgraph, "subgraphs")) {
      RETURN_IF_ERROR(ReadSubgraph(objects_[inner], cluster));
    }
    return Ok();
  }

  const Json& objects_;
  size_t first_node_;
  Graph& graph_;
};

bool IsGraph(const ModelFile& file) {
  return HasWord({".dot", ".gv"}, Lowercase(Path(file.path).extension().string())) ||
         (Contains(Lowercase(file.text), "digraph") && Contains(file.text, "{"));
}

Result<Model> Compile(ModelFile file, const ModelOptions& options) {
  if (file.text.size() > kMaxBytes) return Fail("'{}' is larger than the limit of 8 MB", file.path);
  if (Contains(file.text, {"\0", 1})) {
    return Fail("'{}' is not UTF-8 text. Save it as UTF-8", file.path);
  }
  // A no-break space would become part of a name, and a lone CR part of a comment.
  file.text = NormalizeLineEnds(StripBom(file.text));
  file.text = ReplaceAll(file.text, "\xc2\xa0", " ");
  if (!IsGraph(file)) return CompileContracts(file.text, file.path, options);
  ASSIGN_OR_RETURN(const Json json, RunGraphviz(file));
  Graph graph = {file.path, file.text};
  RETURN_IF_ERROR(GraphReader(json, graph).ReadClusters());
  return CompileGraph(graph, options);
}

}  // namespace

Words BuiltInModels() {
  Words names;
  for (const Resource& file : ListResources(kBuiltIn)) {
    if (file.name.ends_with(".dot")) names.push_back(Path(file.name).stem());
  }
  return names;
}

Result<std::vector<ModelFile>> ReadModelFiles(const Words& names, bool for_reference) {
  Words expanded;
  for (const std::string& name : names) {
    for (const std::string& one : name == "all" ? BuiltInModels() : Words{name}) {
      Intern(expanded, one);
    }
  }
  std::vector<ModelFile> files;
  for (const std::string& name : expanded) {
    const std::string resource = fmt::format("{}{}.dot", kBuiltIn, name);
    if (const auto text = FindResource(resource)) {
      if (!for_reference && !HasWord(names, name) && Contains(*text, "enter:")) continue;
      files.push_back({resource, std::string(*text)});
    } else if (Exists(name) || Contains(name, ".")) {
      ASSIGN_OR_RETURN(std::string content, ReadFile(name));
      files.push_back({name, std::move(content)});
    } else {
      return Fail("'{}' is neither a file nor a built-in model. {}", name,
                  Suggestion(name, BuiltInModels()));
    }
  }
  return files;
}

Result<std::vector<Model>> CompileModels(const std::vector<ModelFile>& files,
                                         const ModelOptions& options) {
  std::vector<Model> models;
  Words used;
  for (const ModelFile& file : files) {
    ASSIGN_OR_RETURN(Model model, Compile(file, options));
    model.name = Path(file.path).stem();
    for (const auto& [name, value] : model.constants) Intern(used, name);
    models.push_back(std::move(model));
  }
  for (const auto& [name, value] : options.constants) {
    if (HasWord(used, name)) continue;
    return Fail("no model has the constant '{}'. {}", name,
                used.empty() ? "Leave it out" : Suggestion(name, used));
  }
  return models;
}

Result<ModelOptions> ReadModelOptions(const Words& settings, bool per_task) {
  ModelOptions options = {.per_task = per_task};
  for (const std::string& setting : settings) {
    const Status parsed = ParseConstant(setting, options.constants);
    if (!parsed.ok()) return Fail("--set: {}", parsed.error().message);
  }
  return options;
}

}  // namespace ctxfuzz::monitor
