#include "fuzz/kernel/search/search.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <list>
#include <thread>

#include "base/interrupt.h"
#include "base/random.h"
#include "fuzz/kernel/search/worker.h"

namespace ctxfuzz {
namespace {

// A backstop against the emulator itself hanging. The longest sequence takes well under a second.
constexpr Seconds kStuckAfter{120};
// With --runs, a build gets one more worker for each this many, up to kMostShards in all.
constexpr uint64_t kRunsPerShard = 100'000;
constexpr uint64_t kMostShards = 64;

class Child {
 public:
  Child(size_t job, const WorkOrder& order) : job(job) {
    void* memory = mmap(nullptr, sizeof(WorkerStatus), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    status = static_cast<WorkerStatus*>(memory);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    RunWorker(order, *status);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ > 0) kill(pid_, SIGKILL), waitpid(pid_, nullptr, 0);
    munmap(status, sizeof(WorkerStatus));
  }

  // Empty while it runs. Then how it died, which matters if it did not say why it ended.
  std::optional<std::string> Poll() {
    if (pid_ < 0) return fmt::format("it could not be started: {}", std::strerror(errno));
    if (std::exchange(seen_, status->counts.sequences) != status->counts.sequences) quiet_ = {};
    if (quiet_.Elapsed() > kStuckAfter) return "the emulator hung";
    int code = 0;
    if (waitpid(pid_, &code, WNOHANG) != pid_) return std::nullopt;
    pid_ = 0;
    return WIFSIGNALED(code) ? strsignal(WTERMSIG(code)) : "it exited";
  }

  size_t job;
  WorkerStatus* status;

 private:
  pid_t pid_;
  uint64_t seen_ = 0;
  Stopwatch quiet_;
};

// Job i is for build i % builds.
size_t CountJobs(size_t builds, const SearchOptions& options) {
  if (options.runs && !options.time) {
    const uint64_t shards = std::min(*options.runs / kRunsPerShard, kMostShards) / builds;
    return std::min<uint64_t>(builds * std::max<uint64_t>(shards, 1), *options.runs);
  }
  return (builds + options.jobs - 1) / options.jobs * options.jobs;
}

BuildStats StatsOf(const WorkerStatus& status, const std::string& death) {
  BuildStats build_stats = {
      .counts = status.counts,
      .features = status.features,
      .new_features = status.features - status.features_at_start,
      .executed = {status.executed.begin(), status.executed.begin() + status.executed_count},
      .peripherals = {status.peripherals.begin(), status.peripherals.end()},
      .transitions_taken = {status.transitions_taken.begin(),
                            status.transitions_taken.begin() + status.transition_count},
      .mostly_muted = status.end == WorkerStatus::End::kMostlyMuted,
      .corpus_unread = status.end == WorkerStatus::End::kBudget && status.corpus_unread,
      .corpus_damaged = status.corpus_damaged,
      .crash = status.end == WorkerStatus::End::kNotYet ? death : ""};
  build_stats.peripherals.erase(0);
  return build_stats;
}

}  // namespace

void AddMarks(std::vector<uint8_t>& marks, std::span<const uint8_t> more) {
  marks.resize(std::max(marks.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) marks[i] |= more[i];
}

void BuildStats::Merge(BuildStats more) {
  counts += more.counts;
  features = std::max(features, more.features);
  new_features = std::max(new_features, more.new_features);
  if (!more.samples.empty()) samples = std::move(more.samples);
  executed.merge(more.executed);
  peripherals.merge(more.peripherals);
  AddMarks(transitions_taken, more.transitions_taken);
  mostly_muted |= more.mostly_muted;
  corpus_damaged = std::max(corpus_damaged, more.corpus_damaged);
  corpus_unread |= more.corpus_unread;
  if (crash.empty()) crash = more.crash;
}

BuildStats StatsOf(Runner& runner) {
  const std::vector<uint32_t> executed = runner.machine().Executed();
  const std::vector<uint32_t> peripherals = runner.peripherals();
  const std::span<const uint8_t> transitions = runner.transitions_taken();
  return {.counts = runner.counts(),
          .executed = {executed.begin(), executed.end()},
          .peripherals = {peripherals.begin(), peripherals.end()},
          .transitions_taken = {transitions.begin(), transitions.end()}};
}

Result<SearchResult> Search(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                            const SearchOptions& options, Progress* progress) {
  const Path corpus = options.corpus.empty() ? Path() : Absolute(options.corpus);
  if (!corpus.empty()) RETURN_IF_ERROR(MakeDirectories(corpus));
  if (options.muted.size() > kMaxMuted) return Fail("at most {} findings can be muted", kMaxMuted);
  SearchResult result;
  result.per_build.resize(builds.size());
  const double cpu_before = ChildCpuSeconds();
  const size_t all_jobs = CountJobs(builds.size(), options);
  size_t jobs = all_jobs;  // After a failure, only earlier jobs still matter.
  const Stopwatch stopwatch;
  std::list<Child> children;
  for (size_t next = 0; (next < jobs && !Interrupted()) || !children.empty();) {
    while (next < jobs && std::ssize(children) < options.jobs && !Interrupted()) {
      WorkOrder order = {&kernel, &builds[next % builds.size()], Random(options.seed, next).Word()};
      order.corpus = corpus;
      order.muted = options.muted;
      order.parts = options.parts;
      if (options.runs) order.runs = (*options.runs + all_jobs - 1 - next) / all_jobs;
      const size_t rounds_left = (all_jobs - next + options.jobs - 1) / options.jobs;
      if (options.time) order.time = (*options.time - stopwatch.Elapsed()) / rounds_left;
      children.emplace_back(next++, order);
    }
    std::this_thread::sleep_for(
        std::chrono::milliseconds(stopwatch.Elapsed().count() < 1 ? 2 : 20));
    RunCounts so_far = result.counts;
    for (auto child = children.begin(); child != children.end();) {
      const WorkerStatus& status = *child->status;
      so_far += status.counts;
      const bool needless = child->job >= jobs || Interrupted();
      const std::optional<std::string> death = needless ? "" : child->Poll();
      if (!death) {
        ++child;
        continue;
      }
      if (status.end == WorkerStatus::End::kError) return Error{status.error.data()};
      const size_t build = child->job % builds.size();
      result.counts += status.counts;
      result.muted_hits += status.muted_hits;
      AddSuccessors(status.successors.data(), result.successors);
      for (size_t i = 0; i < options.muted.size(); ++i) {
        result.hits_by_signature[options.muted[i]] += status.hits_by_mute[i];
      }
      result.per_build[build].Merge(StatsOf(status, *death));
      for (size_t i = 0;
           child->job == build && i < std::min<size_t>(status.sample_count, status.samples.size());
           ++i) {
        result.per_build[build].samples.push_back(status.samples[i].Get());
      }
      if (status.end == WorkerStatus::End::kFailure && child->job < jobs) {
        result.hit = {build, status.failing.Get()};
        jobs = options.time ? 0 : child->job;
      }
      child = children.erase(child);
    }
    if (progress != nullptr) {
      progress->Update(fmt::format("{:.0f}s  {} operations, {} switches, {} interrupts",
                                   stopwatch.Elapsed().count(), WithCommas(so_far.operations),
                                   WithCommas(so_far.switches), WithCommas(so_far.interrupts)));
    }
  }
  result.cpu_seconds = ChildCpuSeconds() - cpu_before;
  return result;
}

}  // namespace ctxfuzz
