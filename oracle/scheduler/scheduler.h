// The abstract scheduler. It is told what tasks and handlers asked for, and who got the processor,
// and judges the kernel only when that is at rest: a task is back from its call, or all is idle.
//
// Between two such moments an interrupt may land in the middle of a call, and the kernel may put
// its work off. Then every order of the atomic steps is allowed, so the oracle keeps a set of
// states, and fails only when none of them explains what it sees.
//
// With several cores the calls of tasks overlap too. scheduler_cores.cc has what is particular to
// that.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "oracle/scheduler/objects/rules.h"
#include "oracle/scheduler/placement.h"
#include "oracle/scheduler/state_index.h"

namespace ctxfuzz {

struct ScheduleError {
  enum class Rule : uint8_t {
    kWrongTask,
    kNotReady,
    kWrongResult,
    kIdleWithWork,
    kLockBroken,
    kTimer,
    kSleep,
    kAffinity,
    kPreempted
  };

  Rule rule;
  std::string title;        // "task 2 ran instead of task 5"
  std::string explanation;  // What each task concerned was doing.
  TaskId expected = kNoTask;
  const char* requirement = "";  // The rule that was broken, as a sentence.
};

class Scheduler {
 public:
  // Task 0 is running and is the only one.
  // `policy` must outlive it and its copies.
  Scheduler(const Policy& policy, Urgency first);

  // What the kernel's tick count is now.
  void SetTime(uint32_t ticks);

  // The running task makes a call.
  void Begin(const Call& call);
  // A handler makes a call. Returns the number to give to `HandlerReturn`, unless it is a tick.
  int Interrupt(const Call& call);
  void HandlerReturn(int number, CallResult result);
  // The processor goes to `id`. The last one before a `Return` may be left out.
  void Dispatch(TaskId id);

  // `id` is back from its call, or has just started.
  std::optional<ScheduleError> Return(TaskId id, CallResult result);
  std::optional<ScheduleError> Idle();
  // The idle kernel means to sleep through so many ticks.
  std::optional<ScheduleError> MaySleep(uint32_t ticks);

  // With several cores, these take the place of Begin, Dispatch, Return and Idle. A call takes
  // effect between its beginning and its return, and all is judged when every core is at rest.
  void BeginAmongCores(TaskId id, const Call& call);
  void ReturnAmongCores(TaskId id, CallResult result);
  void DispatchAmongCores(TaskId id);  // It has got a core.
  std::optional<ScheduleError> RestOfCores(std::span<const TaskId> running);

  // The known bugs without which nothing would have explained the kernel, since the last call.
  KnownBugSet TakeWaived() { return std::exchange(waived_, 0); }

  // The waived bugs that may have corrupted the kernel since it was last at rest.
  KnownBugSet Corruption() const;

  // Past this many states the oracle gives up on a run, and judges nothing more in it.
  static constexpr size_t kMaxStates = 512;
  bool gave_up() const { return gave_up_; }

  // Never empty, unless there has been an error.
  const std::vector<State>& states() const { return states_; }
  const Calls& calls() const { return calls_.of_tasks; }
  const Policy& policy() const { return *policy_; }

 private:
  struct Event {
    enum class Kind : uint8_t { kBegin, kInterrupt, kDispatch, kReturn, kHandlerReturn } kind;
    Call call;
    uint8_t number = 0;  // Of a handler's call.
    TaskId task{};       // With several cores.
    CallResult result{};
  };

  void Settle();
  void Apply(const Event& event);
  void RunToRest();
  void RunInEveryOrder(TaskSet others = 0);  // They take steps too.
  void RunAlone(TaskId id);
  std::optional<ScheduleError> SettleCores();
  std::optional<ScheduleError> CheckReturn(const Event& event);
  std::optional<KnownBugSet> Excuse(const State& state, std::span<const TaskId> running,
                                    const Misplacement& found) const;
  std::optional<ScheduleError> CheckPlacement(std::span<const TaskId> running);
  bool StepToRest(size_t index);
  template <typename Action>
  void Fork(size_t index, Action action);
  template <typename Action>
  void Branch(size_t index, Action action);
  // Leaves the states as they are if none would be left.
  template <typename Predicate>
  bool Keep(Predicate predicate) {
    if (states_.size() == 1) return predicate(states_[0]);
    if (std::ranges::none_of(states_, predicate)) return false;
    std::erase_if(states_, std::not_fn(predicate));
    return true;
  }
  void DropDuplicates();
  bool AtRest(const State& state) const;
  std::optional<ScheduleError> CheckHandlers();
  void NoteWaivers();
  void NoteRunning(State& state, TaskId id) const;

  const Policy* policy_;
  std::vector<State> states_;
  StateIndex index_;  // Of `states_`, while they are explored or deduplicated.
  CallsInProgress calls_;

  // Since the kernel was last at rest.
  std::vector<Event> events_;
  TaskId last_dispatched_{};

  bool selected_ = false;  // The kernel has picked the running task anew.
  bool selected_rightly_ = false;
  bool lock_broken_ = false;
  TaskId preempted_by_equal_ = kNoTask;
  bool woke_several_ = false;

  TaskSet in_kernel_ = 0;
  TaskSet on_cores_ = 0;   // With several: at the last rest, less those that have called since.
  TaskSet disturbed_ = 0;  // Left in the middle of a call, at an unknown step of it.
  bool interrupted_under_lock_ = false;
  bool gave_up_ = false;
  KnownBugSet waived_ = 0;
};

}  // namespace ctxfuzz
