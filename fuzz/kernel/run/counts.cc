#include "fuzz/kernel/run/counts.h"

#include <algorithm>
#include <functional>

namespace ctxfuzz {

RunCounts& RunCounts::operator+=(const RunCounts& more) {
  sequences += more.sequences;
  operations += more.operations;
  switches += more.switches;
  interrupts += more.interrupts;
  instructions += more.instructions;
  swaps += more.swaps;
  migrations += more.migrations;
  abandoned += more.abandoned;
  unfollowed += more.unfollowed;
  unrepeatable += more.unrepeatable;
  const auto add = [](auto& counts, const auto& others) {
    std::ranges::transform(counts, others, counts.begin(), std::plus());
  };
  add(task_calls, more.task_calls);
  add(handler_calls, more.handler_calls);
  add(lines, more.lines);
  add(states, more.states);
  add(waived, more.waived);
  return *this;
}

Item TaskOperationItem(const Operation& operation) {
  return {Topic::kOperation, std::string(operation.name)};
}

Item HandlerOperationItem(const Operation& operation) {
  return {Topic::kOperation,
          std::string(operation.name) + (operation.from_task.empty() ? "" : "_from_isr")};
}

Item LineItem(int line) {
  static constexpr const char* kNames[kLines] = {"low", "high", "urgent", "tick"};
  return {Topic::kInterrupt, kNames[line]};
}

Item TaskStateItem(int state) { return {Topic::kTaskState, std::string(kTaskStateNames[state])}; }

void AddCounts(Stats& stats, const RunCounts& counts) {
  stats.operations += counts.operations;
  stats.switches += counts.switches;
  stats.counts["sequences"] += counts.sequences;
  if (counts.interrupts != 0) stats.counts["interrupts"] += counts.interrupts;
  if (counts.swaps != 0) stats.counts["swaps"] += counts.swaps;
  if (counts.migrations != 0) stats.counts["migrations"] += counts.migrations;
  stats.measures["instructions"] += static_cast<double>(counts.instructions);
  stats.measures["abandoned_sequences"] += static_cast<double>(counts.abandoned);
}

void RecordChecks(const Item& build, const RunCounts& counts, Ledger& ledger) {
  const auto check = [&](const Item& item, uint64_t times) {
    if (times != 0) ledger.Check(item, times);
  };
  ledger.Check(build, counts.operations);
  for (int i = 0; i < kKnownBugLimit; ++i) {
    if (counts.waived[i] != 0)
      ledger.waivers[KnownBugNames(KnownBugSet{1} << i)[0]] += counts.waived[i];
  }
  // Without a single call that came back, nothing that handlers did was judged.
  if (counts.operations == 0) return;
  for (const Operation& operation : kOperations) {
    check(TaskOperationItem(operation), counts.task_calls[Index(operation.code)]);
    check(HandlerOperationItem(operation), counts.handler_calls[Index(operation.code)]);
  }
  for (int line = 0; line < kLines; ++line) check(LineItem(line), counts.lines[line]);
  for (int state = 0; state < kTaskStates; ++state)
    check(TaskStateItem(state), counts.states[state]);
}

}  // namespace ctxfuzz
