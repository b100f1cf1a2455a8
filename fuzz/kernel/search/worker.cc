#include "fuzz/kernel/search/worker.h"

#include <unistd.h>

#include <algorithm>

#include "base/interrupt.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/search/core_explorer.h"
#include "fuzz/kernel/search/corpus.h"

namespace ctxfuzz {
namespace {

using End = WorkerStatus::End;

class Worker {
 public:
  Worker(const WorkOrder& order, WorkerStatus& status)
      : order_(order), status_(status), mutes_(*order.kernel, *order.build, order.muted) {}

  Result<End> Run() {
    const int cores = order_.build->cores();
    RETURN_IF_ERROR(cores > 1 ? Open<CoreExplorer>() : Open<Explorer>());
    ASSIGN_OR_RETURN(const Corpus corpus,
                     order_.corpus.empty() ? Corpus() : ReadCorpus(order_.corpus, cores));
    status_.corpus_damaged = corpus.damaged.size();
    status_.corpus_unread = !corpus.entries.empty();
    const bool preemptive = order_.build->traits.preemptive;
    const auto passes = [&](const Sequence& sequence) { return explorer_->Try(sequence); };
    if (std::ranges::all_of(SmokeSequences(preemptive), passes) &&
        (!preemptive || std::ranges::all_of(WorkloadSweeps(), passes)) &&
        std::ranges::all_of(corpus.entries, passes, &CorpusEntry::sequence)) {
      status_.corpus_unread = false;
      exploring_ = true;
      while (explorer_->Explore()) {
      }
    }
    Summarize(explorer_->runner());
    return *end_;
  }

 private:
  template <typename Kind>
  Status Open() {
    ASSIGN_OR_RETURN(explorer_,
                     Kind::Open(*order_.build, order_.parts, order_.seed,
                                [this](const Attempt& attempt) { return OnAttempt(attempt); }));
    return Ok();
  }

  bool OnAttempt(const Attempt& attempt) {
    const RunCounts& counts = status_.counts = explorer_->runner().counts();
    if (attempt.failed) OnFailure(attempt.sequence);
    if (attempt.new_features != 0) OnNewFeatures(attempt);
    const bool late = order_.time && (attempt.failed || counts.sequences % 16 == 0) &&
                      stopwatch_.Elapsed() >= *order_.time;
    if (!end_ && (late || counts.sequences >= order_.runs.value_or(UINT64_MAX) || Interrupted()))
      end_ = End::kBudget;
    return !end_;
  }

  void OnFailure(const Sequence& sequence) {
    const std::optional<size_t> mute = mutes_.Match(sequence);
    if (!mute) {
      status_.failing.Set(sequence);
      end_ = End::kFailure;
      return;
    }
    ++status_.hits_by_mute[*mute];
    FormatSuccessors(mutes_.successors())
        .copy(status_.successors.data(), status_.successors.size() - 1);
    if (++status_.muted_hits > 200 && status_.muted_hits > status_.counts.sequences / 2)
      end_ = End::kMostlyMuted;
  }

  void OnNewFeatures(const Attempt& attempt) {
    status_.features += attempt.new_features;
    if (!exploring_) status_.features_at_start = status_.features;
    // Most new features are beyond the core, whose sequences would soon fill all the samples.
    if (FamiliesOf(attempt.sequence) == Bit(ApiFamily::kCore) || status_.sample_count % 3 == 0)
      status_.samples[status_.sample_count++ % status_.samples.size()].Set(attempt.sequence);
    if (!exploring_ || order_.corpus.empty() || attempt.useful_length == 0) return;
    Sequence useful = attempt.sequence;
    useful.steps.resize(attempt.useful_length);
    if (const Status saved = AddToCorpus(order_.corpus, useful); !saved.ok()) end_ = saved.error();
  }

  void Summarize(Runner& runner) {
    std::vector<uint32_t> executed = runner.machine().Executed();
    executed.resize(std::min(executed.size(), status_.executed.size()));
    status_.executed_count = executed.size();
    std::ranges::copy(executed, status_.executed.begin());
    std::ranges::copy(runner.peripherals(), status_.peripherals.begin());
    status_.transition_count = runner.transitions_taken().size();
    std::ranges::copy(runner.transitions_taken(), status_.transitions_taken.begin());
  }

  const WorkOrder& order_;
  WorkerStatus& status_;
  Mutes mutes_;
  Stopwatch stopwatch_;
  std::unique_ptr<Searcher> explorer_;
  bool exploring_ = false;
  std::optional<Result<End>> end_;
};

}  // namespace

void StoredSequence::Set(const Sequence& sequence) {
  size = sequence.steps.size();
  clock = sequence.clock;
  std::ranges::copy(sequence.steps, steps.begin());
}

void RunWorker(const WorkOrder& order, WorkerStatus& status) {
  Worker worker(order, status);
  const Result<End> end = worker.Run();
  if (!end.ok()) end.error().message.copy(status.error.data(), status.error.size() - 1);
  status.end = end.ok() ? *end : End::kError;
  _exit(0);
}

}  // namespace ctxfuzz
