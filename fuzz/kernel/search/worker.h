// One process that searches one build. A guest might crash or hang the emulator, so each worker is
// a child, and talks to its parent through shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/search/parts.h"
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
  SearchParts parts;
};

// A sequence in a fixed size, to fit in shared memory.
struct StoredSequence {
  uint32_t size;
  std::optional<Clock> clock;
  std::array<Step, kMaxSequenceLength> steps;

  void Set(const Sequence& sequence);
  Sequence Get() const { return {{steps.begin(), steps.begin() + size}, clock}; }
};

// Starts out as zeros.
struct WorkerStatus {
  enum class End : uint8_t { kNotYet, kBudget, kFailure, kMostlyMuted, kError };

  End end;  // kMostlyMuted: a muted fault fails most sequences, which hides all else.
  RunCounts counts;
  uint64_t muted_hits;
  std::array<uint64_t, kMaxMuted> hits_by_mute;
  std::array<char, 4096> successors;  // As FormatSuccessors gives them.
  bool corpus_unread;
  uint32_t corpus_damaged;
  uint32_t features;
  uint32_t features_at_start;
  StoredSequence failing;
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

}  // namespace ctxfuzz
