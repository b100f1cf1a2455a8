#include "fuzz/campaign/job.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/process.h"
#include "fuzz/campaign/job_output.h"
#include "oracle/campaign/finding_status.h"
#include "reports/campaign/folders.h"

namespace ctxfuzz {
namespace {

// With --runs nobody knows how long a job should take.
constexpr Seconds kLongestJob(7 * 24 * 3600);
// For a job to stop its compilers and print what it has. Ctrl-C must end the campaign within 2 s.
constexpr Seconds kTimeToStop(1.0);
constexpr size_t kMaxReasonBytes = 600;

std::string WhyItFailed(const ProcessResult& result, Seconds limit) {
  if (result.end == ProcessResult::End::kTimedOut) {
    return fmt::format("the job hung, and was stopped after {:.0f} s", limit.count());
  }
  if (result.end == ProcessResult::End::kSignalled) {
    return fmt::format("the job crashed: {}", strsignal(result.code));
  }
  // Progress comes before the message.
  constexpr std::string_view kMark = "ctxfuzz: ";
  const size_t start = result.err.rfind(kMark);
  if (start == std::string::npos) return fmt::format("the job ended with status {}", result.code);
  return std::string(Trim(result.err.substr(start + kMark.size(), kMaxReasonBytes)));
}

// The report that the child printed. Null if there is none, and `job` then says why.
Json RunChild(const JobPlace& place, const CampaignConfig& config, Words arguments, Seconds budget,
              JobResult& job) {
  arguments.insert(arguments.begin(), place.program);
  arguments.emplace_back("--json");
  const Path temporary = place.scratch / "tmp";
  const Status made = MakeDirectories(temporary);
  const ProcessOptions options = {
      .directory = config.directory,
      .environment = {"TMPDIR=" + temporary.string(), "CTXFUZZ_CACHE=" + CacheDirectory().string()},
      .time_limit = budget + config.grace,
      .time_to_stop = kTimeToStop};
  const Result<ProcessResult> result = made.ok() ? RunProcess(arguments, options) : made.error();
  if (!result.ok()) {
    job.record.problem = result.error().message;
    return {};
  }
  job.interrupted = result->end == ProcessResult::End::kInterrupted;
  job.died = !job.interrupted && result->end != ProcessResult::End::kExited;
  job.record.stats.cpu_seconds = result->cpu_seconds;
  Result<Json> report = ParseJson(result->out);
  const bool reported = report.ok() && report->contains("verdict");
  if (!job.interrupted && (!reported || result->end != ProcessResult::End::kExited)) {
    job.record.problem = WhyItFailed(*result, options.time_limit);
  }
  return reported ? *std::move(report) : Json();
}

Words CommandOf(const JobPlace& place, const SearchConfig& search) {
  Words arguments = {search.command, "--jobs=1", "--out=" + place.scratch.string()};
  Append(arguments, search.options);
  for (const std::string& cc : search.cc) arguments.push_back("--cc=" + cc);
  for (const std::string& compiler : search.compilers)
    arguments.push_back("--compiler=" + compiler);
  if (!search.against.empty()) arguments.push_back("--against=" + search.against);
  if (search.guided()) arguments.push_back("--corpus=" + (place.scratch / "corpus").string());
  return arguments;
}

// Also writes the job's folder as JOB: its name differs each time, and would make each problem look
// new.
JobResult PrefixMessages(const std::string& prefix, const JobPlace& place, JobResult job) {
  const auto reword = [&](std::string& text) {
    if (!text.empty()) text = prefix + ": " + ReplaceAll(text, place.scratch.string(), "JOB");
  };
  reword(job.record.problem);
  std::ranges::for_each(job.record.doubts, reword);
  std::ranges::for_each(job.record.notes, reword);
  return job;
}

// A finding of an earlier release takes the signature and the causes that its replay gives.
Status MoveIfNamedBySymptom(const Json& report, const Path& folder, Occurrence& occurrence) {
  const Json& findings = JsonMember(report, "findings");
  if (findings.size() != 1 || !findings.front().contains(kSymptomField)) return Ok();
  const Json& replayed = findings.front();
  const std::string signature = JsonText(replayed, "signature");
  ASSIGN_OR_RETURN(FindingFiles files, ReadFindingFolder(folder));
  ASSIGN_OR_RETURN(Json stored, ParseJson(files["finding.json"]));
  if (stored.contains(kSymptomField) || !IsPlainName(signature) ||
      signature == occurrence.signature) {
    return Ok();
  }
  for (const char* field : {"signature", "causes", "confidence"}) {
    if (replayed.contains(field)) stored[field] = replayed[field];
  }
  stored[kSymptomField] = occurrence.signature;
  files["finding.json"] = FormatJson(stored);
  files.erase(kHashFile);
  occurrence = {signature, occurrence.hits, std::move(files), true, occurrence.signature};
  return Ok();
}

}  // namespace

JobResult RunSlice(const JobPlace& place, const CampaignConfig& config, const SearchConfig& search,
                   const Turn& turn, const CombinationTurn& macros, std::optional<uint64_t> runs) {
  const Path coverage = place.scratch / "coverage.json";
  Words arguments = CommandOf(place, search);
  for (const std::string& macro : macros.pass[macros.index])
    arguments.push_back("--macro=" + macro);
  arguments.push_back(fmt::format("--seed={}", turn.seed));
  arguments.push_back(runs ? fmt::format("--runs={}", *runs)
                           : fmt::format("--time={:.3f}s", turn.budget.count()));
  if (search.guided()) {
    Append(arguments, {"--keep-going", "--coverage=" + coverage.string()});
    for (const auto& [signature, why] : config.known_issues)
      arguments.push_back("--mute=" + signature);
  }
  JobResult job = {{.search = search.name, .seed = turn.seed}};
  const Json report = RunChild(place, config, arguments, runs ? kLongestJob : turn.budget, job);
  const Status read = ReadJobOutput(report, place.scratch, job.record);
  job.qualification = QualificationFromJson(JsonMember(report, "qualification"), report);
  JobRecord& record = job.record;
  const auto combination = record.ledger.EntriesOf(Topic::kCombination);
  job.skipped =
      !search.macros.empty() && !combination.empty() && !combination[0].second.skipped.empty();
  for (const Words& other : search.macros.empty() ? std::vector<Words>() : macros.pass)
    record.ledger.Plan({Topic::kCombination, QuoteWords(other)});
  if (job.skipped) {
    // The ledger has the reason, and the notes have all that the compiler said.
    record.notes.clear();
    record.doubts.clear();
    return job;
  }
  // A job that was cut short is judged by the night's other jobs, unless it lost a finding.
  if (job.interrupted) record.doubts.clear();
  const bool lost_finding =
      !read.ok() && JsonText(report, "verdict") != VerdictName(Verdict::kInconclusive);
  if (!read.ok() && (!job.interrupted || lost_finding)) {
    if (record.problem.empty()) record.problem = read.error().message;
    record.doubts.push_back(read.error().message);
  } else if (!record.problem.empty() && !job.died) {
    // It refused to work, as when no compiler builds the code. A crash or a hang says nothing of
    // what was asked: the job counts for nothing, and is a gap.
    record.doubts.push_back(record.problem);
  }
  ReadCoverage(coverage, config.directory, job.record);
  return PrefixMessages(search.name, place, std::move(job));
}

bool IsProvable(const SearchConfig& search) {
  return search.guided() && std::ranges::none_of(search.options, [](const std::string& option) {
           return option == "--gic" || option == "--mpu" || option.starts_with("--fault=") ||
                  (option.starts_with("--cores=") && option != "--cores=1");
         });
}

JobResult RunProof(const JobPlace& place, const CampaignConfig& config, const SearchConfig& search,
                   const Path& records) {
  Words arguments = CommandOf(place, search);
  const auto has = [&](std::string_view prefix) {
    return std::ranges::any_of(arguments,
                               [&](const std::string& word) { return word.starts_with(prefix); });
  };
  // Of a kernel, the first build is the firmware's own.
  if (!has("--port=") && !has("--builds=") && !has("--cc=") && !has("--image="))
    arguments.emplace_back("--builds=1");
  arguments.emplace_back("--prove");
  JobResult job;
  const Json report = RunChild(place, config, arguments, Seconds(0), job);
  // Why it refuses to work is also why the search does, which reports it.
  if (!job.died && !std::exchange(job.record.problem, "").empty())
    job.record.notes.emplace_back("the job refused to work");
  const Status read = ReadProofOutput(report, place.scratch, search.name, job.record);
  if (!read.ok()) job.record.doubts = {job.record.problem = read.error().message};
  std::error_code none;
  if (!job.interrupted) std::filesystem::remove_all(records, none);
  if (Exists(place.scratch / "proofs") && MakeDirectories(records.parent_path()).ok())
    std::filesystem::rename(place.scratch / "proofs", records, none);
  return PrefixMessages("proving " + search.name, place, std::move(job));
}

JobResult RunMinimization(const JobPlace& place, const CampaignConfig& config,
                          const SearchConfig& search, std::optional<Seconds> time) {
  Words arguments = CommandOf(place, search);
  if (time) arguments.push_back(fmt::format("--time={:.3f}s", time->count()));
  // One seed, so that each night judges the corpus by the same builds.
  Append(arguments, {"--minimize", "--seed=1"});
  JobResult job;
  RunChild(place, config, arguments, time.value_or(Seconds(0)), job);
  return PrefixMessages("minimising " + search.name, place, std::move(job));
}

JobResult RunReplay(const JobPlace& place, const CampaignConfig& config, const Path& finding) {
  Words arguments = {"replay", Absolute(finding)};
  if (const Result<StoredFinding> stored = LoadFinding(finding); stored.ok()) {
    for (const std::string& label : stored->finding.compilers) {
      const auto allows = [&](const SearchConfig& search) { return HasWord(search.cc, label); };
      if (std::ranges::any_of(config.searches, allows)) arguments.push_back("--cc=" + label);
    }
  }
  JobResult job;
  const Json report = RunChild(place, config, arguments, Seconds(0), job);
  const std::string signature = finding.filename();
  if (!job.interrupted && job.record.problem.empty()) {
    const std::optional<bool> shows = ReplayShowsFault(VerdictNamed(JsonText(report, "verdict")),
                                                       !JsonMember(report, "skipped").empty());
    if (shows) {
      job.record.occurrences = {{signature, *shows ? 1U : 0U}};
      Occurrence& occurrence = job.record.occurrences[0];
      const Status moved = MoveIfNamedBySymptom(report, finding, occurrence);
      if (!moved.ok()) job.record.problem = moved.error().message;
      ReadFailingBuilds(report, job.record);
      for (BuildRecord& build : job.record.builds) build.detail = occurrence.signature;
    } else {
      job.record.problem = WhyNothingWasChecked(report);
    }
  }
  return PrefixMessages("replaying " + signature, place, std::move(job));
}

}  // namespace ctxfuzz
