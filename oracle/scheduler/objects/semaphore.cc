// Counting semaphores.
#include <algorithm>

#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

// Keeps a count within a byte, and below the limit of any counting semaphore worth the name.
constexpr uint32_t kMostGiven = 100;

// The gives of handlers that a task may see before the kernel has handed them to a waiter.
uint8_t EarlyGives(const Rules& rules, const Call& call) {
  if (rules.policy.handler_gives_late == Policy::Maybe::kNo) return 0;
  return rules.PendingLike({.code = Opcode::kGive, .object = call.object});
}

bool TryTake(Rules& rules, const Call& call) {
  if (uint8_t& count = rules.state.counts[call.object]; count != 0) {
    --count;
    return true;
  }
  const uint8_t early = EarlyGives(rules, call);
  if (early == 0 || rules.choices.Choose(2) == 0) return false;
  rules.state.pending &= ~(early & -early);
  return true;
}

CallResult Give(Rules& rules, const Call& call) {
  const TaskId waiter = rules.PickWaiter(Opcode::kTake, call.object, rules.policy.semaphore_order);
  if (waiter != kNoTask && rules.Resolve(rules.policy.hand_off, 2) == Policy::HandOff::kDirect) {
    rules.EndWait(waiter, CallResult::kSucceeded);
  } else {
    ++rules.state.counts[call.object];
    if (waiter != kNoTask) rules.EndWaitToRetry(waiter);
  }
  return CallResult::kSucceeded;
}

CallResult Count(Rules& rules, const Call& call) {
  const int early = rules.choices.Choose(1 + std::popcount(EarlyGives(rules, call)));
  return static_cast<CallResult>(rules.state.counts[call.object] + early);
}

constexpr Waitable kSemaphoreWait = {
    .available = [](const State& state,
                    const Call& call) { return state.counts[call.object] != 0; },
    .try_acquire = TryTake};

constexpr OperationRule kSemaphoreRules[] = {
    {.code = Opcode::kTake,
     .waits_for = &kSemaphoreWait,
     .note_success = [](Usage& usage, TaskId, const Call& call) { --usage.given[call.object]; }},

    {.code = Opcode::kGive,
     .apply = Give,
     .allowed =
         [](const Usage& usage, TaskId, const Call& call, const State&) {
           const uint32_t limit = usage.semaphore_limit == 0 ? kMostGiven : usage.semaphore_limit;
           return usage.given[call.object] < std::min(limit, kMostGiven);
         },
     .note_begin = [](Usage& usage, TaskId, const Call& call) { ++usage.given[call.object]; }},

    {.code = Opcode::kSemaphoreCount, .apply = Count},
};

}  // namespace

std::span<const OperationRule> SemaphoreRules() { return kSemaphoreRules; }

}  // namespace ctxfuzz
