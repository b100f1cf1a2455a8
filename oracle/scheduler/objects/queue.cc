// Message queues. Each message has a number of its own, so one that is lost, doubled or out of
// order shows as such.
#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

constexpr int kLastMessage = 250;
constexpr int kMailbox = 1;  // Only a queue of one place can be overwritten.
static_assert(kQueueLengths[kMailbox] == 1);

constexpr char kSendRequirement[] =
    "A send succeeds if, and only if, the queue has room for it before its timeout ends.";
constexpr char kReceiveRequirement[] =
    "Messages come out whole, once, and in the order in which they were queued.";

int PlacesTaken(const AbstractQueue& queue) {
  return queue.size + queue.leaving +
         (queue.arriving[0] == 0
              ? 0
              : kLongestQueue - static_cast<int>(std::ranges::count(queue.arriving, 0)));
}

void Insert(Rules& rules, const Call& call) {
  AbstractQueue& queue = rules.state.queues[call.object];
  int place = queue.size;
  if (call.code == Opcode::kQueueSendUrgent) place = queue.urgent++;
  if (call.code == Opcode::kQueueSendToFront) {
    place = 0;
    queue.urgent += queue.urgent != 0;
  }
  std::shift_right(queue.messages.begin() + place, queue.messages.end(), 1);
  queue.messages[place] = call.serial;
  ++queue.size;
  rules.Offer(ObjectOf(call));
}

CallResult Put(Rules& rules, TaskId, const Call& call) {
  AbstractQueue& queue = rules.state.queues[call.object];
  const bool urgent = call.code == Opcode::kQueueSendUrgent;
  if (rules.Interleaves() && (urgent || call.code == Opcode::kQueueSend) &&
      (rules.in_handler || rules.Waiters(ObjectOf(call)) == 0)) {
    uint8_t* const place = std::ranges::find(queue.arriving, 0);
    *place = call.serial;
    queue.arriving_urgent |= (urgent ? 1 : 0) << (place - queue.arriving.data());
    rules.ServeLater(ObjectOf(call));
  } else {
    Insert(rules, call);
  }
  return CallResult::kSucceeded;
}

// The oldest that has arrived, or a task's, which need not wait for those of handlers.
void InsertArriving(Rules& rules, uint8_t object) {
  AbstractQueue& queue = rules.state.queues[object];
  const int count = kLongestQueue - static_cast<int>(std::ranges::count(queue.arriving, 0));
  const auto by_handler = [&](uint8_t message) {
    return std::ranges::any_of(rules.handler_calls(), [&](const HandlerCall& handler) {
      return OperationOf(handler.call.code).Is(kSends) && handler.call.serial == message;
    });
  };
  int i = rules.choices.Choose(count);
  if (by_handler(queue.arriving[i])) i = 0;
  const bool urgent = (queue.arriving_urgent >> i & 1) != 0;
  const Call call = {.code = urgent ? Opcode::kQueueSendUrgent : Opcode::kQueueSend,
                     .object = object,
                     .serial = queue.arriving[i]};
  *std::shift_left(queue.arriving.begin() + i, queue.arriving.end(), 1) = 0;
  const int before = queue.arriving_urgent & ((1 << i) - 1);
  queue.arriving_urgent = before | queue.arriving_urgent >> (i + 1) << i;
  Insert(rules, call);
  queue.uncounted = urgent && queue.size > 1;
  if (count > 1 || queue.uncounted) rules.ServeLater(ObjectOf(call));
}

uint8_t Remove(AbstractQueue& queue) {
  const uint8_t message = queue.messages[0];
  *std::shift_left(queue.messages.begin(), queue.messages.end(), 1) = 0;
  --queue.size;
  queue.urgent -= queue.urgent != 0;
  return message;
}

CallResult Get(Rules& rules, TaskId id, const Call& call) {
  const int senders = SendersOf(call.object);
  const TaskId first =
      rules.policy.front_sender_overtakes == Policy::Maybe::kNo
          ? kNoTask
          : rules.PickWaiter(rules.Waiters(senders), senders, rules.policy.semaphore_order);
  if (first != kNoTask && rules.CallOf(first).code == Opcode::kQueueSendToFront &&
      rules.Decide(rules.policy.front_sender_overtakes)) {
    rules.EndWait(first, CallResult::kSucceeded);
    return AsResult(static_cast<int>(rules.CallOf(first).serial));
  }
  AbstractQueue& queue = rules.state.queues[call.object];
  const uint8_t message = Remove(queue);
  if (rules.Interleaves() && (id == kNoTask || rules.state[id].phase != Phase::kDone)) {
    ++queue.leaving;
    rules.ServeLater(senders);
  } else {
    rules.Offer(senders);
  }
  return AsResult(message);
}

// The message stays, so the next waiter can have it too.
CallResult Peek(Rules& rules, TaskId id, const Call& call) {
  const uint8_t message = rules.state.queues[call.object].messages[0];
  if (id == rules.running && !rules.in_handler) rules.Offer(ObjectOf(call));
  return AsResult(message);
}

