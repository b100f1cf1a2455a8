#include "fuzz/campaign/job_output.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/resources.h"
#include "reports/campaign/folders.h"
#include "reports/campaign/store.h"

namespace ctxfuzz {
namespace {

// Fewer programs than this may all fail by chance.
constexpr uint64_t kEnoughPrograms = 20;

uint64_t Measure(const Json& stats, const std::string& name) {
  const Json& value = JsonMember(stats, name);
  return value.is_number() ? value.get<uint64_t>() : 0;
}

uint64_t HitsOf(const Json& report, const std::string& signature) {
  for (const Json& finding : JsonMember(report, "findings")) {
    if (JsonText(finding, "signature") != signature) continue;
    return std::max<uint64_t>(JsonNumber(finding, "hits"), 1);
  }
  return 1;
}

void ReadBuilds(const Json& report, const char* outcome, JobRecord& job) {
  for (const Json& build : JsonMember(report, outcome)) {
    job.builds.push_back({JsonText(build, "target"), JsonText(build, "compiler"), outcome,
                          JsonText(build, "reason")});
  }
}

std::string NameOfSource(const Path& path, const Path& root) {
  if (const Result<Path> built_in = ResourceDirectory();
      built_in.ok() && IsWithin(path, *built_in)) {
    return path.lexically_relative(*built_in);
  }
  if (IsWithin(path, CacheDirectory())) return path.lexically_relative(CacheDirectory());
  return IsWithin(path, root) ? path.lexically_relative(root) : path;
}

}  // namespace

void ReadFailingBuilds(const Json& report, JobRecord& job) {
  for (const Json& finding : JsonMember(report, "findings")) {
    for (const std::string& compiler : JsonWords(finding, "compilers")) {
      job.builds.push_back(
          {JsonText(finding, "target"), compiler, kBuildFailed, JsonText(finding, "signature")});
    }
  }
}

std::string WhyNothingWasChecked(const Json& report) {
  std::string reason = JsonText(report, "reason");
  for (const Json& skipped : JsonMember(report, "skipped")) {
    if (reason.empty()) reason = JsonText(skipped, "reason");
  }
  return "nothing was checked" + (reason.empty() ? "" : ": " + reason);
}

Status ReadJobOutput(const Json& report, const Path& out, JobRecord& job) {
  const Json& stats = JsonMember(report, "stats");
  job.stats.operations = JsonNumber(stats, "operations");
  job.stats.switches = JsonNumber(stats, "switches");
  job.stats.programs = JsonNumber(stats, "programs");
  job.features = Measure(stats, "features");
  job.new_features = Measure(stats, "new_features");
  ReadBuilds(report, kBuildChecked, job);
  ReadBuilds(report, kBuildSkipped, job);

  std::error_code no_findings;
  for (const auto& entry : std::filesystem::directory_iterator(out / "findings", no_findings)) {
    const std::string signature = entry.path().filename();
    // Without this file, the job was stopped while it wrote the folder.
    if (!IsPlainName(signature) || !Exists(entry.path() / "finding.json")) continue;
    ASSIGN_OR_RETURN(FindingFiles files, ReadFindingFolder(entry.path()));
    job.sightings.push_back({signature, HitsOf(report, signature), std::move(files)});
  }
  if (job.stats.programs >= kEnoughPrograms &&
      job.sightings.size() * 10 >= job.stats.programs * 9) {
    job.sightings.clear();
    job.stats.programs = 0;
    return Fail("nearly every program failed, each in a way of its own");
  }
  ReadFailingBuilds(report, job);
  if (JsonText(report, "verdict") != VerdictName(Verdict::kInconclusive)) return Ok();
  return Error{WhyNothingWasChecked(report)};
}

void ReadCoverage(const Path& file, const Path& root, JobRecord& job) {
  const Result<std::string> text = ReadFile(file);
  const Result<Json> json = text.ok() ? ParseJson(*text) : text.error();
  if (!json.ok()) return;
  for (const Json& entry : JsonMember(*json, "files")) {
    const Path path = Absolute(JsonText(entry, "path"), root);
    const Result<std::string> content = ReadFile(path);
    SourceCoverage source = {NameOfSource(path, root), content.ok() ? *content : ""};
    for (const auto& [line, reached] : JsonMember(entry, "lines").items()) {
      source.lines[std::atoi(line.c_str())] = reached == true;
    }
    job.coverage.push_back(std::move(source));
  }
  for (const Json& monitor : JsonMember(*json, "monitors")) {
    job.monitors.push_back(DrawingFromJson(monitor));
  }
}

}  // namespace ctxfuzz
