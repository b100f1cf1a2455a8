#include "fuzz/kernel/run/state_features.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// Exact up to 9, and then coarser.
int Magnitude(unsigned count) {
  return count < 10 ? static_cast<int>(count) : 6 + std::bit_width(count);
}

class StateView {
 public:
  StateView(const KernelOracle& oracle, TaskId caller, const Call& call, Coverage& coverage)
      : state_(oracle.scheduler().states()[0]),
        calls_(oracle.scheduler().calls()),
        usage_(oracle.usage()),
        caller_(caller),
        call_(call),
        coverage_(coverage) {}

  void Cover(std::optional<int> ticks_to_wrap) {
    const Operation& operation = OperationOf(call_.code);
    const int waiting = std::popcount(state_.waiting);
    Add(0, Magnitude(std::popcount(state_.ready)), std::min(waiting, 7));
    CoverExtremes();
    if (usage_.locked != 0) {
      Add(1, Magnitude(usage_.ticks_under_lock), std::min(std::popcount(state_.ready), 5),
          std::min(waiting, 4));
    } else if (usage_.thresholded != 0 && call_.code == Opcode::kTick) {
      Add(Coverage::kExtremesFamily, std::min(usage_.ticks_under_lock, 4),
          HasReadyEqual(First(usage_.thresholded)));
    }
    if (call_.code == Opcode::kTick || (call_.ticks != 0 && call_.ticks != kForever))
      CoverTime(ticks_to_wrap);
    if (operation.NamesTask()) CoverTask(4, call_.task);
    if (operation.object == ObjectKind::kSemaphore) return CoverSemaphore();
    if (operation.object == ObjectKind::kMutex && caller_ != kNoTask) return CoverMutex();
    if (operation.object != ObjectKind::kNone) return CoverObject(operation.object);
    if (operation.family == ApiFamily::kNotify) CoverNotification();
    if (call_.code == Opcode::kExit || call_.code == Opcode::kTerminate) CoverLeftovers();
  }

 private:
  // The waiters for one object.
  struct Queue {
    int length = 0;
    int place = 0;        // Of the task that was asked about.
    int most_urgent = 0;  // Its place.
    int timed = 0;
    bool aged = false;  // Some of a timeout has passed.
  };

  void Add(int family, int a, int b = 0, int c = 0, int d = 0) {
    const int operation = 2 * Index(call_.code) + (caller_ == kNoTask ? 1 : 0);
    coverage_.AddState(family, (((operation * 32 + a) * 16 + b) * 16 + c) * 16 + d);
  }

  Queue QueueOf(const Call& user, TaskId asked = kNoTask) const {
    const int object = ObjectOf(user);
    Queue queue;
    Urgency best{};
    for (const TaskId id : state_.queued()) {
      const Call& call = calls_[Index(id)];
      if ((state_.waiting & Bit(id)) == 0 || ObjectOf(call) != object ||
          (object == 0 && call.code != user.code))
        continue;
      if (id == asked) queue.place = queue.length;
      if (state_[id].urgency.low > best)
        best = state_[id].urgency.low, queue.most_urgent = queue.length;
      queue.timed += state_[id].ticks_left != kForever;
      queue.aged |= state_[id].ticks_left < call.ticks;
      ++queue.length;
    }
    return {std::min(queue.length, 7), std::min(queue.place, 7), std::min(queue.most_urgent, 7),
            std::min(queue.timed, 3), queue.aged};
  }

  // How many owners stand between `id` and a task that does not wait for a mutex.
  int ChainFrom(TaskId id) const {
    int depth = 0;
    while (id != kNoTask && depth <= kMutexes && (state_.waiting & Bit(id)) != 0 &&
           calls_[Index(id)].code == Opcode::kLockMutex) {
      id = state_.mutexes[calls_[Index(id)].object].owner;
      ++depth;
    }
    return depth;
  }

  bool HasReadyEqual(TaskId id) const {
    for (TaskSet rest = state_.ready & ~Bit(id); rest != 0; rest &= rest - 1) {
      if (state_[First(rest)].urgency == state_[id].urgency) return true;
    }
    return false;
  }

