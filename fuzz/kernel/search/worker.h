// One libFuzzer process on one build. libFuzzer keeps global state and ends its process, so each
// worker is a child, and talks to its parent through shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/triage/mutes.h"
#include "fuzz/monitor/signals.h"

namespace ctxfuzz {

struct WorkOrder {
  const KernelUnderTest* kernel;
  const KernelBuild* build;
  uint32_t seed;
  std::optional<uint64_t> runs;
  std::optional<Seconds> time;
  Path corpus;  // The folder to start from and add to. Empty for none.
  Words muted;  // Signatures.
};

// A sequence in a fixed size, to fit in shared memory. Its first bytes are what libFuzzer keeps.
struct StoredSequence {
  uint32_t size;
  std::optional<Clock> clock;
  std::array<Step, kMaxSequenceLength> steps;

  void Set(const Sequence& sequence);
  Sequence Get() const { return {{steps.begin(), steps.begin() + size}, clock}; }
  // The part that is in use.
  size_t byte_count() const { return offsetof(StoredSequence, steps) + size * sizeof(Step); }
};

// Starts out as zeros.
struct WorkerStatus {
  enum class End : uint8_t { kNotYet, kBudget, kFailure, kMostlyMuted, kError };

  End end;  // kMostlyMuted: a muted fault fails most sequences, which hides all else.
  RunCounts counts;
  uint64_t muted_hits;
  std::array<uint64_t, kMaxMuted> hits_by_mute;
  bool corpus_unread;
  uint32_t corpus_damaged;
  uint32_t features;
  uint32_t features_at_start;
  StoredSequence current;
  uint32_t sample_count;  // Of the latest sequences that added coverage.
  std::array<StoredSequence, 24> samples;
  std::array<char, 512> error;
  std::array<uint32_t, kMaxPeripherals> peripherals;
  uint32_t executed_count;
  // Past this many the share of lines that ran is understated, and nothing else changes.
  std::array<uint32_t, 1 << 16> executed;
  uint32_t transition_count;
  std::array<uint8_t, monitor::kMaxLiveTransitions> transitions_taken;
};

// Call in a forked child. Ends the process.
[[noreturn]] void RunWorker(const WorkOrder& order, WorkerStatus& status);

// Which counters have been seen how high, in libFuzzer's buckets.
class FeatureSet {
 public:
  static constexpr size_t kCounters = 1 << 14;

  // Returns how many are new.
  uint32_t Add(std::span<const uint8_t, kCounters> counters);

 private:
  std::array<uint8_t, kCounters> seen_{};
};

}  // namespace ctxfuzz
