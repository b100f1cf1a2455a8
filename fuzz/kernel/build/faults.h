// The catalogue of planted faults in corpus/faults/. Each is a small patch to the reference kernel,
// a built-in port, the wheel kernel or the SMP kernel:
//
//   What the fault is, in a sentence or two.
//   target: cortex-m3
//   cc: arm-none-eabi-gcc -O2
//   port: cooperative
//   kind: register
//   --- ports/cooperative_thumb2.S
//    a line of context
//   -a line to remove
//   +a line to add
//
// Spaces, and comments at the ends of lines, do not count when a hunk is matched.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/result.h"
#include "base/text.h"
#include "reports/finding.h"

namespace ctxfuzz {

struct Hunk {
  std::string file;  // Below guest/.
  Words before;
  Words after;
};

// What a preemptive port of the reference kernel is written for, beyond the core.
enum class Hardware : uint8_t { kPlain, kGic, kMpu };
// By Hardware, as a fault's `port` line has them.
inline const Words kPreemptivePortNames = {"preemptive", "gic", "mpu"};

// How the built-in SMP kernel is built.
struct SmpSettings {
  int cores = 2;
  bool one_priority = false;
};

struct Fault {
  std::string name;
  std::string description;
  std::string target = "cortex-m3";
  std::string cc = "arm-none-eabi-gcc -O2";
  bool preemptive = false;
  Hardware hardware = Hardware::kPlain;
  bool wheel = false;              // It is in the wheel kernel, and not in the reference kernel.
  std::optional<SmpSettings> smp;  // Or in the SMP kernel.
  bool deep = false;  // Only a rare state shows it. NAME.txt beside it is a sequence that does.
  bool straight_line = false;      // It shows only in sequences compiled to direct calls.
  bool needs_proof = false;        // It takes values that no search would try.
  Words monitors;                  // The built-in models that it takes to see it.
  std::vector<FindingKind> kinds;  // What it may rightly be reported as.
  std::vector<Hunk> hunks;
};

Result<Fault> ParseFault(std::string_view name, std::string_view text);
Result<std::vector<Fault>> AllFaults();
// A name from the catalogue, or the path of a file in its format.
Result<Fault> FindFault(const std::string& name);

// What counts of a line when a hunk is matched.
std::string BareLine(std::string_view line);

// The hunk must match exactly once.
Result<std::string> ApplyHunk(std::string_view text, const Hunk& hunk);

// A folder in the cache that is like guest/, with the hunks applied.
Result<Path> PlantFault(const std::vector<Hunk>& hunks);

}  // namespace ctxfuzz
