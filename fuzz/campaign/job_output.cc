#include "fuzz/campaign/job_output.h"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/resources.h"
#include "oracle/campaign/night.h"
#include "reports/campaign/folders.h"
#include "reports/campaign/store.h"
#include "reports/evidence.h"

namespace ctxfuzz {
namespace {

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

void ReadEvidence(const Json& report, JobRecord& job) {
  const Json& evidence = JsonMember(report, "evidence");
  job.ledger = EvidenceFromJson(evidence);
  // Doubts are read even if the job has findings, since those may all be muted.
  job.doubts = JsonWords(evidence, "doubts");
  if (job.doubts.empty() && JsonText(report, "verdict") == VerdictName(Verdict::kInconclusive)) {
    job.doubts = {WhyNothingWasChecked(report)};
  }
  job.doubts = DoubtsThatOutlastJob(job.ledger, std::move(job.doubts));
  // Each job is given every known issue, and the summary says which match nothing in the whole
  // campaign. The store has each job's seed.
  job.notes = JsonWords(report, "notes");
  std::erase_if(job.notes, [](const std::string& note) {
    return note.starts_with("--mute ") || note.starts_with("seed ");
  });
}

Status ReadFindings(const Json& report, const Path& out, JobRecord& job) {
  std::error_code no_findings;
  for (const auto& entry : std::filesystem::directory_iterator(out / "findings", no_findings)) {
    const std::string signature = entry.path().filename();
    // Without this file, the job was stopped while it wrote the folder.
    if (!IsPlainName(signature) || !Exists(entry.path() / "finding.json")) continue;
    ASSIGN_OR_RETURN(FindingFiles files, ReadFindingFolder(entry.path()));
    job.occurrences.push_back({signature, HitsOf(report, signature), std::move(files)});
  }
  return Ok();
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
  ReadEvidence(report, job);

  RETURN_IF_ERROR(ReadFindings(report, out, job));
  if (SetUpLooksBroken(job.stats.programs, job.occurrences.size())) {
    job.occurrences.clear();
    job.stats.programs = 0;
    return Fail("nearly every program failed, each in a way of its own");
  }
  ReadFailingBuilds(report, job);
  for (const Json& finding : JsonMember(report, "findings")) {
    const std::string signature = JsonText(finding, "signature");
    if (std::ranges::count(job.occurrences, signature, &Occurrence::signature) == 0) {
      return Fail("the job did not save its finding '{}'", JsonText(finding, "title"));
    }
  }
  // An inconclusive job that did some work has not failed. Its doubts count against the night.
  const bool worked = job.stats.operations + job.stats.switches + job.stats.programs != 0;
  if (worked || JsonText(report, "verdict") != VerdictName(Verdict::kInconclusive)) return Ok();
  job.doubts.clear();
  return Error{WhyNothingWasChecked(report)};
}

Status ReadProofOutput(const Json& report, const Path& out, const std::string& search,
                       JobRecord& job) {
  for (const Json& proof : JsonMember(report, "proofs")) {
    const std::string result = JsonText(proof, "result");
    job.builds.push_back({JsonText(proof, "target"), JsonText(proof, "compiler"), result, search});
    if (result == "neither") job.notes.push_back(JsonText(proof, "obstacle"));
  }
  ReadFailingBuilds(report, job);
  return ReadFindings(report, out, job);
}

void ReadCoverage(const Path& file, const Path& root, JobRecord& job) {
  const Result<std::string> text = ReadFile(file);
  const Result<Json> json = text.ok() ? ParseJson(*text) : text.error();
  // This is only for the page. The verdict and its evidence do not read it.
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
