#include "fuzz/kernel/search/worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/interrupt.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/search/corpus.h"
#include "fuzz/kernel/triage/tuning.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*test)(const uint8_t*, size_t));

namespace ctxfuzz {
namespace {

// libFuzzer takes these for coverage. The host itself is not instrumented.
[[gnu::section("__libfuzzer_extra_counters"),
  gnu::aligned(64)]] uint8_t counters[FeatureSet::kCounters];

// libFuzzer tells the counts 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and 128-255 apart.
uint8_t Bucket(uint8_t count) {
  if (count < 4) return 1 << (count - 1);
  return count >= 128 ? 128 : 2 * std::bit_floor(std::min<uint8_t>(count, 32));
}

class Worker {
 public:
  Worker(const WorkOrder& order, WorkerStatus& status)
      : order_(order), status_(status), mutes_(*order.kernel, *order.build, order.muted) {}

  Status Start();
  void Test(std::span<const uint8_t> bytes) {
    Unpack(bytes);
    Test();
  }
  size_t Mutate(uint8_t* bytes, size_t size, size_t most, uint32_t seed);
  [[noreturn]] void End(WorkerStatus::End end);
  [[noreturn]] void End(const Error& error);

 private:
  void Unpack(std::span<const uint8_t> bytes);
  void Test();

  const WorkOrder& order_;
  WorkerStatus& status_;
  std::unique_ptr<Runner> runner_;
  std::optional<Mutator> mutator_;
  Mutes mutes_;
  std::vector<CorpusEntry> corpus_;
  size_t corpus_next_ = 0;
  FeatureSet features_;
  Sequence sequence_;
  Stopwatch stopwatch_;
  bool mutating_ = false;
};

// libFuzzer's callbacks take no argument of ours.
Worker* the_worker = nullptr;

Status Worker::Start() {
  ASSIGN_OR_RETURN(runner_, order_.build->Open({.coverage = counters}));
  if (!order_.corpus.empty()) {
    ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(order_.corpus));
    corpus_ = std::move(corpus.entries);
    status_.corpus_damaged = corpus.damaged.size();
  }
  const bool preemptive = order_.build->traits.preemptive;
  std::vector<Sequence> first = SmokeSequences(preemptive);
  if (preemptive) std::ranges::copy(WorkloadSweeps(), std::back_inserter(first));
  for (const Sequence& sequence : first) {
    std::ranges::fill(counters, 0);
    sequence_ = sequence;
    Test();
  }
  ASSIGN_OR_RETURN(mutator_, TuneMutator(*order_.build));
  return Ok();
}

// Only libFuzzer's very first input is not one that Mutate has made.
void Worker::Unpack(std::span<const uint8_t> bytes) {
  sequence_ = {};
  if (bytes.size() < offsetof(StoredSequence, steps)) return;
  std::memcpy(&status_.current, bytes.data(), bytes.size());
  sequence_ = status_.current.Get();
}

void Worker::Test() {
  using enum WorkerStatus::End;
  status_.current.Set(sequence_);
  const bool failed = runner_->Run(sequence_).has_value();
  const RunCounts& counts = status_.counts = runner_->counts();
  if (failed) {
    const std::optional<size_t> mute = mutes_.Match(sequence_);
    if (!mute) End(kFailure);
    ++status_.hits_by_mute[*mute];
    std::ranges::fill(counters, 0);
    counters[0] = 1;  // libFuzzer exits if its first input has no coverage.
    if (++status_.muted_hits > 200 && status_.muted_hits > counts.sequences / 2) End(kMostlyMuted);
  } else if (const uint32_t added = features_.Add(counters); added != 0) {
    status_.features += added;
    if (!mutating_) status_.features_at_start = status_.features;
    status_.samples[status_.sample_count++ % status_.samples.size()].Set(sequence_);
    if (mutating_ && !order_.corpus.empty()) {
      if (const Status saved = AddToCorpus(order_.corpus, sequence_); !saved.ok())
        End(saved.error());
    }
  }
  const bool late =
      order_.time && counts.sequences % 16 == 0 && stopwatch_.Elapsed() >= *order_.time;
  if (late || counts.sequences >= order_.runs.value_or(UINT64_MAX) || Interrupted()) End(kBudget);
}

// The corpus comes in as the first mutations, and leaves through Test. Given a folder, libFuzzer
// would write to it in place and ignore errors.
size_t Worker::Mutate(uint8_t* bytes, size_t size, size_t most, uint32_t seed) {
  mutating_ = corpus_next_ == corpus_.size();
  if (mutating_) {
    Random random(seed);
    Unpack({bytes, size});
    mutator_->Mutate(sequence_, random);
  } else {
    sequence_ = std::move(corpus_[corpus_next_++].sequence);
  }
  status_.current.Set(sequence_);
  CHECK(status_.current.byte_count() <= most);
  std::memcpy(bytes, &status_.current, status_.current.byte_count());
  return status_.current.byte_count();
}

void Worker::End(const Error& error) {
  error.message.copy(status_.error.data(), status_.error.size() - 1);
  End(WorkerStatus::End::kError);
}

void Worker::End(WorkerStatus::End end) {
  if (runner_ != nullptr) {
    std::vector<uint32_t> executed = runner_->machine().Executed();
    executed.resize(std::min(executed.size(), status_.executed.size()));
    status_.executed_count = executed.size();
    std::ranges::copy(executed, status_.executed.begin());
    std::ranges::copy(runner_->peripherals(), status_.peripherals.begin());
    status_.transition_count = runner_->transitions_taken().size();
    std::ranges::copy(runner_->transitions_taken(), status_.transitions_taken.begin());
  }
  status_.corpus_unread = corpus_next_ < corpus_.size();
  status_.end = end;
  _exit(0);
}

}  // namespace

