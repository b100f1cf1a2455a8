// Takes the results of jobs into the store, and tells the user about them once they are safe there.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "fuzz/campaign/folder.h"
#include "reports/campaign/summary.h"
#include "reports/progress.h"

namespace ctxfuzz {

// Safe to use from several threads.
class Recorder {
 public:
  // `known` is what the store held before this run.
  Recorder(const CampaignFolder& folder, RunRecord run, KnownIssues known_issues,
           const std::vector<TrackedFinding>& known, Progress& progress);

  // Returns whether the job found something that was not open before. If the store cannot take the
  // job, as on a full disk, it is kept in memory and tried again with each later one.
  bool Add(JobRecord job);
  void AddProblem(const std::string& problem);

  // See CampaignFolder::FitIn. False if the run has to stop.
  bool FitIn(uint64_t limit);

  // Ends the run. Returns what the store could not take, as problems.
  Words Close(const std::string& ending);

  // "3 jobs, 1,200 operations, 4 programs, 1 open finding"
  std::string Describe();

 private:
  // Updates what is known of the finding. Returns whether it is new or back again.
  bool Track(Occurrence& occurrence);
  Status Flush();

  const CampaignFolder& folder_;
  const RunRecord run_;
  KnownIssues known_issues_;
  Progress& progress_;

  std::mutex mutex_;
  std::map<std::string, bool> present_;  // By signature, for every finding ever seen.
  std::set<std::string> reproducing_;    // Whose stored reproducer showed the fault in this run.
  std::map<std::string, std::string> unannounced_;
  std::vector<JobRecord> waiting_;
  std::set<std::string> printed_problems_;
  uint64_t jobs_ = 0;
  Stats stats_;
};

}  // namespace ctxfuzz
