#include "fuzz/campaign/campaign.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/campaign/corpus.h"
#include "fuzz/campaign/job.h"
#include "fuzz/campaign/recorder.h"

namespace ctxfuzz {
namespace {

constexpr Timestamp kResumeWithin = 12 * 3600 * 1000;
constexpr std::chrono::milliseconds kPoll(50);
// During a night, a corpus is minimised each time it has doubled, from this many entries on.
constexpr size_t kSmallCorpus = 1000;
// A job in which this share of the coverage features is new earns its search the largest boost.
constexpr double kFullGain = 0.01;

// Of the time spent searching.
constexpr double kMinimizationShare = 0.05;
constexpr Seconds kShortestMinimization{0.5};

// By search.
using JobCounts = std::map<std::string, uint64_t>;

// The shards of a night must agree on this, so for them tonight's jobs do not count.
Result<JobCounts> CountEarlierJobs(const CampaignStore& store, const RunRecord& run) {
  JobCounts counts;
  RETURN_IF_ERROR(
      store.database().Run("SELECT search, count(*) FROM jobs JOIN runs ON run = id "
                           "WHERE night <> ? OR shard = '1/1' GROUP BY search",
                           {run.night}, [&](SqlRow& row) {
                             const std::string search = row.Text();
                             counts[search] = row.Count();
                           }));
  return counts;
}

// Runs jobs, each in a scratch folder that lasts as long as it does.
class Jobs {
 public:
  Jobs(const CampaignStore& store, const CampaignConfig& config, const RunOptions& options,
       JobCounts earlier_jobs = {})
      : store_(store), config_(config), options_(options), earlier_jobs_(std::move(earlier_jobs)) {}

  // The run's own seed plays no part, since each night must take up the last one's pass.
  CombinationTurn Combination(const SearchConfig& search, uint64_t round) const {
    const auto earlier = earlier_jobs_.find(search.name);
    return CombinationOfRound(search.macros, Hash(search.name) + config_.seed.value_or(0),
                              earlier == earlier_jobs_.end() ? 0 : earlier->second, round);
  }

  std::vector<uint64_t> PassLengths() const {
    std::vector<uint64_t> lengths;
    lengths.reserve(config_.searches.size());
    for (const SearchConfig& search : config_.searches)
      lengths.push_back(Combination(search, 0).pass.size());
    return lengths;
  }

  JobResult Replay(const std::string& signature) {
    return InScratch([&](const JobPlace& place) {
      return RunReplay(place, config_, store_.FindingFolder(signature));
    });
  }

  JobResult Prove(const SearchConfig& search) {
    return InScratch([&](const JobPlace& place) {
      return RunProof(place, config_, search, store_.folder() / "proofs" / search.name);
    });
  }

  JobResult Slice(const SearchConfig& search, const Turn& turn) {
    return InScratch([&](const JobPlace& place) {
      const auto run = [&] {
        return RunSlice(place, config_, search, turn, Combination(search, turn.round),
                        options_.runs);
      };
      JobResult result = search.guided() ? WithCorpus(place, search, run) : run();
      const Status added =
          result.qualification ? AddQualification(store_.folder(), *result.qualification) : Ok();
      if (!added.ok()) result.record.doubts.push_back(added.error().message);
      return result;
    });
  }

  JobResult Minimize(const SearchConfig& search, std::optional<Seconds> time = {}) {
    return InScratch([&](const JobPlace& place) {
      return WithCorpus(place, search,
                        [&] { return RunMinimization(place, config_, search, time); });
    });
  }

  size_t CorpusSize(const SearchConfig& search) const {
    return ListCorpus(store_.CorpusFolder(search.name)).size();
  }

 private:
  JobResult InScratch(const std::function<JobResult(const JobPlace&)>& body) {
    // Jobs of a killed run may still be ending in folders of their own.
    const JobPlace place = {options_.program,
                            store_.WorkFolder() / fmt::format("{}-{}", getpid(), serial_++)};
    JobResult result = body(place);
    std::error_code ignored;
    std::filesystem::remove_all(place.scratch, ignored);
    return result;
  }