  int HeldAndBoosted(TaskId id) const {
    return 2 * std::popcount(usage_.held[Index(id)]) +
           (state_[id].urgency.high != state_[id].base ? 1 : 0);
  }

  // Measures that take many steps to grow, each alone and whatever the operation.
  void CoverExtremes() {
    int chain = 0;
    int contended = 0;
    for (int mutex = 0; mutex < kMutexes; ++mutex) {
      const TaskId owner = state_.mutexes[mutex].owner;
      if (owner == kNoTask) continue;
      chain = std::max(
          chain, ChainFrom(owner) + (state_[owner].urgency.low != state_[owner].base ? 1 : 0));
      ++contended;
    }
    const int held = caller_ == kNoTask ? 0 : std::popcount(usage_.held[Index(caller_)]);
    if (chain != 0)
      coverage_.AddState(Coverage::kExtremesFamily, (chain * 8 + contended) * 8 + held);
    // A waiter that was woken to try again, and a call that may get there first.
    const bool takes = call_.code == Opcode::kTake || call_.code == Opcode::kLockMutex;
    for (TaskSet rest = takes ? state_.ready : 0; rest != 0; rest &= rest - 1) {
      const Call& retried = calls_[Index(First(rest))];
      const AbstractTask& task = state_[First(rest)];
      if (task.phase != Phase::kRetry || retried.code != call_.code ||
          retried.object != call_.object)
        continue;
      const int age =
          task.ticks_left == kForever ? 3 : std::min(retried.ticks - task.ticks_left, 2);
      coverage_.AddState(Coverage::kExtremesFamily, 0x1000 + (Index(call_.code) * 4 + age) * 4 +
                                                        std::min<int>(task.ticks_left, 3));
    }
  }

  void CoverTask(int family, TaskId id) {
    const AbstractTask& task = state_[id];
    if (task.status != TaskStatus::kWaiting) {
      int ahead = 0;
      int equals = 0;
      for (const TaskId other : state_.queued()) {
        if (other == id) ahead = equals;
        equals += (state_.ready & Bit(other)) != 0 && state_[other].urgency == task.urgency;
      }
      return Add(family, 2 * static_cast<int>(task.status) + (id == caller_ ? 1 : 0),
                 HeldAndBoosted(id), std::min(equals, 5), std::min(ahead, 4));
    }
    const Call& wait = calls_[Index(id)];
    const Queue queue = QueueOf(wait, id);
    Add(family + 1, Index(wait.code), queue.length, queue.place, task.suspend_after_wait);
    Add(family + 2, Index(wait.code), HeldAndBoosted(id), ChainFrom(id),
        (task.ticks_left == kForever ? 1 : 0) + (task.suspend_after_wait ? 2 : 0));
  }

  // Where a new deadline falls among the others, or whose deadlines a tick meets.
  void CoverTime(std::optional<int> ticks_to_wrap) {
    const bool tick = call_.code == Opcode::kTick;
    const int ticks = tick ? 1 : call_.ticks;
    int counts[3] = {};  // Sooner, equal, later.
    for (TaskSet rest = state_.waiting; rest != 0; rest &= rest - 1) {
      const int left = state_[First(rest)].ticks_left;
      if (left == kForever) continue;
      ++counts[left < ticks ? 0 : left == ticks ? 1 : 2];
      if (tick && left == 1) CoverTask(7, First(rest));
    }
    Add(2, ticks > 8, std::min(counts[0], 3), std::min(counts[1], 5), std::min(counts[2], 3));
    if (ticks_to_wrap && *ticks_to_wrap >= 0 && *ticks_to_wrap <= ticks + 2) {
      Add(3, std::max(*ticks_to_wrap - ticks, -2) + 2, std::min(counts[0], 2),
          std::min(counts[1], 2), std::min(counts[2], 2) + (usage_.locked != 0 ? 4 : 0));
    }
  }

  void CoverSemaphore() {
    const Queue queue = QueueOf(call_);
    const int count = state_.counts[call_.object];
    Add(10, Magnitude(count), queue.length,
        std::min(std::popcount(state_.waiting) - queue.length, 3), call_.ticks != 0);
    if (queue.length > 1) Add(11, queue.length, queue.most_urgent, queue.timed);
  }

