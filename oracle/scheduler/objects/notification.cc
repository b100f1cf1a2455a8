// Task notifications: a value in each task, and whether it has been sent one since it last looked.
// Nothing is handed over. A task that is woken reads what is there by the time that it runs.
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

// Keeps a value, with any bits set in it, within a result.
constexpr int kLargestCount = 100;

// The values of Parameter::kTakeMode and kClearMode.
constexpr uint8_t kTakeClears = 1;
constexpr uint8_t kClearsOnExit = 0;
constexpr uint8_t kClearsOnEntry = 1;

constexpr char kValueRequirement[] =
    "A notification's value is what the calls before have made it, and none is lost or made up.";

CallResult Notify(Rules& rules, const Call& call) {
  using enum NotifyAction;
  AbstractTask& task = rules.state[call.task];
  const auto action =
      call.code == Opcode::kNotifyGive ? kIncrement : static_cast<NotifyAction>(call.option);
  if (action == kWriteIfRead && task.notified) return CallResult::kFailed;
  const uint8_t before = task.notification;
  if (action == kSetBits) task.notification |= call.value;
  if (action == kOverwrite || action == kWriteIfRead) task.notification = call.value;
  if (action == kIncrement) ++task.notification;
  const Call& wait = rules.CallOf(call.task);
  if (!task.notified && task.phase != Phase::kStart && task.phase != Phase::kDone &&
      wait.ticks != 0 && (wait.code == Opcode::kNotifyTake || wait.code == Opcode::kNotifyWait)) {
    rules.WakeToRetry(call.task);
  }
  task.notified = true;
  return AsResult(1 + before);
}

void TakeNotification(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  if (task.phase == Phase::kStart) {
    task.phase = Phase::kLastTry;
    if (task.notification != 0 || call.ticks == 0) return;
    task.notified = false;
    return rules.WaitFor(call.ticks);
  }
  const uint8_t value = task.notification;
  task.notification = value == 0 || call.option == kTakeClears ? 0 : value - 1;
  task.notified = false;
  rules.Finish(AsResult(value));
}

void AwaitNotification(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  if (task.phase == Phase::kStart) {
    task.phase = Phase::kLastTry;
    if (task.notified) return;
    if (call.option == kClearsOnEntry && (task.notification & call.value) != 0 &&
        !(call.ticks == 0 && rules.Shows(KnownBug::kPollSkipsClearOnEntry))) {
      task.notification &= ~call.value;
    }
    if (call.ticks != 0) rules.WaitFor(call.ticks);
    return;
  }
  const CallResult result = task.notified ? AsResult(1 + task.notification) : CallResult::kFailed;
  if (task.notified && call.option == kClearsOnExit) task.notification &= ~call.value;
  task.notified = false;
  rules.Finish(result);
}

bool HasRoomToCount(const Usage&, TaskId, const Call& call, const State& state) {
  return state[call.task].notification < kLargestCount;
}

constexpr OperationRule kNotificationRules[] = {
    {.code = Opcode::kNotifyGive, .apply = Notify, .allowed = HasRoomToCount},
    {.code = Opcode::kNotify,
     .apply = Notify,
     .requirement = kValueRequirement,
     .allowed = HasRoomToCount},
    {.code = Opcode::kNotifyTake, .step = TakeNotification, .requirement = kValueRequirement},
    {.code = Opcode::kNotifyWait, .step = AwaitNotification, .requirement = kValueRequirement},

    {.code = Opcode::kNotifyClear,
     .apply =
         [](Rules& rules, const Call& call) {
           AbstractTask& task = rules.state[call.task];
           const CallResult was_pending = AsResult(task.notified);
           task.notified = false;
           return was_pending;
         },
     .requirement = "The answer is 1 if a notification was pending, and 0 if not."},

    {.code = Opcode::kNotifyClearBits,
     .apply =
         [](Rules& rules, const Call& call) {
           uint8_t& value = rules.state[call.task].notification;
           return AsResult(1 + std::exchange(value, value & ~call.value));
         },
     .requirement = kValueRequirement},
};

}  // namespace

std::span<const OperationRule> NotificationRules() { return kNotificationRules; }

}  // namespace ctxfuzz
