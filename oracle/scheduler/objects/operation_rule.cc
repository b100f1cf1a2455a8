#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {

CallResult ReadLevel(Rules& rules, const Call& call) {
  return AsResult(LevelOf(rules.state, OperationOf(call.code).object, call.object));
}

CallResult PrioritizeWaiters(Rules& rules, const Call& call) {
  rules.Prioritize(ObjectOf(call));
  return CallResult::kAny;
}

const OperationRule& RuleOf(Opcode code) {
  static const auto kRules = [] {
    std::array<OperationRule, kOpcodeLimit> rules{};
    for (const auto object : {TaskRules(), TaskControlRules(), AffinityRules(), TimeRules(),
                              SemaphoreRules(), MutexRules(), QueueRules(), FlagsRules(),
                              NotificationRules(), TimerRules(), PoolRules(), StreamRules()}) {
      for (const OperationRule& rule : object) rules[Index(rule.code)] = rule;
    }
    return rules;
  }();
  return kRules[Index(code)];
}

}  // namespace ctxfuzz
