// The first thing that went wrong in one run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arch/registers.h"
#include "oracle/finding_kind.h"
#include "oracle/task.h"

namespace ctxfuzz {

struct RegisterChange {
  int index;
  uint64_t expected;
  uint64_t actual;
  std::string origin;  // "task 5's r9, from step 8", when the actual value tells.
};

inline constexpr char kLostAcrossInterrupt[] = "lost across an interrupt";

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
  TaskId should_run = kNoTask;  // For a schedule failure.
  // The cause is in how the kernel was handed to us, and this says what to do about it.
  std::string advice;
  std::string caveat;
  // More for the finding: labelled lines, fields for JSON, and files for its folder.
  std::vector<Detail> details;
  std::map<std::string, std::string> extra;
  std::map<std::string, std::string> files;

  bool SameAs(const Failure& other) const {
    return kind == other.kind && rule == other.rule && registers == other.registers;
  }
};

inline Failure StateFailure(const std::string& rule, const std::string& explanation) {
  return {.kind = FindingKind::kState, .rule = rule, .title = rule, .explanation = {explanation}};
}

}  // namespace ctxfuzz