  JobResult WithCorpus(const JobPlace& place, const SearchConfig& search,
                       const std::function<JobResult()>& run) {
    const Path corpus = store_.CorpusFolder(search.name);
    const Path copy = place.scratch / "corpus";
    const auto problem = [&](const Status& status) {
      return search.name + ": cannot copy the corpus" +
             status.error().message.substr(status.error().message.rfind(':'));
    };
    if (const Status copied = AddToCorpus(corpus, copy); !copied.ok()) {
      return {{.search = search.name, .problem = problem(copied)}};
    }
    const CorpusEntries before = ListCorpus(copy);
    JobResult result = run();
    if (!result.record.problem.empty()) return result;
    if (const Status added = AddToCorpus(copy, corpus, before); !added.ok()) {
      result.record.problem = problem(added);
    } else if (!result.interrupted) {
      DropFromCorpus(corpus, before, ListCorpus(copy));
    }
    return result;
  }

  const CampaignStore& store_;
  const CampaignConfig& config_;
  const RunOptions& options_;
  const JobCounts earlier_jobs_;
  std::atomic<uint64_t> serial_ = 0;
};

double GainOf(const JobRecord& job) {
  if (job.features == 0) return 0;
  const double part = static_cast<double>(job.new_features) / static_cast<double>(job.features);
  return std::min(part / kFullGain, 1.0);
}

// The middle of a run: workers take turns from the plan until it has none.
class Searching {
 public:
  Searching(const CampaignConfig& config, const RunOptions& options, Jobs& jobs, Recorder& recorder)
      : config_(config),
        jobs_(jobs),
        recorder_(recorder),
        is_timed_(!options.runs),
        plan_(config.searches, {config.time, config.slice, options.workers, options.seed,
                                options.shard, options.runs.has_value(), jobs.PassLengths()}) {
    for (const SearchConfig& search : config.searches)
      minimized_sizes_.push_back(jobs.CorpusSize(search));
  }

  void Work() {
    std::unique_lock lock(mutex_);
    while (!Interrupted() && !out_of_room_ && !plan_.Finished(clock_.Elapsed())) {
      const std::optional<Turn> turn = plan_.Next(clock_.Elapsed());
      lock.unlock();
      if (turn) {
        Take(*turn);
      } else {
        std::this_thread::sleep_for(kPoll);
      }
      lock.lock();
    }
  }

  // If it has grown past `factor` times its size after the last minimisation, and past `least`.
  void MinimizeIfGrown(size_t index, size_t factor, size_t least) {
    const SearchConfig& search = config_.searches[index];
    const size_t size = jobs_.CorpusSize(search);
    std::unique_lock lock(mutex_);
    if (Interrupted() || size <= std::max(least, factor * minimized_sizes_[index])) return;
    // Half of what is left, since building takes time too and other corpora want their turn.
    const Seconds allowed = (kMinimizationShare * searched_ - minimized_) / 2;
    if (is_timed_ && allowed < kShortestMinimization) return;
    minimized_sizes_[index] = size;
    minimized_ += allowed;
    lock.unlock();
    const Stopwatch stopwatch;
    recorder_.Add(jobs_.Minimize(search, is_timed_ ? std::optional(allowed) : std::nullopt).record);
    lock.lock();
    minimized_ += stopwatch.Elapsed() - allowed;
    minimized_sizes_[index] = jobs_.CorpusSize(search);
  }

  bool broken() const { return plan_.Broken(); }

 private:
  void Take(const Turn& turn) {
    const Stopwatch stopwatch;
    JobResult result = jobs_.Slice(config_.searches[turn.search], turn);
    const bool failed = !result.record.problem.empty();
    const double gain = GainOf(result.record);
    const bool news = recorder_.Add(std::move(result.record));
    if (result.interrupted) return;
    {
      const std::scoped_lock lock(mutex_);
      searched_ += stopwatch.Elapsed();
    }
    if (!failed) MinimizeIfGrown(turn.search, 2, kSmallCorpus);
    if (!recorder_.FitIn(config_.disk_megabytes << 20)) out_of_room_ = true;
    const std::scoped_lock lock(mutex_);
    if (failed) {
      plan_.Failed(turn, clock_.Elapsed());
    } else if (result.skipped) {
      plan_.Skipped(turn);
    } else {
      plan_.Succeeded(turn, stopwatch.Elapsed(), news ? 1 : gain);
    }
  }