void EmptyQueue(Rules& rules, const Call& call) {
  AbstractQueue& queue = rules.state.queues[call.object];
  const bool was_empty = queue.size == 0;
  while (queue.size != 0) {
    Remove(queue);
    if (rules.Interleaves() && rules.policy.queue_reset != Policy::QueueReset::kDiscardsSenders &&
        rules.choices.Choose(2) == 0)
      return;
  }
  if (rules.Resolve(rules.policy.queue_reset, 2) == Policy::QueueReset::kServesSenders) {
    rules.Offer(SendersOf(call.object));
  } else if (!was_empty) {
    const TaskSet senders = rules.Waiters(SendersOf(call.object));
    for (const HandlerCall& handler : rules.handler_calls()) {
      if (handler.call.code == Opcode::kAbortWait && (senders & Bit(handler.call.task)) != 0)
        rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kAbortDuringFlush);
    }
    rules.EndWaits(SendersOf(call.object), CallResult::kSucceeded);
  }
  rules.Finish(CallResult::kSucceeded);
}

bool HasMessage(const State& state, TaskId, const Call& call) {
  return state.queues[call.object].size > (state.queues[call.object].uncounted ? 1 : 0);
}

constexpr Waitable kRoomWait = {.available =
                                    [](const State& state, TaskId, const Call& call) {
                                      return PlacesTaken(state.queues[call.object]) <
                                             kQueueLengths[call.object];
                                    },
                                .acquire = Put,
                                .on_wait =
                                    [](Rules& rules, const Call& call) {
                                      if (call.code == Opcode::kQueueSendToFront &&
                                          rules.Decide(rules.policy.front_sender_overtakes))
                                        rules.MoveToFront(rules.running);
                                    }};
constexpr Waitable kMessageWait = {.available = HasMessage, .acquire = Get};
constexpr Waitable kPeekWait = {.available = HasMessage, .acquire = Peek};

Call WithNextMessage(const Usage& usage, TaskId, Call call, const State&) {
  call.serial = usage.last_message % kLastMessage + 1;
  if (call.code == Opcode::kQueueOverwrite) call.object = kMailbox;
  return call;
}

void NoteMessage(Usage& usage, TaskId, const Call& call) { usage.last_message = call.serial; }

constexpr OperationRule SendRule(Opcode code) {
  return {.code = code,
          .waits_for = &kRoomWait,
          .requirement = kSendRequirement,
          .complete = WithNextMessage,
          .note_begin = NoteMessage};
}

constexpr OperationRule kQueueRules[] = {
    SendRule(Opcode::kQueueSend),
    SendRule(Opcode::kQueueSendToFront),
    SendRule(Opcode::kQueueSendUrgent),

    {.code = Opcode::kQueueOverwrite,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.queues[call.object] = {};
           Insert(rules, call);
           return CallResult::kSucceeded;
         },
     .requirement = "A queue of one place can always be overwritten.",
     .complete = WithNextMessage,
     .note_begin = NoteMessage},

    {.code = Opcode::kQueueReceive, .waits_for = &kMessageWait, .requirement = kReceiveRequirement},
    {.code = Opcode::kQueuePeek, .waits_for = &kPeekWait, .requirement = kReceiveRequirement},
    {.code = Opcode::kQueueReset, .step = EmptyQueue, .requirement = "A queue can be emptied."},

    {.code = Opcode::kQueueCount,
     .apply =
         [](Rules& rules, const Call& call) {
           const AbstractQueue& queue = rules.state.queues[call.object];
           return AsResult(queue.size - (queue.uncounted ? 1 : 0));
         },
     .requirement = "A queue holds the messages that were sent and not yet received."},

    {.code = Opcode::kQueueSpace,
     .apply =
         [](Rules& rules, const Call& call) {
           return AsResult(kQueueLengths[call.object] - rules.state.queues[call.object].size);
         },
     .requirement = "A queue's free places and its messages add up to its length."},

    {.code = Opcode::kQueuePrioritize,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.Prioritize(SendersOf(call.object));
           return PrioritizeWaiters(rules, call);
         }},

    {.code = Opcode::kQueueDelete,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.queues[call.object] = {};
           rules.EndWaits(ObjectOf(call), CallResult::kFailed);
           rules.EndWaits(SendersOf(call.object), CallResult::kFailed);
           return CallResult::kSucceeded;
         },
     .requirement = kDeleteRequirement},
};

}  // namespace

bool ServeQueue(Rules& rules, int list) {
  for (uint8_t i = 0; i < kQueues; ++i) {
    AbstractQueue& queue = rules.state.queues[i];
    const int receivers = ObjectNumber(ObjectKind::kQueue, i);
    if (list == receivers && queue.uncounted) {
      queue.uncounted = false;
    } else if (list == receivers && queue.arriving[0] != 0 &&
               (queue.size == 0 || rules.Waiters(list) == 0)) {
      InsertArriving(rules, i);
      return true;
    }
    if (list == SendersOf(i) && queue.leaving != 0) {
      if (rules.Waiters(receivers) != 0)
        rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kReceiverWokenAsSender);
      --queue.leaving;
      if (rules.policy.hand_off != Policy::HandOff::kDirect) rules.Offer(list);
      rules.ServeLater(list);
      return true;
    }
    if (list == receivers && queue.arriving[0] != 0) rules.ServeLater(list);
  }
  return false;
}

std::span<const OperationRule> QueueRules() { return kQueueRules; }

}  // namespace ctxfuzz
