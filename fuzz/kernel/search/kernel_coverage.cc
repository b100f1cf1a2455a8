#include "fuzz/kernel/search/kernel_coverage.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "emu/debug/call_graph.h"
#include "fuzz/kernel/search/settings.h"

namespace ctxfuzz {
namespace {

// What runs whichever operations a sequence has. The kernel's own tasks are reached from the first.
const Words kAlwaysRun = {"cf_boot", "PendSV_Handler", "SVC_Handler"};
// The others are only counted.
constexpr size_t kMostNamedOperations = 4;

using Addresses = std::set<uint32_t>;

size_t LinesRun(const FunctionCoverage& function) {
  return std::ranges::count_if(function.lines, [](const auto& line) { return line.second; });
}

std::pair<size_t, size_t> LinesRunAndCompiled(const std::vector<FunctionCoverage>& functions) {
  std::pair<size_t, size_t> sum;
  for (const FunctionCoverage& function : functions) {
    sum.first += LinesRun(function);
    sum.second += function.lines.size();
  }
  return sum;
}

std::string ListSome(const Words& names) {
  if (names.size() <= kMostNamedOperations) return Join(names, ", ");
  return fmt::format("{} and {} more",
                     Join({names.begin(), names.begin() + kMostNamedOperations}, ", "),
                     names.size() - kMostNamedOperations);
}

// What leads to the code of each function of an image.
class ReasonsNotRun {
 public:
  ReasonsNotRun(const Image& image, const std::vector<ThumbFunction>& functions,
                const NamesByName& settings) {
    const CallGraph graph(image, functions);
    const auto reach = [&](std::string_view name) {
      const Symbol* symbol = name.empty() ? nullptr : image.Find(name);
      return symbol != nullptr && symbol->is_function ? graph.Reach(symbol->address) : Addresses();
    };
    for (const Operation& operation : kOperations) {
      by_operation_[TaskOperationItem(operation).name].merge(reach(operation.from_task));
      by_operation_[HandlerOperationItem(operation).name].merge(reach(operation.from_handler));
    }
    for (const std::string& name : kAlwaysRun) always_.merge(reach(name));
    for (const auto& [name, conditions] : settings) {
      for (const std::string& condition : conditions) by_setting_[condition].merge(reach(name));
    }
  }

  // `holders` are the functions of the image that have code of `function`.
  void Explain(const Addresses& holders, const Ledger& ledger, FunctionCoverage& function) const {
    const auto meets = [&](const Addresses& reached) {
      return std::ranges::any_of(holders, [&](uint32_t at) { return reached.contains(at); });
    };
    Words unchecked;
    for (const auto& [name, reached] : by_operation_) {
      if (!meets(reached)) continue;
      function.operations.push_back(name);
      if (ledger.ChecksOf({Topic::kOperation, name}) == 0) unchecked.push_back(name);
    }
    if (!unchecked.empty()) {
      function.reason = fmt::format("reached by {}, which no sequence did", ListSome(unchecked));
    } else if (!function.operations.empty()) {
      function.reason = fmt::format("reached by {}, on a path that no sequence took",
                                    ListSome(function.operations));
    } else {
      for (const auto& [condition, reached] : by_setting_) {
        if (meets(reached)) function.settings.push_back(condition);
      }
      function.reason = !function.settings.empty()
                            ? "the binding calls it if " + Join(function.settings, ", or if ")
                        : meets(always_)
                            ? "reached by start-up, a handler or a task of the kernel's, on a path "
                              "that no sequence took"
                            : "no operation calls it";
    }
  }

 private:
  std::map<std::string, Addresses> by_operation_;
  std::map<std::string, Addresses> by_setting_;
  Addresses always_;
};

// For each line of each file, the functions of the image that have its instructions.
using HoldersByLine = std::map<Path, std::map<int, Addresses>>;

HoldersByLine FindHolders(const Image& image, const std::vector<ThumbFunction>& functions) {
  HoldersByLine holders;
  for (const LineRange& range : image.LineRanges()) {
    Addresses& addresses = holders[Absolute(range.line.file)][range.line.line];
    if (const std::optional<size_t> holder = FunctionHolding(functions, range.begin))
      addresses.insert(functions[*holder].begin);
  }
  return holders;
}

Result<NamesByName> FindSettings(const WholeKernel& whole, const HoldersByLine& holders) {
  NamesByName macros;
  std::set<Path> headers = whole.files;
  headers.insert(whole.binding_files.begin(), whole.binding_files.end());
  for (const Path& file : headers) {
    if (whole.sources.contains(file)) continue;
    ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    AddMacros(text, macros);
  }
  NamesByName settings;
  for (const Path& file : whole.binding_files) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    std::set<int> compiled;
    if (const auto lines = holders.find(file); lines != holders.end()) {
      for (const auto& [line, addresses] : lines->second) compiled.insert(line);
    }
    AddSettings(text, compiled, macros, settings);
  }
  return settings;
}

bool IsReplaced(const WholeKernel& whole, const std::string& function) {
  const Symbol* symbol = whole.build.image->Find(function);
  if (symbol == nullptr || !symbol->global) return false;
  const std::optional<SourceLine> line = whole.build.image->LineAt(symbol->address);
  return line && std::ranges::count(whole.binding_files, Absolute(line->file)) != 0;
}

// The entries of `lines` from `first` up to `end`.
template <typename Lines>
Lines Between(const Lines& lines, int first, int end) {
  return {lines.lower_bound(first), lines.lower_bound(end)};
}

}  // namespace

