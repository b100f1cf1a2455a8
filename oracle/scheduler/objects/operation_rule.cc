#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {

const OperationRule& RuleOf(Opcode code) {
  static const auto kRules = [] {
    std::array<OperationRule, kOpcodeLimit> rules{};
    for (const auto object : {TaskRules(), TimeRules(), SemaphoreRules(), MutexRules()}) {
      for (const OperationRule& rule : object) rules[Index(rule.code)] = rule;
    }
    return rules;
  }();
  return kRules[Index(code)];
}

}  // namespace ctxfuzz
