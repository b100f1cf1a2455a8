// Stream and message buffers, each with one writer and one reader at a time. Neither locks the
// other out: it looks how much there is, copies that, and then wakes the other. Each byte tells its
// position in the stream, and the guest checks those that it reads.
#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

bool HoldsMessages(const Call& call) { return call.object == kMessageBuffer; }

int Space(const State& state, const Call& call) {
  return kStreamSizes[call.object] - state.streams[call.object].bytes;
}

int SpaceNeeded(const Rules& rules, const Call& call) {
  return HoldsMessages(call) ? call.value + rules.policy.message_overhead
                             : std::min<int>(call.value, kStreamSizes[call.object]);
}

// A stream takes what fits, and a message buffer all or nothing.
int WriteBytes(Rules& rules, const Call& call, int space) {
  uint8_t& bytes = rules.state.streams[call.object].bytes;
  if (!HoldsMessages(call)) {
    bytes += std::min<int>(call.value, space);
    return std::min<int>(call.value, space);
  }
  if (space < SpaceNeeded(rules, call)) return 0;
  bytes += SpaceNeeded(rules, call);
  *std::ranges::find(rules.state.message_sizes, 0) = call.value;
  return call.value;
}

// A message that is too long for the reader stays.
int ReadBytes(Rules& rules, const Call& call, int available) {
  uint8_t& bytes = rules.state.streams[call.object].bytes;
  if (!HoldsMessages(call)) {
    bytes -= std::min<int>(call.value, available);
    return std::min<int>(call.value, available);
  }
  auto& sizes = rules.state.message_sizes;
  const int size = sizes[0];
  if (available == 0 || size > call.value) return 0;
  bytes -= size + rules.policy.message_overhead;
  *std::shift_left(sizes.begin(), sizes.end(), 1) = 0;
  return size;
}

// It may have asked and not yet begun to wait.
void WakeOtherEnd(Rules& rules, TaskId& asked) {
  const TaskId id = std::exchange(asked, kNoTask);
  if (id == kNoTask) return;
  rules.state[id].notified = true;
  rules.WakeToRetry(id);
}

void AskToBeWoken(Rules& rules, TaskId& asked) {
  asked = rules.running;
  rules.state[rules.running].notified = false;
  rules.state[rules.running].phase = Phase::kBlock;
}

// A writer that is preempted before it waits may count its timeout from later.
void BlockWriter(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  if (!task.notified && rules.racy && call.ticks != kForever) {
    const int more = rules.choices.Choose(1 + call.ticks - task.ticks_left);
    task.ticks_left += more;
    task.timeout_unsure |= more != 0;
  }
  task.phase = Phase::kRetry;
  if (!task.notified && task.ticks_left != 0) rules.Wait();
}

void ResumeWriter(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  rules.state.streams[call.object].writer = kNoTask;
  const bool gives_up = task.ticks_left == 0 ||
                        (task.timeout_unsure && rules.choices.Choose(2) == 1) ||
                        (task.aborted && !rules.Shows(KnownBug::kAbortedWriteWaitsAgain)) ||
                        (task.abort_pending && rules.Shows(KnownBug::kAbortOutlivesWait));
  task.notified = task.aborted = task.abort_pending = false;
  task.phase = gives_up ? Phase::kCommit : Phase::kMeasure;
  const int space = Space(rules.state, call);
  if (!gives_up || task.seen == 0 || task.seen == space ||
      !rules.Shows(KnownBug::kTimedOutWriteUsesOldSpace)) {
    task.seen = space;
  }
}

void SendToStream(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  AbstractStream& stream = rules.state.streams[call.object];
  const int needed = SpaceNeeded(rules, call);
  switch (task.phase) {
    case Phase::kStart:
      task.ticks_left = call.ticks;
      [[fallthrough]];
    case Phase::kMeasure:
      task.seen = Space(rules.state, call);
      task.phase = Phase::kCommit;
      if (call.ticks != 0 && task.seen < needed && needed <= kStreamSizes[call.object])
        AskToBeWoken(rules, stream.writer);
      return;
    case Phase::kBlock:
      return BlockWriter(rules, call);
    case Phase::kRetry:
      return ResumeWriter(rules, call);
    case Phase::kCommit:
      task.seen = WriteBytes(rules, call, task.seen);
      task.phase = Phase::kNotify;
      return;
    case Phase::kNotify:
      if (task.seen == 0 || stream.bytes < stream.trigger_level) break;
      task.phase = Phase::kHandOver;
      if (rules.racy && rules.Shows(KnownBug::kLateWakeOfReader)) return;
      [[fallthrough]];
    default:
      WakeOtherEnd(rules, stream.reader);
  }
  rules.Finish(AsResult(task.seen));
}

