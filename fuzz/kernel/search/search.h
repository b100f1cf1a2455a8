// Shares a budget among workers, one build each, until it is spent or one of them fails.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/search/parts.h"
#include "fuzz/kernel/triage/mutes.h"

namespace ctxfuzz {

struct SearchOptions {
  // With `runs` alone, one seed gives the same outcome whatever `jobs` is.
  std::optional<Seconds> time;
  std::optional<uint64_t> runs;
  uint64_t seed = 0;
  int jobs = 1;
  Path corpus;
  Words muted;
  SearchParts parts;
};

// What the workers on one build saw.
struct BuildStats {
  RunCounts counts;
  uint32_t features = 0;
  uint32_t new_features = 0;
  std::vector<Sequence> samples;
  std::set<uint32_t> executed;
  std::set<uint32_t> peripherals;
  std::vector<uint8_t> transitions_taken;  // Of the monitors.
  bool mostly_muted = false;
  bool corpus_unread = false;
  uint32_t corpus_damaged = 0;
  std::string crash;  // How a worker died, if one did.

  void Merge(BuildStats more);
};

BuildStats StatsOf(Runner& runner);

struct SearchResult {
  struct Hit {
    size_t build;
    Sequence sequence;
  };

  std::optional<Hit> hit;
  RunCounts counts;
  uint64_t muted_hits = 0;
  std::map<std::string, uint64_t> hits_by_signature;  // Of the muted ones.
  Successors successors;
  double cpu_seconds = 0;
  std::vector<BuildStats> per_build;  // One for each build.
};

// Sets each mark that `more` has.
void AddMarks(std::vector<uint8_t>& marks, std::span<const uint8_t> more);

// No other thread may be running, since this forks.
Result<SearchResult> Search(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                            const SearchOptions& options, Progress* progress);

}  // namespace ctxfuzz
