#include "fuzz/campaign/recorder.h"

#include <algorithm>

#include "reports/campaign/folders.h"

namespace ctxfuzz {
namespace {

// While the store takes nothing, only jobs with findings wait beyond this many.
constexpr size_t kMaxWaiting = 100;

}  // namespace

Recorder::Recorder(const CampaignFolder& folder, RunRecord run, KnownIssues known_issues,
                   const std::vector<TrackedFinding>& known, Progress& progress)
    : folder_(folder),
      run_(std::move(run)),
      known_issues_(std::move(known_issues)),
      progress_(progress) {
  for (const TrackedFinding& tracked : known) {
    present_[tracked.finding.signature] = tracked.status != FindingStatus::kFixed;
  }
}

bool Recorder::Track(Occurrence& occurrence) {
  const std::string& signature = occurrence.signature;
  if (const auto former = present_.extract(occurrence.former)) {
    present_[signature] |= former.mapped();
    if (known_issues_.contains(former.key()))
      known_issues_[signature] = known_issues_[former.key()];
  }
  const bool known = present_.contains(signature);
  const bool seen = occurrence.hits != 0;
  if (seen) occurrence.supersedes = reproducing_.insert(signature).second && known;
  if (std::exchange(present_[signature], seen) == seen) return false;
  if (!known_issues_.contains(signature)) {
    unannounced_[signature] = !seen ? "fixed" : known ? "back again" : "new";
  }
  return seen;
}

Status Recorder::Flush() {
  const CampaignStore& store = folder_.store();
  while (!waiting_.empty()) {
    RETURN_IF_ERROR(store.Record(run_, waiting_.front()));
    const std::vector<Occurrence> occurrences = std::move(waiting_.front().occurrences);
    waiting_.erase(waiting_.begin());
    for (const Occurrence& occurrence : occurrences) {
      RETURN_IF_ERROR(ExportFinding(store, occurrence.signature));
      const auto news = unannounced_.extract(occurrence.signature);
      if (!news) continue;
      const Path path = store.FindingFolder(occurrence.signature);
      ASSIGN_OR_RETURN(const StoredFinding stored, LoadFinding(path));
      progress_.Say(fmt::format("{}: {}  {}", news.mapped(), stored.finding.title, path.string()));
    }
  }
  return Ok();
}

bool Recorder::Add(JobRecord job) {
  const std::scoped_lock lock(mutex_);
  bool news = false;
  for (Occurrence& occurrence : job.occurrences) news = Track(occurrence) || news;
  if (!job.problem.empty() && printed_problems_.insert(job.problem).second) {
    progress_.Say("problem: " + job.problem);
  }
  job.number = jobs_++;
  stats_ += job.stats;
  if (news || waiting_.size() < kMaxWaiting) {
    waiting_.push_back(std::move(job));
  } else {
    waiting_.back().doubts = {"jobs were dropped while the store could not be written"};
  }
  if (const Status stored = Flush();
      !stored.ok() && printed_problems_.insert(stored.error().message).second) {
    progress_.Say("problem: " + stored.error().message);
    waiting_.push_back({.number = jobs_++, .problem = stored.error().message});
  }
  return news;
}

void Recorder::AddProblem(const std::string& problem) { Add({.problem = problem}); }

bool Recorder::FitIn(uint64_t limit) {
  std::unique_lock lock(mutex_);
  const Result<bool> dropped = folder_.FitIn(limit);
  lock.unlock();
  if (!dropped.ok()) {
    AddProblem("stopped early: " + dropped.error().message);
  } else if (*dropped) {
    AddProblem("corpus entries were dropped to stay within disk_mb");
  }
  return dropped.ok();
}

Words Recorder::Close(const std::string& ending) {
  const std::scoped_lock lock(mutex_);
  Status status = Flush();
  if (status.ok()) status = folder_.store().EndRun(run_, ending);
  if (status.ok()) status = ExportFindings(folder_.store());
  if (status.ok()) return {};
  Words problems = {
      fmt::format("{} not stored: {}", Plural(waiting_.size(), "job"), status.error().message)};
  for (const auto& [signature, news] : unannounced_) {
    problems.push_back(fmt::format("not stored: {} is {}", signature, news));
  }
  return problems;
}

std::string Recorder::Describe() {
  const std::scoped_lock lock(mutex_);
  const auto open = [&](const auto& entry) {
    return entry.second && !known_issues_.contains(entry.first);
  };
  return fmt::format("{}, {}, {}, {}", Plural(jobs_, "job"), Plural(stats_.operations, "operation"),
                     Plural(stats_.programs, "program"),
                     Plural(std::ranges::count_if(present_, open), "open finding"));
}

}  // namespace ctxfuzz