  const CampaignConfig& config_;
  Jobs& jobs_;
  Recorder& recorder_;
  const bool is_timed_;
  const Stopwatch clock_;
  std::atomic<bool> out_of_room_ = false;
  std::mutex mutex_;
  Plan plan_;
  std::vector<size_t> minimized_sizes_;
  // The workers' time, summed.
  Seconds searched_{0};
  Seconds minimized_{0};
};

Result<RunRecord> NewRun(const CampaignStore& store, const CampaignConfig& config,
                         const RunOptions& options) {
  std::random_device random;
  RunRecord run = {.id = fmt::format("{:08x}{:08x}", random(), random()),
                   .night = options.night,
                   .shard = options.shard.name(),
                   .seed = options.seed,
                   .started = Now(),
                   .targets = config.unplaced_targets};
  for (size_t i = 0; i < config.searches.size(); ++i) {
    if (!options.runs || options.shard.Starts(i)) run.searches.push_back(config.searches[i].name);
  }
  if (!run.night.empty()) return run;
  ASSIGN_OR_RETURN(const std::optional<RunRecord> last, store.LastRun(run.shard));
  const std::string time = FormatTimestamp(run.started);
  if (last && last->ending.empty() && run.started - last->last_alive < kResumeWithin) {
    run.night = last->night;
  } else if (options.shard.count > 1) {
    run.night = time.substr(0, time.find(' '));
  } else {
    const bool taken = last && last->night.starts_with(time);
    run.night = taken ? fmt::format("{}.{:03}", time, run.started % 1000) : time;
  }
  return run;
}

}  // namespace

Result<Summary> RunCampaign(const CampaignFolder& folder, const CampaignConfig& config,
                            const RunOptions& options) {
  const CampaignStore& store = folder.store();
  ASSIGN_OR_RETURN(const RunRecord run, NewRun(store, config, options));
  // Shared and fixed failures are those of one night, since the compilers may have changed since.
  ASSIGN_OR_RETURN(const std::optional<RunRecord> last, store.LastRun(run.shard));
  if (last && last->night != run.night) ForgetQualification(store.folder());
  RETURN_IF_ERROR(store.BeginRun(run, config.known_issues));
  ASSIGN_OR_RETURN(const JobCounts earlier_jobs, CountEarlierJobs(store, run));
  ASSIGN_OR_RETURN(const Summary before, Summarize(store));

  Progress progress;
  progress.Say(fmt::format("night {}: {} to replay, {}, seed {}", run.night,
                           Plural(before.findings.size(), "finding"),
                           Plural(config.searches.size(), "search"), run.seed));
  Recorder recorder(folder, run, config.known_issues, before.findings, progress);
  if (!folder.recovery().empty()) recorder.Add({.notes = {folder.recovery()}});
  const std::jthread ticker([&](const std::stop_token& stop) {
    const Stopwatch clock;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kPoll)) {
      progress.Update(fmt::format("{:.0f} s: {}", clock.Elapsed().count(), recorder.Describe()));
    }
  });
  Jobs jobs(store, config, options, earlier_jobs);
  ParallelFor(before.findings.size(), options.workers, [&](size_t i) {
    if (!Interrupted()) recorder.Add(jobs.Replay(before.findings[i].finding.signature).record);
  });
  // Once a night, in one of its shards.
  ParallelFor(config.searches.size(), options.workers, [&](size_t i) {
    const SearchConfig& search = config.searches[i];
    if (!Interrupted() && IsProvable(search) && options.shard.Starts(i) &&
        !before.proofs.contains(search.name))
      recorder.Add(jobs.Prove(search).record);
  });
  Searching searching(config, options, jobs, recorder);
  ParallelFor(options.workers, options.workers, [&](size_t) { searching.Work(); });
  ParallelFor(config.searches.size(), options.workers,
              [&](size_t i) { searching.MinimizeIfGrown(i, 1, 0); });

  const char* ending = Interrupted() ? kRunInterrupted : kRunDone;
  const Words unstored = recorder.Close(searching.broken() ? kRunBroken : ending);
  ASSIGN_OR_RETURN(Summary summary, Summarize(store, config.known_issues));
  // A shard's own verdict does not depend on whether the other shards have run.
  std::erase(summary.problems, std::exchange(summary.missing_shards, ""));
  Append(summary.problems, unstored);
  summary.broken = searching.broken() || !unstored.empty();
  if (summary.night().name != run.night) {
    summary.recorded.AddDoubt(fmt::format(
        "the store has the later night '{}'. Check this machine's clock", summary.night().name));
  }
  return summary;
}

Status MinimizeCorpora(const CampaignFolder& folder, const CampaignConfig& config,
                       const RunOptions& options) {
  Jobs jobs(folder.store(), config, options);
  Words problems(config.searches.size());
  ParallelFor(problems.size(), options.workers, [&](size_t i) {
    const SearchConfig& search = config.searches[i];
    if (jobs.CorpusSize(search) != 0) problems[i] = jobs.Minimize(search).record.problem;
  });
  std::erase(problems, "");
  return problems.empty() ? Ok() : Error{problems[0]};
}

}  // namespace ctxfuzz
