// Pools of memory. The rules say when there is room. The guest checks that each block lies apart
// from the others and keeps its contents, and returns kTooLarge if not.
#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

constexpr char kAllocateRequirement[] =
    "A pool gives out memory if, and only if, it has room, and never what is in use.";
constexpr char kFreeRequirement[] = "A block keeps its contents until it is freed.";

constexpr Waitable kBlockWait = {
    .available = [](const State& state, TaskId,
                    const Call&) { return state.pools.blocks_used < kBlocksInPool; },
    .acquire =
        [](Rules& rules, TaskId, const Call&) {
          ++rules.state.pools.blocks_used;
          return CallResult::kSucceeded;
        }};

bool IsWhole(const Call& call) { return call.value == kWholePool; }

bool Fits(const State& state, bool whole) {
  return !state.pools.whole_used && (!whole || state.pools.parts_used == 0);
}

void UseBytes(State& state, bool whole, bool used) {
  if (whole) {
    state.pools.whole_used = used;
  } else {
    state.pools.parts_used += used ? 1 : -1;
  }
}

constexpr Waitable kBytesWait = {
    .available = [](const State& state, TaskId,
                    const Call& call) { return Fits(state, IsWhole(call)); },
    .acquire =
        [](Rules& rules, TaskId, const Call& call) {
          UseBytes(rules.state, IsWhole(call), true);
          return CallResult::kSucceeded;
        }};

// Waiters are served in order, until one does not fit. A search for room is long, so a kernel may
// find it first, and then see whether that task still waits.
void FreeBytes(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  const int list = ObjectOf(call);
  const auto first = [&] {
    return rules.PickWaiter(rules.Waiters(list), list, rules.policy.semaphore_order);
  };
  if (task.phase == Phase::kStart) {
    UseBytes(rules.state, IsWhole(call), false);
    task.phase = Phase::kMeasure;
  } else if (task.phase == Phase::kMeasure) {
    const TaskId waiter = first();
    if (waiter == kNoTask) return rules.Finish(CallResult::kSucceeded);
    if (rules.Resolve(rules.policy.hand_off, 2) == Policy::HandOff::kRetry)
      return rules.EndWaitToRetry(waiter);
    task.seen = IsWhole(rules.CallOf(waiter));
    task.phase = Phase::kCommit;
  } else if (task.phase == Phase::kCommit) {
    if (!Fits(rules.state, task.seen != 0)) return rules.Finish(CallResult::kSucceeded);
    UseBytes(rules.state, task.seen != 0, true);
    task.phase = Phase::kHandOver;
  } else {
    const TaskId waiter = first();
    if (waiter != kNoTask && IsWhole(rules.CallOf(waiter)) == (task.seen != 0)) {
      rules.EndWait(waiter, CallResult::kSucceeded);
    } else {
      UseBytes(rules.state, task.seen != 0, false);
    }
    task.phase = Phase::kMeasure;
  }
}

bool IsOfBytes(const Call& call) { return OperationOf(call.code).object == ObjectKind::kBytePool; }
bool Frees(const Call& call) {
  return call.code == Opcode::kPoolFree || call.code == Opcode::kBytePoolFree;
}

// Those that the call could name.
uint8_t BlocksFor(const Usage& usage, const Call& call) {
  const Usage::Pool& pool = usage.pools[IsOfBytes(call)];
  return (Frees(call) ? pool.allocated : ~pool.allocated) & ~pool.busy & ((1 << kBlocks) - 1);
}

constexpr OperationRule WithBlockUsage(OperationRule rule) {
  rule.allowed = [](const Usage& usage, TaskId, const Call& call, const State&) {
    return (BlocksFor(usage, call) >> call.value & 1) != 0;
  };
  // The first that will do, from the one that was asked for on.
  rule.complete = [](const Usage& usage, TaskId, Call call, const State&) {
    const unsigned blocks = BlocksFor(usage, call);
    const unsigned later = blocks >> call.value << call.value;
    if (blocks != 0) call.value = std::countr_zero(later != 0 ? later : blocks);
    if (IsOfBytes(call) && !usage.limits.byte_pool_waits) call.ticks = 0;
    return call;
  };
  rule.note_begin = [](Usage& usage, TaskId, const Call& call) {
    usage.pools[IsOfBytes(call)].busy |= 1 << call.value;
  };
  rule.note_return = [](Usage& usage, TaskId, const Call& call, CallResult result) {
    Usage::Pool& pool = usage.pools[IsOfBytes(call)];
    pool.busy &= ~(1 << call.value);
    if (result == CallResult::kSucceeded) pool.allocated ^= 1 << call.value;
  };
  return rule;
}

constexpr OperationRule DeletePoolRule(Opcode code) {
  return {.code = code,
          .apply =
              [](Rules& rules, const Call& call) {
                AbstractPools& pools = rules.state.pools;
                if (IsOfBytes(call)) {
                  pools = {pools.blocks_used};
                } else {
                  pools.blocks_used = 0;
                }
                rules.EndWaits(ObjectOf(call), CallResult::kFailed);
                return CallResult::kSucceeded;
              },
          .requirement = kDeleteRequirement,
          .note_return = [](Usage& usage, TaskId, const Call& call,
                            CallResult) { usage.pools[IsOfBytes(call)].allocated = 0; }};
}

constexpr OperationRule kPoolRules[] = {
    WithBlockUsage({.code = Opcode::kPoolAllocate,
                    .waits_for = &kBlockWait,
                    .requirement = kAllocateRequirement}),
    WithBlockUsage({.code = Opcode::kPoolFree,
                    .apply =
                        [](Rules& rules, const Call& call) {
                          --rules.state.pools.blocks_used;
                          rules.Offer(ObjectOf(call));
                          return CallResult::kSucceeded;
                        },
                    .requirement = kFreeRequirement}),
    {.code = Opcode::kPoolCount,
     .apply = [](Rules& rules,
                 const Call&) { return AsResult(kBlocksInPool - rules.state.pools.blocks_used); },
     .requirement = "Each block of a pool is either free or allocated."},
    {.code = Opcode::kPoolPrioritize, .apply = PrioritizeWaiters},
    DeletePoolRule(Opcode::kPoolDelete),

    WithBlockUsage({.code = Opcode::kBytePoolAllocate,
                    .waits_for = &kBytesWait,
                    .requirement = kAllocateRequirement}),
    WithBlockUsage({.code = Opcode::kBytePoolFree,
                    .step = FreeBytes,
                    .preemptible = true,
                    .requirement = kFreeRequirement}),
    {.code = Opcode::kBytePoolPrioritize, .apply = PrioritizeWaiters},
    DeletePoolRule(Opcode::kBytePoolDelete),
};

}  // namespace

std::span<const OperationRule> PoolRules() { return kPoolRules; }

}  // namespace ctxfuzz
