// What one operation does, and when an application may call it. Each kind of object has a file
// with the rules of its operations.
#pragma once

#include <array>
#include <span>

#include "oracle/scheduler/objects/rules.h"
#include "oracle/scheduler/objects/usage.h"

namespace ctxfuzz {

// Something that a call may have to wait for. Rules::Acquire has the steps that all share.
struct Waitable {
  bool (*available)(const State&, const Call&);
  bool (*try_acquire)(Rules&, const Call&);
  void (*on_wait)(Rules&, const Call&) = nullptr;
  void (*on_timeout)(Rules&, TaskId waiter) = nullptr;
};

struct OperationRule {
  Opcode code;
  // One of these two. `apply` is a single atomic step.
  CallResult (*apply)(Rules&, const Call&) = nullptr;
  const Waitable* waits_for = nullptr;

  // For Usage, each only if it is needed. The caller is kNoTask for a handler.
  bool (*allowed)(const Usage&, TaskId caller, const Call&, const State&) = nullptr;
  // A call that gets the caller further, where this one is of no use.
  Call (*instead)(const Usage&, TaskId caller, const Call&) = nullptr;
  void (*note_begin)(Usage&, TaskId caller, const Call&) = nullptr;
  void (*note_success)(Usage&, TaskId caller, const Call&) = nullptr;
};

std::span<const OperationRule> TaskRules();
std::span<const OperationRule> TimeRules();
std::span<const OperationRule> SemaphoreRules();
std::span<const OperationRule> MutexRules();

// A workload's rule is empty.
const OperationRule& RuleOf(Opcode code);

// Unlocks a mutex that `caller` holds: that of `call` if it is one. It must hold some.
Call UnlockHeldMutex(const Usage& usage, TaskId caller, const Call& call);

}  // namespace ctxfuzz
