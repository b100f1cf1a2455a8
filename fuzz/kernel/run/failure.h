// The first thing that went wrong in one run of a sequence.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/registers.h"
#include "fuzz/monitor/explain.h"
#include "oracle/scheduler/state/calls.h"
#include "reports/finding.h"

namespace ctxfuzz {

struct RegisterChange {
  int index;
  uint64_t expected;
  uint64_t actual;
  std::string origin;  // "task 5's r9, from step 8", when the actual value tells.
};

struct Failure {
  FindingKind kind = FindingKind::kFault;
  std::string rule;  // Which check fired, in words that do not vary from run to run.
  std::string title;
  Words explanation;
  std::string layer;  // Of the reference kernel: the lowest that broke, when that is known.
  RegisterMask registers = 0;
  std::vector<RegisterChange> changes;
  std::optional<uint32_t> pc;  // The instruction to blame.
  std::optional<uint32_t> address;
  // The cause is in how the kernel was handed to us, and this says what to do about it.
  std::string advice;
  std::string caveat;
  std::shared_ptr<const monitor::Explained> violation;  // Of a monitor.

  bool SameAs(const Failure& other) const {
    return kind == other.kind && rule == other.rule && registers == other.registers;
  }
};

// "r4, r9 and d8-d15".
std::string ListRegisters(RegisterMask mask);

enum class Across : uint8_t { kCall, kSwitch, kInterrupt };

// `task` (kNoTask for a handler) had `before` and came back with `after`, which differ in
// `changed`.
Failure RegisterFailure(TaskId task, Across across, const RegisterFile& before,
                        const RegisterFile& after, RegisterMask changed, uint32_t last_step);

}  // namespace ctxfuzz
