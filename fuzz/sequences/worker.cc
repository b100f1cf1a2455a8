#include "fuzz/sequences/worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "base/interrupt.h"
#include "fuzz/sequences/examiner.h"
#include "fuzz/sequences/survey.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*test)(const uint8_t*, size_t));

namespace ctxfuzz {
namespace {

// libFuzzer takes these for coverage. The host itself is not instrumented.
[[gnu::section("__libfuzzer_extra_counters"),
  gnu::aligned(64)]] uint8_t counters[FeatureSet::kCounters];

class Worker {
 public:
  Worker(const WorkOrder& order, WorkerStatus& status) : order_(order), status_(status) {}

  Status Start();
  void Test(std::span<const uint8_t> bytes);
  size_t Mutate(uint8_t* bytes, size_t size, uint32_t seed);
  [[noreturn]] void End(WorkerStatus::End end);

 private:
  bool IsMuted();

  const WorkOrder& order_;
  WorkerStatus& status_;
  std::unique_ptr<Runner> runner_;
  std::optional<Mutator> mutator_;
  std::optional<Examiner> examiner_;
  // With the place of its signature from the end of the muted ones.
  std::map<std::pair<FindingKind, std::string>, size_t> muted_rules_;
  FeatureSet features_;
  Sequence sequence_;
  Stopwatch stopwatch_;
  bool mutating_ = false;
};

// libFuzzer's callbacks take no argument of ours.
Worker* the_worker = nullptr;

Status Worker::Start() {
  ASSIGN_OR_RETURN(runner_, order_.build->Open({.coverage = counters}));
  for (const Sequence& sequence : SmokeSequences(order_.build->traits.preemptive)) {
    std::ranges::fill(counters, 0);
    Test(Encode(sequence));
  }
  ASSIGN_OR_RETURN(mutator_, TuneMutator(*order_.build));
  return Ok();
}

// Equal values can hide some of a fault's registers, so other sets of them are taken for the same.
bool Worker::IsMuted() {
  if (order_.muted.empty()) return false;
  if (!examiner_) examiner_.emplace(*Examiner::Open(*order_.build));
  const std::optional<Failure> failure = examiner_->Judge(sequence_);
  if (!failure) return true;
  auto rule = muted_rules_.find({failure->kind, failure->rule});
  if (rule == muted_rules_.end()) {
    const Failure shrunk =
        failure->registers == 0 ? *failure : examiner_->Shrink({sequence_, *failure}).failure;
    const auto muted =
        std::find(order_.muted.rbegin(), order_.muted.rend(), SignatureOf(*order_.subject, shrunk));
    if (muted == order_.muted.rend()) return false;
    rule = muted_rules_.emplace_hint(rule, std::pair(failure->kind, failure->rule),
                                     muted - order_.muted.rbegin());
  }
  if (rule->second < status_.latest_muted_hits.size()) ++status_.latest_muted_hits[rule->second];
  return true;
}

void Worker::Test(std::span<const uint8_t> bytes) {
  using enum WorkerStatus::End;
  Decode(bytes, sequence_);
  status_.current.Set(sequence_);
  const bool failed = runner_->Run(sequence_).has_value();
  const RunCounts& counts = status_.counts = runner_->counts();
  if (failed) {
    if (!IsMuted()) End(kFailure);
    std::ranges::fill(counters, 0);
    if (++status_.muted_hits > 200 && status_.muted_hits > counts.sequences / 2) End(kBuried);
  } else if (const uint32_t added = features_.Add(counters); added != 0) {
    status_.features += added;
    if (!mutating_) status_.features_at_start = status_.features;
    status_.samples[status_.sample_count++ % status_.samples.size()].Set(sequence_);
  }
  const bool late =
      order_.time && counts.sequences % 16 == 0 && stopwatch_.Elapsed() >= *order_.time;
  if (late || counts.sequences >= order_.runs.value_or(UINT64_MAX) || Interrupted()) End(kBudget);
}

size_t Worker::Mutate(uint8_t* bytes, size_t size, uint32_t seed) {
  mutating_ = true;
  Random random(seed);
  Decode({bytes, size}, sequence_);
  mutator_->Mutate(sequence_, random);
  return std::ranges::copy(Encode(sequence_), bytes).out - bytes;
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
  status_.end = end;
  _exit(0);
}

}  // namespace

void StoredSequence::Set(const Sequence& sequence) {
  size = sequence.size();
  std::ranges::copy(sequence, ops.begin());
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
        const uint8_t bucket = std::bit_floor(counters[i]);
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
  if (const Status started = worker.Start(); !started.ok()) {
    started.error().message.copy(status.error.data(), status.error.size() - 1);
    worker.End(WorkerStatus::End::kError);
  }
  // No timers, threads or signal handlers of libFuzzer's: they would make runs differ.
  // Its entropic schedule would take a quarter of the time.
  Words words = {"ctxfuzz",         fmt::format("-seed={}", std::max(order.seed, 1U)),
                 "-len_control=0",  fmt::format("-max_len={}", kMaxOps * sizeof(Op)),
                 "-verbosity=0",    "-reload=0",
                 "-timeout=0",      "-rss_limit_mb=0",
                 "-cross_over=0",   "-reduce_inputs=0",
                 "-use_cmp=0",      "-use_memmem=0",
                 "-mutate_depth=2", "-entropic=0"};
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz"}) {
    words.push_back(fmt::format("-handle_{}=0", signal));
  }
  if (!order.corpus.empty()) words.push_back(order.corpus);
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

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t, unsigned seed) {
  return ctxfuzz::the_worker->Mutate(bytes, size, seed);
}
