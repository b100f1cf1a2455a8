#include "reports/store.h"

#include <nlohmann/json.hpp>

#include "toolchain/screen.h"

namespace ctxfuzz {
namespace {

constexpr uint64_t kFormat = 1;
constexpr std::string_view kFileName = "finding.json";

}  // namespace

Words FilesBelow(const Path& folder) {
  Words names;
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, error)) {
    if (entry.is_regular_file(error)) names.push_back(entry.path().lexically_relative(folder));
  }
  return names;
}

Status SaveFinding(const Path& out, Finding& finding, std::string_view command, const Json& replay,
                   const FindingFiles& files) {
  CHECK(!finding.signature.empty() && !Contains(finding.signature, "/"));
  const Path folder = out / "findings" / finding.signature;
  // A source left by an earlier finding could hide one of these.
  for (const std::string& name : FilesBelow(folder / "sources")) {
    std::error_code error;
    if (!files.contains("sources/" + name))
      std::filesystem::remove(folder / "sources" / name, error);
  }
  for (const auto& [name, content] : files) RETURN_IF_ERROR(WriteFile(folder / name, content));
  Json json = FindingToJson(finding);
  json.erase("path");
  json["format"] = kFormat;
  json["command"] = command;
  json["replay"] = replay;
  // Last, so that a folder with this file is complete.
  RETURN_IF_ERROR(WriteFile(folder / kFileName, FormatJson(json)));
  finding.path = folder;
  return Ok();
}

Result<StoredFinding> LoadFinding(const Path& path) {
  const Path folder = path.filename() == kFileName ? path.parent_path() / "" : path;
  const std::string file = folder / kFileName;
  if (!Exists(file)) {
    return Fail("'{}' is not a finding. Give a folder that holds {}, such as out/findings/NAME",
                path.string(), kFileName);
  }
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  Result<Json> json = ParseJson(text);
  if (!json.ok()) return Fail("'{}' is damaged: {}", file, json.error().message);
  if (const uint64_t format = JsonNumber(*json, "format"); format != kFormat) {
    return Fail("'{}' has format {}, and this ctxfuzz reads format {}", file, format, kFormat);
  }
  Result<Finding> finding = FindingFromJson(*json);
  if (!finding.ok()) return Fail("'{}' is damaged: {}", file, finding.error().message);
  finding->path = folder.empty() ? "." : folder;
  finding->extra.erase("command");
  return StoredFinding{Absolute(finding->path), *finding, JsonText(*json, "command"),
                       std::make_shared<Json>(JsonMember(*json, "replay"))};
}

Result<std::vector<Config>> ReplayConfigs(const Words& labels, const Finding& finding,
                                          const ReplayOptions& options, Report& report) {
  if (!options.cc.empty()) return ParseConfigs(options.cc);
  std::vector<Config> configs;
  Words refusals;
  for (const std::string& label : labels) {
    const Item item = BuildItem(finding.target, label);
    if (HasWord(finding.compilers, label)) report.ledger.Require(item);
    if (Result<Config> config = ParseStoredConfig(label); config.ok()) {
      configs.push_back(*std::move(config));
    } else {
      refusals.push_back(config.error().message);
      report.ledger.Skip(item, refusals.back());
    }
  }
  if (configs.empty())
    return Error{refusals.empty() ? "the finding names no compiler" : refusals[0]};
  return configs;
}

}  // namespace ctxfuzz
