// Which cores a task may use, and whether it may lose the one that it has.
#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

CallResult SetPreemption(Rules& rules, const Call& call) {
  rules.state[rules.running].unpreemptible = call.code == Opcode::kDisablePreemption;
  rules.state[rules.running].behind_equals = false;
  return CallResult::kAny;
}

constexpr OperationRule kAffinityRules[] = {
    {.code = Opcode::kSetAffinity,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.Exclude(call.task, ((1 << rules.policy.cores) - 1) & ~call.value);
           return CallResult::kAny;
         },
     .complete =
         [](const Usage& usage, TaskId, Call call, const State&) {
           call.value &= usage.limits.cores;
           if (call.value == 0) call.value = usage.limits.cores;
           return call;
         }},

    // Kernels differ in what becomes of it when the task waits, or when another acts on it.
    {.code = Opcode::kDisablePreemption,
     .apply = SetPreemption,
     .allowed =
         [](const Usage& usage, TaskId caller, const Call&, const State&) {
           return (usage.usable & Bit(caller)) != 0 && usage.held[Index(caller)] == 0 &&
                  usage.named[Index(caller)] == 0;
         },
     .note_begin = [](Usage& usage, TaskId caller,
                      const Call&) { usage.thresholded |= Bit(caller); }},

    {.code = Opcode::kEnablePreemption,
     .apply = SetPreemption,
     .allowed = [](const Usage& usage, TaskId caller, const Call&,
                   const State&) { return (usage.thresholded & Bit(caller)) != 0; },
     .note_return = [](Usage& usage, TaskId caller, const Call&,
                       CallResult) { usage.thresholded &= ~Bit(caller); }},
};

}  // namespace

std::span<const OperationRule> AffinityRules() { return kAffinityRules; }

}  // namespace ctxfuzz
