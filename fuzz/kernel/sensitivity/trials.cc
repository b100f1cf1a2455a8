#include "fuzz/kernel/sensitivity/trials.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <thread>

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "fuzz/kernel/search/explorer.h"
#include "fuzz/kernel/search/worker.h"

namespace ctxfuzz {
namespace {

// Most mutants that are noticed at all fail one of this many sequences that reach them.
constexpr size_t kFirstRound = 64;
// A backstop against the emulator itself hanging on one sequence.
constexpr unsigned kStuckAfterSeconds = 120;

// What a child tells its parent. Starts out as zeros.
struct TrialStatus {
  bool ended;
  uint64_t sequences;
  std::array<char, 128> noticed_by;
  std::array<char, 512> error;
  bool unbroken_fails;
  StoredSequence failing;
};

struct TrialOrder {
  size_t mutant;
  bool searches;  // If not, it is of the first round.
  std::optional<Seconds> time;
};

struct TrialSetup {
  const KernelUnderTest& kernel;
  const KernelBuild& unbroken;
  const std::vector<Mutant>& mutants;
  const Reach& reach;
  const SearchOptions& options;
};

class MutantTrial {
 public:
  MutantTrial(const TrialSetup& setup, const TrialOrder& order, TrialStatus& status)
      : setup_(setup), order_(order), status_(status) {
    build_.image = std::make_shared<const Image>(
        Mutated(*build_.image, setup.mutants[order.mutant].mutation.patches));
  }

  Status Run() {
    const std::vector<uint32_t>& reaching = setup_.reach.by_mutant[order_.mutant];
    if (!order_.searches) {
      ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner, build_.Open());
      for (size_t i = 0; i < std::min(reaching.size(), kFirstRound); ++i) {
        const Sequence& sequence = setup_.reach.sequences[reaching[i]];
        if (!OnSequence(sequence, runner->Run(sequence).has_value())) break;
      }
      return outcome_;
    }
    // Keeping to the mutant, it does in seconds what a whole search would in a long run.
    const uint64_t seed =
        Random(setup_.options.seed, Hash(setup_.mutants[order_.mutant].id)).Next();
    ASSIGN_OR_RETURN(
        const std::unique_ptr<Explorer> explorer,
        Explorer::Open(build_, setup_.options.parts, seed, [&](const Attempt& attempt) {
          return OnSequence(attempt.sequence, attempt.failed);
        }));
    const Mutation& mutation = setup_.mutants[order_.mutant].mutation;
    std::vector<uint32_t> patched;
    for (const CodePatch& patch : mutation.patches) patched.push_back(patch.address);
    explorer->FocusOn(patched, mutation.kind == MutationKind::kCriticalSection);
    for (const uint32_t place : reaching) {
      if (!explorer->Try(setup_.reach.sequences[place])) return outcome_;
      if (order_.time && stopwatch_.Elapsed() > *order_.time / 4) break;
    }
    if (setup_.options.runs) last_sequence_ = status_.sequences + *setup_.options.runs;
    while (explorer->Explore()) {
    }
    return outcome_;
  }

 private:
  // Returns whether to go on.
  bool OnSequence(const Sequence& sequence, bool failed) {
    alarm(kStuckAfterSeconds);
    ++status_.sequences;
    if (failed) outcome_ = Judge(sequence);
    return outcome_.ok() && status_.noticed_by[0] == '\0' && status_.sequences < last_sequence_ &&
           (!order_.time || stopwatch_.Elapsed() < *order_.time) && !Interrupted();
  }

  // A failure counts if a run would have reported it, and the unbroken kernel does not have it.
  Status Judge(const Sequence& sequence) {
    if (unbroken_ == nullptr) {
      ASSIGN_OR_RETURN(unbroken_, setup_.unbroken.Open());
      ASSIGN_OR_RETURN(fresh_, build_.Open());
    }
    if (unbroken_->Run(sequence)) {
      if (!status_.unbroken_fails && !unbroken_mutes_.Match(sequence)) {
        status_.failing.Set(sequence);
        status_.unbroken_fails = true;
      }
      return Ok();
    }
    // A mutant moves the instructions at which interrupts land, so it may meet a muted race anew.
    if (mutes_.Match(sequence)) return Ok();
    const std::optional<Failure> failure = fresh_->Run(sequence);
    const std::string rule = failure ? fmt::format("{}: {}", KindName(failure->kind), failure->rule)
                                     : "a failure that does not repeat";
    rule.copy(status_.noticed_by.data(), status_.noticed_by.size() - 1);
    return Ok();
  }

