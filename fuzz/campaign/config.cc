#include "fuzz/campaign/config.h"

#include <algorithm>
#include <cctype>

#include "arch/core.h"
#include "base/resources.h"
#include "base/toml.h"
#include "reports/campaign/known_issues.h"
#include "reports/campaign/store.h"
#include "toolchain/macros.h"

namespace ctxfuzz {
namespace {

constexpr std::string_view kDefaultCampaign = "corpus/campaigns/default.toml";
constexpr std::string_view kDefaultKnownIssues = "known-issues.toml";
constexpr size_t kMaxSearches = 1000;
constexpr size_t kMaxConfigs = 1000;
constexpr size_t kMaxMacros = 32;
constexpr size_t kMaxMacroValues = 8;

enum class Type : uint8_t {
  kFlag,
  kCores,
  kText,
  kTexts,
  kPath,
  kPaths,
  kNameOrPath,
  kNamesOrPaths
};

// A key of a [[command]] table that stands for an option of that command.
struct Key {
  std::string_view command;
  const char* name;
  std::string_view option;
  Type type;
  bool names_search = false;
};

constexpr Key kKeys[] = {
    {"switch", "port", "--port=", Type::kPaths, true},
    {"switch", "cooperative", "--cooperative", Type::kFlag, true},
    {"switch", "gic", "--gic", Type::kFlag, true},
    {"switch", "mpu", "--mpu", Type::kFlag, true},
    {"switch", "cores", "--cores=", Type::kCores, true},
    {"switch", "one_priority", "--one-priority", Type::kFlag, true},
    {"switch", "fault", "--fault=", Type::kText, true},
    {"switch", "preserve", "--preserve=", Type::kTexts},
    {"switch", "monitors", "--monitor=", Type::kNamesOrPaths},
    {"switch", "includes", "-I", Type::kPaths},
    {"switch", "defines", "-D", Type::kTexts},
    {"kernel", "api", "--api=", Type::kNameOrPath, true},
    {"kernel", "compile_commands", "--compile-commands=", Type::kPath},
    {"kernel", "image", "--image=", Type::kPath, true},
    {"kernel", "cores", "--cores=", Type::kCores, true},
    {"kernel", "pin", "--pin=", Type::kTexts},
    {"kernel", "skip", "--skip=", Type::kTexts},
    {"kernel", "filter", "--filter=", Type::kText},
    {"kernel", "policy", "--policy=", Type::kNameOrPath},
    {"kernel", "sources", "--source=", Type::kPaths},
    {"kernel", "includes", "-I", Type::kPaths},
    {"kernel", "defines", "-D", Type::kTexts},
    {"kernel", "monitors", "--monitor=", Type::kNamesOrPaths},
    {"programs", "generator", "--generator=", Type::kText, true},
    {"programs", "compile_commands", "--compile-commands=", Type::kPath},
    {"programs", "mutate", "--mutate=", Type::kPaths},
};

// The keys that a table inherits from the top of the file.
struct Matrix {
  Words targets;
  Words compilers;
  Words flags;
  Words candidates;
  std::string against;
  std::optional<int64_t> builds;
};

Path PathFrom(const std::string& text, const Path& folder) {
  return Absolute(ReplaceAll(text, "\\", "/"), folder);
}

Path ExistingPath(TomlTable& table, const char* key, const std::string& text, const Path& folder) {
  Path path = PathFrom(text, folder);
  if (!Exists(path)) table.Reject(key, fmt::format("there is no '{}'", path.string()));
  return path;
}

Words ReadTargets(TomlTable& table, const Words& names) {
  Words targets;
  const auto add = [&](const Target& target) {
    if (!HasWord(targets, target.name)) targets.emplace_back(target.name);
  };
  for (const std::string& name : names) {
    if (Lowercase(name) == "all") {
      for (const Target& target : AllTargets()) {
        if (target.runs_on_unicorn()) add(target);
      }
    } else if (const Result<const Target*> target = FindTarget(name); target.ok()) {
      add(**target);
    } else {
      table.Reject("targets", target.error().message);
    }
  }
  return targets;
}

void RequireInstalled(TomlTable& table, const char* key, const Words& compilers,
                      const Path& folder) {
  for (const std::string& compiler : compilers) {
    const Result<Words> words = SplitWords(compiler);
    const std::string program =
        words.ok() && !words->empty() && !Exists(folder / compiler) ? words->front() : compiler;
    if (FindProgram(Contains(program, "/") ? (folder / program).string() : program)) continue;
    table.Reject(key,
                 fmt::format("'{}' is not installed. `ctxfuzz doctor` lists the compilers that are",
                             program));
  }
}

Matrix ReadMatrix(TomlTable& table, Matrix matrix, const Path& folder) {
  if (const auto names = table.List("targets")) matrix.targets = ReadTargets(table, *names);
  if (const auto flags = table.List("flags")) matrix.flags = *flags;
  if (const auto builds = table.Number("builds", 1, kMaxConfigs)) matrix.builds = builds;
  if (const auto compilers = table.List("compilers"))
    RequireInstalled(table, "compilers", matrix.compilers = *compilers, folder);
  if (const auto candidates = table.List("candidates"))
    RequireInstalled(table, "candidates", matrix.candidates = *candidates, folder);
  if (const auto against = table.Text("against"))
    RequireInstalled(table, "against", {matrix.against = *against}, folder);
  return matrix;
}

// Each compiler with each set of flags.
Words Configurations(TomlTable& table, const Matrix& matrix) {
  if (matrix.flags.empty()) return matrix.compilers;
  if (matrix.compilers.empty()) table.Reject("flags", "also name the compilers to use them with");
  if (matrix.compilers.size() * matrix.flags.size() > kMaxConfigs) {
    table.Reject("flags", fmt::format("the limit is {} configurations", kMaxConfigs));
    return {};
  }
  Words cc;
  for (const std::string& compiler : matrix.compilers) {
    for (const std::string& flags : matrix.flags) cc.emplace_back(Trim(compiler + " " + flags));
  }
  return cc;
}

Words ValuesOf(TomlTable& table, const Key& key, const Path& folder) {
  using enum Type;
  if (key.type == kFlag) return Words(table.Flag(key.name) == true ? 1 : 0);
  if (key.type == kCores) {
    const std::optional<int64_t> cores = table.Number(key.name, 1, kMaxCores);
    return cores ? Words{std::to_string(*cores)} : Words();
  }
  Words values;
  if (key.type == kTexts || key.type == kPaths || key.type == kNamesOrPaths) {
    values = table.List(key.name).value_or(Words());
  } else if (const auto text = table.Text(key.name)) {
    values = {*text};
  }
  for (std::string& value : values) {
    if (value.empty()) table.Reject(key.name, "must not be empty");
    const bool either = key.type == kNameOrPath || key.type == kNamesOrPaths;
    if (key.type == kPath || key.type == kPaths || (either && Contains(value, "."))) {
      value = ExistingPath(table, key.name, value, folder);
    }
  }
  return values;
}

Words ReadMacroValues(TomlTable& table, const std::string& name) {
  Words settings;
  for (const std::string& value : table.Values(name).value_or(Words())) {
    const Result<MacroSettings> parsed = ParseMacroSettings({fmt::format("{}={}", name, value)});
    if (!parsed.ok()) {
      table.Reject(name, parsed.error().message);
    } else if (parsed->front().name != name) {
      table.Reject(name, "is not the name of a macro");
    } else if (!HasWord(settings, parsed->front().text())) {
      settings.push_back(parsed->front().text());
    }
  }
  if (settings.empty() || settings.size() > kMaxMacroValues)
    table.Reject(name, fmt::format("must have 1 to {} values", kMaxMacroValues));
  return settings;
}

MacroChoices ReadMacros(TomlTable& kernel) {
  MacroChoices macros;
  std::vector<TomlTable> tables = kernel.Tables("macros");
  for (TomlTable& table : tables) {
    for (const std::string& name : table.Keys()) macros.push_back(ReadMacroValues(table, name));
  }
  if (tables.size() > 1) kernel.Reject("macros", "must be one table, [kernel.macros]");
  if (macros.size() > kMaxMacros)
    kernel.Reject("macros", fmt::format("the limit is {} macros", kMaxMacros));
  return macros;
}

std::string Plain(std::string_view hint) {
  std::string name = Lowercase(hint.substr(0, 40));
  std::ranges::replace_if(
      name, [](char c) { return std::isalnum(static_cast<uint8_t>(c)) == 0; }, '-');
  return name;
}

// The search of a table, before it has a target.
SearchConfig ReadSearch(TomlTable& table, const std::string& command, const Path& folder) {
  SearchConfig search = {.name = command, .command = command};
  for (const Key& key : kKeys) {
    if (key.command != command) continue;
    const Words values = ValuesOf(table, key, folder);
    for (const std::string& value : values)
      search.options.push_back(std::string(key.option) + value);
    if (key.names_search && !values.empty()) {
      search.name += "-" + Plain(values[0].empty() ? key.name : Path(values[0]).stem().string());
    }
  }
  Append(search.options, table.List("options").value_or(Words()));
  if (command == "kernel") search.macros = ReadMacros(table);
  search.weight = static_cast<int>(table.Number("weight", 1, 1000).value_or(1));
  search.name = table.Text("name").value_or(search.name);
  if (!IsPlainName(search.name + "-cortex-m4f-1000") || search.name.empty()) {
    table.Reject("name", "use only letters, digits, '-' and '_'");
  }
  return search;
}

void AddSearch(SearchConfig search, const std::string& target,
               std::vector<SearchConfig>& searches) {
  if (!target.empty()) {
    search.name += "-" + target;
    search.options.push_back("--target=" + target);
  }
  const std::string name = search.name;
  for (int i = 2; std::ranges::count(searches, search.name, &SearchConfig::name) != 0; ++i) {
    search.name = fmt::format("{}-{}", name, i);
  }
  searches.push_back(std::move(search));
}

void ReadTable(TomlTable& table, const std::string& command, Matrix defaults, const Path& folder,
               const ConfigOverrides& overrides, std::vector<SearchConfig>& searches) {
  // A kernel is built for one core, which its compile commands name.
  const bool own_target = command == "kernel";
  if (own_target) defaults.targets.clear();
  Matrix matrix = ReadMatrix(table, defaults, folder);
  if (!own_target && !overrides.targets.empty()) {
    matrix.targets.clear();
    for (const Target* target : overrides.targets) matrix.targets.emplace_back(target->name);
  }
  SearchConfig search = ReadSearch(table, command, folder);
  // The other commands choose for themselves.
  if (matrix.targets.empty())
    matrix.targets = {command != "switch"                ? ""
                      : HasWord(search.options, "--gic") ? "cortex-a9"
                                                         : "cortex-m3"};
  if (overrides.builds) matrix.builds = *overrides.builds;

  if (LastFlag(search.options, {"--image="}).empty()) {
    search.cc = overrides.has_compilers() ? overrides.cc : Configurations(table, matrix);
    search.compilers = overrides.has_compilers() ? overrides.compilers : matrix.candidates;
  } else {
    matrix.builds.reset();  // An image is built already.
  }
  if (command == "programs")
    search.against = overrides.against.empty() ? matrix.against : overrides.against;
  if (matrix.builds && search.cc.empty()) {
    search.options.push_back(fmt::format("--builds={}", *matrix.builds));
  }
  if (searches.size() + matrix.targets.size() > kMaxSearches) {
    return table.Reject(command, fmt::format("the limit is {} searches", kMaxSearches));
  }
  for (const std::string& target : matrix.targets) AddSearch(search, target, searches);
}

}  // namespace

Result<CampaignConfig> LoadCampaignConfig(const Path& file, const ConfigOverrides& overrides) {
  ASSIGN_OR_RETURN(TomlTable top, file.empty() ? TomlTable::Parse(*FindResource(kDefaultCampaign),
                                                                  "the default campaign")
                                               : TomlTable::Load(file));
  const Path folder = file.empty() ? Absolute(".") : Absolute(file).parent_path();
  CampaignConfig config = {.directory = overrides.has_compilers() || !overrides.against.empty()
                                            ? Absolute(".")
                                            : folder};
  top.Number("format", 1, 1);
  config.time = top.Duration("time").value_or(config.time);
  config.slice = top.Duration("slice").value_or(config.slice);
  config.grace = top.Duration("grace").value_or(config.grace);
  config.disk_megabytes = top.Number("disk_mb", 1, 1 << 30).value_or(config.disk_megabytes);
  config.jobs = top.Number("jobs", 1, 1024);
  config.seed = top.Number("seed", 0, INT64_MAX);
  if (const auto out = top.Text("out")) config.out = PathFrom(*out, folder);
  const std::optional<std::string> named = top.Text("known_issues");
  const Path known_issues =
      named ? ExistingPath(top, "known_issues", *named, folder) : folder / kDefaultKnownIssues;

  const Matrix defaults = ReadMatrix(top, {}, folder);
  for (const char* command : {"kernel", "switch", "programs"}) {
    for (TomlTable& table : top.Tables(command)) {
      ReadTable(table, command, defaults, folder, overrides, config.searches);
    }
  }
  RETURN_IF_ERROR(top.Finish());
  if (config.searches.empty()) {
    return Fail("'{}' has nothing to run. Add a [[switch]], [[kernel]] or [[programs]] table",
                file.string());
  }
  if (std::ranges::all_of(config.searches, [](const auto& s) { return s.command == "kernel"; })) {
    for (const Target* target : overrides.targets)
      config.unplaced_targets.emplace_back(target->name);
  }
  if (Exists(known_issues)) {
    ASSIGN_OR_RETURN(config.known_issues, LoadKnownIssues(known_issues));
  }
  return config;
}

}  // namespace ctxfuzz