  void CoverObject(ObjectKind kind) {
    const Queue queue = QueueOf(call_);
    const int level = LevelOf(state_, kind, call_.object);
    if (queue.length > 1)
      Add(8, std::min(queue.length, 4), queue.most_urgent != 0, queue.timed != 0);
    if (kind == ObjectKind::kTimer) Add(8, std::popcount(usage_.timers_started), call_.option);
    Add(9, kind == ObjectKind::kFlags ? std::popcount<unsigned>(level) : std::min(level, 4),
        std::min(queue.length, 2) + (queue.aged ? 4 : 0), call_.ticks != 0,
        kind == ObjectKind::kStream ? call_.object : 0);
  }

  void CoverNotification() {
    const AbstractTask& task = state_[OperationOf(call_.code).NamesTask() ? call_.task : caller_];
    Add(14, call_.option, std::min<int>(task.notification, 2), task.notified,
        task.status == TaskStatus::kWaiting);
  }

  // What a task that ends could leave to the next one with its id.
  void CoverLeftovers() {
    const AbstractTask& task = state_[call_.task];
    if (task.notified || task.thread_flags != 0 || task.suspend_after_wait)
      Add(Coverage::kExtremesFamily, task.notified, task.thread_flags != 0,
          task.suspend_after_wait);
  }

  void CoverMutex() {
    const Queue queue = QueueOf(call_);
    const TaskId owner = state_.mutexes[call_.object].owner;
    Add(12, queue.length, queue.most_urgent, queue.timed, HeldAndBoosted(caller_));
    if (owner != kNoTask && owner != caller_) {
      Add(13, ChainFrom(owner), HeldAndBoosted(owner), static_cast<int>(state_[owner].status),
          (state_[caller_].urgency.low > state_[owner].urgency.low ? 4 : 0) +
              std::popcount(usage_.held[Index(caller_)]));
    }
  }

  const State& state_;
  const Calls& calls_;
  const Usage& usage_;
  TaskId caller_;
  const Call& call_;
  Coverage& coverage_;
};

}  // namespace

void CoverState(const KernelOracle& oracle, TaskId caller, const Call& call,
                std::optional<int> ticks_to_wrap, Coverage& coverage) {
  // With many states possible, the oracle is slow and lets more pass.
  constexpr size_t kMostStatesKept = 6;
  if (oracle.gave_up() || oracle.scheduler().states().size() > kMostStatesKept)
    return coverage.Disregard();
  if (OperationOf(call.code).workload) return;
  StateView(oracle, caller, call, coverage).Cover(ticks_to_wrap);
}

void CoverCores(const KernelOracle& oracle, Core core, const Call& call, Coverage& coverage) {
  const State& state = oracle.scheduler().states()[0];
  const Operation& operation = OperationOf(call.code);
  if (operation.workload) return;
  TaskSet running = 0;
  for (int i = 0; i < kMaxCores; ++i) {
    if (const TaskId id = oracle.running(static_cast<Core>(i)); id != kNoTask) running |= Bit(id);
  }
  uint32_t feature = Index(call.code);
  const auto add = [&](int value, int limit) {
    feature = feature * limit + std::min(value, limit - 1);
  };
  add(std::popcount(running) == oracle.scheduler().policy().cores, 2);
  add(std::popcount(state.ready & ~running), 3);
  add(state.excluded_cores != 0, 2);
  add(oracle.usage().thresholded != 0, 2);
  const TaskId caller = oracle.running(core);
  TaskId other = operation.NamesTask() ? call.task : kNoTask;
  for (TaskSet rest = ObjectOf(call) != 0 ? state.waiting : 0; rest != 0; rest &= rest - 1) {
    if (ObjectOf(oracle.scheduler().calls()[Index(First(rest))]) == ObjectOf(call))
      other = First(rest);
  }
  if (other != kNoTask && other != caller) {
    add((running & Bit(other)) != 0 ? 4 : static_cast<int>(state[other].status), 5);
    add(state[other].urgency.low > state[caller].urgency.low, 2);
  }
  coverage.AddState(other != kNoTask && other != caller ? 1 : 0, feature);
}

}  // namespace ctxfuzz