  const TrialSetup& setup_;
  const TrialOrder& order_;
  TrialStatus& status_;
  KernelBuild build_ = setup_.unbroken;
  Mutes mutes_{setup_.kernel, build_, setup_.options.muted};
  Mutes unbroken_mutes_{setup_.kernel, setup_.unbroken, setup_.options.muted};
  std::unique_ptr<Runner> unbroken_;
  std::unique_ptr<Runner> fresh_;
  Stopwatch stopwatch_;
  uint64_t last_sequence_ = UINT64_MAX;
  Status outcome_ = Ok();
};

class TrialProcess {
 public:
  TrialProcess(const TrialSetup& setup, const TrialOrder& order) : mutant_(order.mutant) {
    void* memory =
        mmap(nullptr, sizeof *status_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    status_ = static_cast<TrialStatus*>(memory);
    pid_ = fork();
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(kStuckAfterSeconds);
    if (const Status run = MutantTrial(setup, order, *status_).Run(); !run.ok())
      run.error().message.copy(status_->error.data(), status_->error.size() - 1);
    status_->ended = true;
    _exit(0);
  }
  TrialProcess(const TrialProcess&) = delete;
  TrialProcess& operator=(const TrialProcess&) = delete;
  ~TrialProcess() {
    if (pid_ > 0) kill(pid_, SIGKILL), waitpid(pid_, nullptr, 0);
    munmap(status_, sizeof *status_);
  }

  // Returns whether it has ended, and then enters its outcome.
  Result<bool> Collect(std::vector<MutantOutcome>& outcomes) {
    if (pid_ < 0) return Fail("cannot start a process for a mutant");
    int code = 0;
    if (waitpid(pid_, &code, WNOHANG) != pid_) return false;
    pid_ = 0;
    if (status_->error[0] != '\0') return Error{status_->error.data()};
    // That comes from outside, as when memory runs out, and says nothing about the mutant.
    if (WIFSIGNALED(code) && WTERMSIG(code) == SIGKILL)
      return Fail("a mutant's process was killed");
    MutantOutcome& outcome = outcomes[mutant_];
    outcome.sequences += status_->sequences;
    // A run would not have been clean.
    outcome.noticed_by =
        status_->ended ? status_->noticed_by.data() : "the emulator crashed or hung";
    if (status_->unbroken_fails) outcome.unbroken_fails = status_->failing.Get();
    return true;
  }

 private:
  size_t mutant_;
  pid_t pid_;
  TrialStatus* status_;
};

// Gives each mutant that is still unnoticed a turn. A search gets its share of the time that is
// left.
Status RunRound(const TrialSetup& setup, bool searches, const Stopwatch& stopwatch,
                std::vector<MutantOutcome>& outcomes, Progress& progress) {
  std::vector<size_t> open;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].ran && !outcomes[i].noticed()) open.push_back(i);
  }
  // Those that there is no time for should not all be of the last files.
  Random(setup.options.seed).Shuffle(open);
  const size_t jobs = setup.options.jobs;
  std::list<TrialProcess> running;
  while ((!open.empty() || !running.empty()) && !Interrupted()) {
    std::optional<Seconds> time = setup.options.time;
    if (time) *time -= stopwatch.Elapsed();
    if (time && *time <= Seconds(0)) open.clear();
    if (!open.empty() && running.size() < jobs) {
      const size_t turns = (open.size() + jobs - 1) / jobs;
      if (time && searches) *time /= static_cast<double>(turns);
      progress.Update(fmt::format("{} {}", searches ? "searching on" : "trying",
                                  Plural(open.size(), "more mutant")));
      running.emplace_back(setup, TrialOrder{open.back(), searches, time});
      open.pop_back();
      continue;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (auto process = running.begin(); process != running.end();) {
      ASSIGN_OR_RETURN(const bool ended, process->Collect(outcomes));
      process = ended ? running.erase(process) : std::next(process);
    }
  }
  return Ok();
}

}  // namespace

Result<std::vector<MutantOutcome>> TryMutants(const KernelUnderTest& kernel,
                                              const KernelBuild& build,
                                              const std::vector<Mutant>& mutants,
                                              const std::set<uint32_t>& executed,
                                              const SearchOptions& options, Progress& progress) {
  // Of the time for all mutants, learning what the corpus reaches takes at most this share.
  constexpr double kTracingShare = 0.15;
  const Stopwatch stopwatch;
  progress.Update("learning which sequences reach each mutant");
  ASSIGN_OR_RETURN(
      const Reach reach,
      TraceReach(build, mutants, options.corpus,
                 options.time ? std::optional(*options.time * kTracingShare) : std::nullopt,
                 options.seed));
  std::vector<MutantOutcome> outcomes;
  for (size_t i = 0; i < mutants.size(); ++i) {
    const auto was_executed = [&](const CodePatch& patch) {
      return executed.contains(patch.address);
    };
    outcomes.push_back({.ran = !reach.by_mutant[i].empty() ||
                               (mutants[i].linked &&
                                std::ranges::any_of(mutants[i].mutation.patches, was_executed))});
  }
  for (const bool searches : {false, true}) {
    RETURN_IF_ERROR(RunRound({kernel, build, mutants, reach, options}, searches, stopwatch,
                             outcomes, progress));
  }
  return outcomes;
}

}  // namespace ctxfuzz