// A reader waits only for an empty stream, and takes whatever is there when it wakes.
void ReceiveFromStream(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  AbstractStream& stream = rules.state.streams[call.object];
  switch (task.phase) {
    case Phase::kStart:
      if (stream.bytes == 0 && call.ticks != 0) return AskToBeWoken(rules, stream.reader);
      [[fallthrough]];
    case Phase::kRetry:
      stream.reader = kNoTask;
      task.notified = false;
      task.seen = stream.bytes;
      task.phase = Phase::kCommit;
      return;
    case Phase::kBlock:
      task.phase = Phase::kRetry;
      if (!task.notified) rules.WaitFor(call.ticks);
      return;
    case Phase::kCommit:
      task.seen = ReadBytes(rules, call, task.seen);
      task.phase = Phase::kNotify;
      return;
    default:
      if (task.seen != 0) WakeOtherEnd(rules, stream.writer);
      rules.Finish(AsResult(task.seen));
  }
}

CallResult SendFromHandler(Rules& rules, const Call& call) {
  AbstractStream& stream = rules.state.streams[call.object];
  const int written = WriteBytes(rules, call, Space(rules.state, call));
  if (written != 0 && stream.bytes >= stream.trigger_level) WakeOtherEnd(rules, stream.reader);
  return AsResult(written);
}

CallResult ReceiveInHandler(Rules& rules, const Call& call) {
  AbstractStream& stream = rules.state.streams[call.object];
  const int read = ReadBytes(rules, call, stream.bytes);
  if (read != 0) WakeOtherEnd(rules, stream.writer);
  return AsResult(read);
}

CallResult EmptyStream(Rules& rules, const Call& call) {
  AbstractStream& stream = rules.state.streams[call.object];
  stream.bytes = 0;
  if (HoldsMessages(call)) rules.state.message_sizes = {};
  if (call.code == Opcode::kStreamDelete) stream.trigger_level = 1;
  return CallResult::kSucceeded;
}

template <typename AnyUsage>
auto& EndOf(AnyUsage& usage, const Call& call) {
  return usage.stream_ends[call.object][call.code == Opcode::kStreamReceive];
}

constexpr OperationRule WithOneUserAtEachEnd(OperationRule rule) {
  rule.allowed = [](const Usage& usage, TaskId caller, const Call& call, const State&) {
    return !EndOf(usage, call).busy && EndOf(usage, call).position == call.serial &&
           !(caller == kNoTask && usage.handler_in_stream);
  };
  rule.complete = [](const Usage& usage, TaskId, Call call, const State&) {
    call.serial = EndOf(usage, call).position;
    return call;
  };
  rule.note_begin = [](Usage& usage, TaskId caller, const Call& call) {
    EndOf(usage, call).busy = true;
    usage.handler_in_stream |= caller == kNoTask;
  };
  rule.note_return = [](Usage& usage, TaskId caller, const Call& call, CallResult result) {
    EndOf(usage, call) = {static_cast<uint8_t>(call.serial + static_cast<int>(result))};
    usage.handler_in_stream &= caller != kNoTask;
  };
  return rule;
}

constexpr OperationRule EmptyStreamRule(Opcode code) {
  return {.code = code,
          .apply = EmptyStream,
          .requirement = "A stream that no call is using can be emptied or deleted.",
          .allowed = [](const Usage& usage, TaskId, const Call& call,
                        const State&) { return usage.users[ObjectOf(call)] == 0; },
          .note_begin = [](Usage& usage, TaskId,
                           const Call& call) { usage.deleting |= 1U << ObjectOf(call); },
          .note_return =
              [](Usage& usage, TaskId, const Call& call, CallResult) {
                usage.deleting &= ~(1U << ObjectOf(call));
                auto& [writer, reader] = usage.stream_ends[call.object];
                reader.position = writer.position;
              }};
}

constexpr char kLevelRequirement[] = "A stream holds the bytes that were written and not yet read.";

constexpr OperationRule kStreamRules[] = {
    WithOneUserAtEachEnd({.code = Opcode::kStreamSend,
                          .apply = SendFromHandler,
                          .step = SendToStream,
                          .requirement =
                              "A write waits for room until its timeout ends. A stream then "
                              "takes what fits, and a message buffer all or nothing."}),
    WithOneUserAtEachEnd({.code = Opcode::kStreamReceive,
                          .apply = ReceiveInHandler,
                          .step = ReceiveFromStream,
                          .requirement =
                              "Bytes come out once, in the order in which they were written, "
                              "and messages with the length that they had."}),

    // A kernel reads the two ends one after the other.
    {.code = Opcode::kStreamCount,
     .apply =
         [](Rules& rules, const Call& call) {
           return rules.racy ? CallResult::kAny : ReadLevel(rules, call);
         },
     .requirement = kLevelRequirement},
    {.code = Opcode::kStreamSpace,
     .apply =
         [](Rules& rules, const Call& call) {
           return rules.racy ? CallResult::kAny : AsResult(Space(rules.state, call));
         },
     .requirement = kLevelRequirement},

    {.code = Opcode::kStreamSetTrigger,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.streams[call.object].trigger_level = call.value;
           return CallResult::kSucceeded;
         },
     .requirement = "A stream's trigger level can be anything up to its size.",
     .complete =
         [](const Usage&, TaskId, Call call, const State&) {
           call.object = 0;
           return call;
         }},

    EmptyStreamRule(Opcode::kStreamReset),
    EmptyStreamRule(Opcode::kStreamDelete),
};

}  // namespace

std::span<const OperationRule> StreamRules() { return kStreamRules; }

}  // namespace ctxfuzz
