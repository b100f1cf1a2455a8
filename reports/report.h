// What one command did and found.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reports/finding.h"

namespace ctxfuzz {

// Only work that was really checked.
struct Stats {
  uint64_t operations = 0;
  uint64_t switches = 0;
  uint64_t programs = 0;
  double cpu_seconds = 0;                  // With child processes. `cli` fills it in.
  std::map<std::string, uint64_t> counts;  // More, by plural JSON names: "builds", "sequences".
  std::map<std::string, double> measures;  // For JSON only: "compiler_cpu_seconds".

  Stats& operator+=(const Stats& other);
};

// A configuration that could not be built or run. It never counts as clean.
struct Skipped {
  std::string target;
  std::string compiler;
  std::string reason;
};

// The values are the exit statuses. 2 is for errors.
enum class Verdict : uint8_t { kClean = 0, kFindings = 1, kInconclusive = 3 };

std::string_view VerdictName(Verdict verdict);

struct Report {
  std::vector<Finding> findings;
  Stats stats;
  std::vector<Skipped> skipped;
  // The target and the label of each configuration that ran. For JSON only.
  std::set<std::pair<std::string, std::string>> checked;
  Words notes;               // Printed as they are, before the findings.
  std::string inconclusive;  // Why the input proves nothing, when it does not.

  // Never clean unless an operation, a switch or a program was checked.
  Verdict verdict() const;
  // Of two findings with one signature, the first is kept.
  void Merge(const Report& other);
};

// For a terminal: notes, findings, skipped configurations, and a last line with the verdict.
std::string FormatReport(const Report& report);
// One JSON object.
std::string FormatReportAsJson(const Report& report);

}  // namespace ctxfuzz
