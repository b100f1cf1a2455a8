// What the generators of `ctxfuzz programs` have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/interrupt.h"
#include "base/process.h"
#include "fuzz/compiler/generators/program_counts.h"
#include "reports/progress.h"
#include "reports/report.h"
#include "toolchain/config.h"

namespace ctxfuzz::programs {

struct FuzzOptions {
  std::vector<const Target*> targets;
  std::vector<Config> configs;  // The user's. When empty, each generator draws its own.
  uint64_t builds = 0;          // How many to draw for a program that is judged by a vote.
  std::vector<Path> port;       // For programs as tasks. Empty for the built-in ones.
  std::optional<Seconds> time;
  std::optional<uint64_t> runs;
  uint64_t seed = 0;
  int jobs = 1;
  Path out;
  Stopwatch stopwatch;

  bool OutOfTime() const { return Interrupted() || (time && stopwatch.Elapsed() >= *time); }

  std::string StatusLine(std::string_view generator, std::string_view work,
                         const Report& report) const {
    return fmt::format("{}: {:.0f} s, {}, {}", generator, stopwatch.Elapsed().count(), work,
                       Plural(report.findings.size(), "finding"));
  }

  // Programs are tried in rounds of this many, starting at `first`, and what a round learns is used
  // only by the next. With --runs the size is fixed, so the findings do not depend on --jobs.
  uint64_t RoundSize(uint64_t first) const {
    if (OutOfTime()) return 0;
    return runs ? std::min<uint64_t>(16, *runs - first) : 8 * static_cast<uint64_t>(jobs);
  }
};

}  // namespace ctxfuzz::programs
