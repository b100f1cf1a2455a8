#include "oracle/scheduler/objects/rules.h"

#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {

int Choices::Choose(int count) {
  if (count <= 1) return 0;
  if (position_ == size_) digits_.at(size_++) = {0, static_cast<uint8_t>(count)};
  return digits_[position_++].value;
}

bool Choices::Next() {
  position_ = 0;
  while (size_ > 0 && ++digits_[size_ - 1].value == digits_[size_ - 1].count) --size_;
  return size_ > 0;
}

bool Rules::Shows(KnownBug bug) {
  if (!policy.Waives(bug) || choices.Choose(2) == 0) return false;
  state.waived |= Bit(bug);
  return true;
}

void Rules::Finish(CallResult result) {
  AbstractTask& task = state[running];
  task.phase = Phase::kDone;
  task.result = result;
  task.ticks_left = kForever;
  task.seen = 0;
  task.had_extra_tick = task.surely_lent = task.maybe_lent = false;
  task.aborted = task.timeout_unsure = false;
}

void Rules::Step() {
  const Call& call = CallOf(running);
  const OperationRule& rule = RuleOf(call.code);
  state.forced = kNoTask;
  if (rule.step != nullptr) return rule.step(*this, call);
  if (rule.waits_for != nullptr) return Acquire(call, *rule.waits_for);
  Finish(CallResult::kFailed);
  const CallResult result = rule.apply(*this, call);
  if (state[running].status != TaskStatus::kDormant) state[running].result = result;
}

void Rules::ApplyHandlerCall(int index) {
  const auto& [call, returned] = calls_.of_handlers[index];
  const OperationRule& rule = RuleOf(call.code);
  state.pending &= ~(1 << index);
  in_handler = true;
  const CallResult result = rule.waits_for == nullptr ? rule.apply(*this, call)
                            : rule.waits_for->available(state, kNoTask, call)
                                ? rule.waits_for->acquire(*this, kNoTask, call)
                                : CallResult::kFailed;
  if (!Agree(result, returned)) state.wrong_handler_results |= 1 << index;
}

}  // namespace ctxfuzz