void StoredSequence::Set(const Sequence& sequence) {
  size = sequence.steps.size();
  clock = sequence.clock;
  std::ranges::copy(sequence.steps, steps.begin());
}

uint32_t FeatureSet::Add(std::span<const uint8_t, kCounters> counters) {
  constexpr size_t kLine = 64;
  uint32_t added = 0;
  for (size_t line = 0; line < kCounters; line += kLine) {
    uint64_t words[kLine / 8];
    std::memcpy(words, &counters[line], kLine);
    if ((words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] | words[7]) ==
        0) {
      continue;
    }
    for (size_t word = 0; word < kLine / 8; ++word) {
      for (uint64_t rest = words[word]; rest != 0;) {
        const int byte = std::countr_zero(rest) / 8;
        rest &= ~(uint64_t{0xff} << 8 * byte);
        const size_t i = line + 8 * word + byte;
        const uint8_t bucket = Bucket(counters[i]);
        added += (seen_[i] & bucket) == 0;
        seen_[i] |= bucket;
      }
    }
  }
  return added;
}

void RunWorker(const WorkOrder& order, WorkerStatus& status) {
  const int null = open("/dev/null", O_WRONLY);
  dup2(null, STDOUT_FILENO);
  dup2(null, STDERR_FILENO);
  Worker worker(order, status);
  the_worker = &worker;
  if (const Status started = worker.Start(); !started.ok()) worker.End(started.error());
  // No timers, threads or signal handlers of libFuzzer's: they would make runs differ.
  // Its entropic schedule would take a quarter of the time.
  Words words = {"ctxfuzz",
                 fmt::format("-seed={}", std::max(order.seed, 1U)),
                 "-len_control=0",
                 fmt::format("-max_len={}", sizeof(StoredSequence)),
                 "-verbosity=0",
                 "-reload=0",
                 "-timeout=0",
                 "-rss_limit_mb=0",
                 "-cross_over=0",
                 "-reduce_inputs=0",
                 "-use_cmp=0",
                 "-use_memmem=0",
                 "-mutate_depth=2",
                 "-entropic=0",
                 "-report_slow_units=1000000"};
  for (const char* signal :
       {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"}) {
    words.push_back(fmt::format("-handle_{}=0", signal));
  }
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  char** arguments = pointers.data();
  LLVMFuzzerRunDriver(&count, &arguments, [](const uint8_t* bytes, size_t size) {
    the_worker->Test({bytes, size});
    return 0;
  });
  _exit(1);
}

}  // namespace ctxfuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t most, unsigned seed) {
  return ctxfuzz::the_worker->Mutate(bytes, size, most, seed);
}
