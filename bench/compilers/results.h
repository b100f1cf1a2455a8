// What `bench` measured, which every format of its output shows.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/finding.h"

namespace ctxfuzz::bench {

struct Metric {
  std::string_view key;  // In JSON, in CSV and after --metric.
  std::string_view title;
  bool per_build = false;  // The same in each of a build's scenarios.
  bool exact = true;       // The same in every run.
};

inline constexpr Metric kMetrics[] = {
    {"instructions", "instructions per operation"},
    {"estimated_cycles", "estimated cycles per operation"},
    {"loads", "loads per operation"},
    {"stores", "stores per operation"},
    {"masked_instructions", "longest stretch with interrupts masked, in instructions"},
    {"task_stack_bytes", "peak use of a task's stack, in bytes"},
    {"handler_stack_bytes", "peak use of a handler's stack, in bytes"},
    {"code_bytes", "code size", true},
    {"compile_seconds", "compile time", true, false}};

// One scenario on one build.
struct Score {
  std::string scenario;
  std::map<std::string, double, std::less<>> figures;  // By Metric::key. Empty with a `problem`.
  std::map<std::string, double> by_function;           // Instructions per operation.
  std::string problem;                                 // Why it was not measured.

  std::optional<double> Figure(std::string_view key) const;
};

struct Entry {
  std::string target;
  std::string compiler;
  std::string failure;  // "fails: ..." or "does not build: ...". Then no score has figures.
  std::vector<Score> scores;
  std::map<std::string, uint32_t> function_bytes;

  void Fail(const std::string& why);
  const Score* Find(std::string_view scenario) const;
  std::optional<double> Figure(std::string_view scenario, std::string_view key) const;
  // One that is the same in each scenario.
  std::optional<double> Figure(std::string_view key) const;
};

struct Results {
  std::string kernel;
  std::vector<Entry> entries;  // Those of one target are together.
  std::vector<Entry> earlier;  // From --baseline.

  Words Targets() const;

  // From each build that one of `findings` names.
  void WithdrawScores(const std::vector<Finding>& findings);

  // Without `earlier`, the target's first entry that has figures. With them, the one of the same
  // target and compiler, or else the target's only one. Null if there is none.
  const Entry* BaselineOf(const Entry& entry) const;
};

// Empty unless both are known and the baseline's is not zero, or both are.
std::optional<double> Ratio(std::optional<double> value, std::optional<double> baseline);

// The geometric mean of the ratios, over the scenarios that both have.
std::optional<double> MeanRatio(const Entry& entry, const Entry& baseline, std::string_view key);

// "131", "131.5", or "-" for none.
std::string FormatFigure(std::optional<double> value);
// "0.95", or "-".
std::string FormatRatio(std::optional<double> ratio);

}  // namespace ctxfuzz::bench