Result<KernelCoverage> MeasureKernelCoverage(const WholeKernel& whole, const LineCoverage& ran,
                                             const Ledger& ledger) {
  const Image& image = *whole.build.image;
  const std::vector<ThumbFunction> functions = DecodeFunctions(*whole.build.target, image);
  const HoldersByLine holders = FindHolders(image, functions);
  ASSIGN_OR_RETURN(const NamesByName settings, FindSettings(whole, holders));
  const ReasonsNotRun callers(image, functions, settings);
  std::map<Path, std::map<int, std::string>> starts;
  for (const SourceFrame& start : image.FunctionStarts())
    starts[Absolute(start.line.file)].try_emplace(start.line.line, start.function);

  KernelCoverage coverage = {whole.build.config.label};
  for (const auto& [path, compiled] : holders) {
    if (!whole.files.contains(path)) continue;
    const FileCoverage seen = ran.contains(path) ? ran.at(path) : FileCoverage();
    std::map<int, std::string>& names = starts[path];
    // Assembly may have code ahead of the first label that is marked as a function.
    names.try_emplace(0, "(no function)");
    for (auto start = names.begin(); start != names.end(); ++start) {
      const int first = start->first;
      const int end = std::next(start) != names.end() ? std::next(start)->first : INT32_MAX;
      FunctionCoverage function = {start->second, first, Between(seen.lines, first, end),
                                   !Between(seen.linked, first, end).empty()};
      // An optimiser leaves some lines without instructions, and those could never count as run.
      const bool built = !function.lines.empty();
      Addresses addresses;
      for (const auto& [line, more] : Between(compiled, first, end)) {
        if (!built) function.lines[line] = false;
        addresses.insert(more.begin(), more.end());
      }
      if (function.lines.empty()) continue;
      if (LinesRun(function) == 0) callers.Explain(addresses, ledger, function);
      if (LinesRun(function) == 0 && IsReplaced(whole, function.name))
        function.reason = "the binding stands in for it";
      coverage.files[path].push_back(std::move(function));
    }
  }
  return coverage;
}

Json KernelCoverageToJson(const KernelCoverage& coverage) {
  Json json = {{"compiler", coverage.compiler},
               {"files", Json::array()},
               {"functions_not_run", Json::array()}};
  for (const auto& [path, functions] : coverage.files) {
    const auto [run, compiled] = LinesRunAndCompiled(functions);
    Json file = {{"path", path.string()}, {"lines", compiled}, {"lines_run", run}};
    for (const FunctionCoverage& function : functions) {
      Json missed = Json::array();
      for (const auto& [line, ran] : function.lines) {
        if (!ran) missed.push_back(line);
      }
      file["functions"].push_back({{"name", function.name},
                                   {"line", function.line},
                                   {"lines", function.lines.size()},
                                   {"lines_run", LinesRun(function)},
                                   {"lines_not_run", missed}});
      if (LinesRun(function) != 0) continue;
      json["functions_not_run"].push_back({{"name", function.name},
                                           {"file", path.string()},
                                           {"line", function.line},
                                           {"linked", function.linked},
                                           {"operations", function.operations},
                                           {"settings", function.settings},
                                           {"reason", function.reason}});
    }
    json["files"].push_back(file);
  }
  return json;
}

Words FormatKernelCoverage(const KernelCoverage& coverage) {
  size_t width = 0;
  for (const auto& [path, functions] : coverage.files)
    width = std::max(width, path.filename().string().size());
  Words text = {"lines that ran, of those that the configuration compiles"};
  std::map<std::string, std::map<Path, Words>> not_run;
  size_t all_run = 0;
  size_t all_compiled = 0;
  for (const auto& [path, functions] : coverage.files) {
    const auto [run, compiled] = LinesRunAndCompiled(functions);
    all_run += run;
    all_compiled += compiled;
    text.push_back(
        fmt::format("  {:{}}  {}", path.filename().string(), width, FormatShare(run, compiled)));
    for (const FunctionCoverage& function : functions) {
      if (LinesRun(function) == 0) not_run[function.reason][path].push_back(function.name);
    }
  }
  text.push_back(fmt::format("  {:{}}  {}", "all", width, FormatShare(all_run, all_compiled)));
  if (!not_run.empty()) text.emplace_back("functions that never ran");
  for (const auto& [reason, files] : not_run) {
    text.push_back("  " + reason);
    for (const auto& [path, names] : files)
      text.push_back(fmt::format("    {}: {}", path.filename().string(), Join(names, ", ")));
  }
  return text;
}

std::string FormatShare(size_t part, size_t whole) {
  return fmt::format("{} of {}", WithCommas(part), WithCommas(whole)) +
         (whole == 0 ? "" : fmt::format(" ({}%)", 100 * part / whole));
}

}  // namespace ctxfuzz
