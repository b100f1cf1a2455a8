// Runs models over a stream of events, at one look-up in a table for each rule that names the
// event.
//
// A rule that breaks takes no further part. When a component's assumption breaks, its guarantees
// are void from then on, and that is no violation. When several guarantees break at once, the one
// to blame is that of a component whose assumptions still hold.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

struct Event {
  static constexpr uint32_t kUnnamed = ~uint32_t{0};
  static constexpr uint32_t kNoTask = ~uint32_t{0};

  uint32_t id = kUnnamed;   // An index into Monitor::events(). An unnamed one only moves the time.
  uint32_t task = kNoTask;  // Small. Needed if a per-task rule names the event.
  int64_t time = 0;         // Never less than that of the event before.
  uint64_t position = 0;    // For the caller: a line, or an address.
};

struct Step {
  const Transition* transition;
  uint64_t position;
};

struct Violation {
  const Model* model;
  const Rule* rule;
  uint32_t state;
  uint32_t task;  // Of the instance. kNoTask for a global rule.
  Event event;
  bool expired;            // Whether an invariant ran out, whatever the event was.
  std::string reason;      // "'wake' is not allowed in the state 'preemptive'"
  std::vector<Step> path;  // The last few of this instance, oldest first.
};

class Monitor {
 public:
  // `models` must outlive this.
  explicit Monitor(std::span<const Model> models);

  // All that the models name.
  const Words& events() const { return events_; }
  // The variables that are not clocks. Set the ones that an event needs before its step.
  const Words& value_names() const { return value_names_; }
  std::span<int64_t> values() { return values_; }

  // What must come with an event.
  struct Needs {
    bool task = false;
    bool values = false;  // For a guard in some state.
  };
  const Needs& NeedsOf(uint32_t event) const { return listeners_[event].needs; }
  // The value that the step for `event` would read and that `given` lacks, if there is one.
  std::optional<uint32_t> MissingValue(const Event& event, const std::vector<bool>& given) const;
  bool UsesTime() const;

  // One byte for each transition of each rule, in order, set when it is taken. `Reset` keeps them.
  size_t transition_count() const { return own_marks_.size(); }
  std::span<const uint8_t> marks() const { return own_marks_; }

  // Back to the initial states. Clocks start with the first event, or with their task's first.
  void Reset();

  // Events are missing, so the global rules, and the instances of `task` or of all tasks, may be in
  // any state. Each is judged again once its events leave one state possible. Its clocks start
  // then.
  void LoseTrack(uint32_t task = Event::kNoTask);
  // How many steps were taken in a state that was not known.
  uint64_t unjudged_steps() const { return unjudged_steps_; }

  // Goes on from a copy that was made earlier. The marks are kept.
  void Restore(const Monitor& saved) {
    std::vector<uint8_t> marks = std::move(own_marks_);
    *this = saved;
    own_marks_ = std::move(marks);
  }

  // Whether an event at this time might find an invariant run out.
  bool Due(int64_t time) const { return time > bases_[0].deadline; }

  // False once there is a violation.
  bool Take(const Event& event);

  const std::optional<Violation>& violation() const { return violation_; }
  // The other rules that have broken: assumptions, and what broke along with the violation.
  const std::vector<Violation>& broken() const { return broken_; }

 private:
  static constexpr size_t kPathLength = 256;
  // Marks a cell whose transition has a guard or a reset, or leads to a state with an invariant.
  static constexpr uint32_t kTimed = uint32_t{1} << 31;
  static constexpr uint32_t kUnborn = ~uint32_t{0};

  struct Cell {
    uint32_t row;         // Of the next state: its number times the number of events.
    uint32_t transition;  // With kTimed. Automaton::kEmpty has that bit too.
  };
  struct Taken {
    uint32_t transition;
    uint32_t instance;
    uint64_t position;
  };
  struct Running {
    const Model* model;
    const Rule* rule;
    std::vector<Cell> cells;
    std::vector<uint32_t> sources;  // For each variable, an index into `bases_` or `values_`.
    size_t first_mark;
    bool per_task;
    bool live = true;
    std::vector<uint32_t> rows;    // By instance.
    std::vector<int64_t> started;  // By instance and variable: its base at its last reset.
    // By instance whose row is kUnborn: its possible rows. With no entry, all are possible.
    std::map<uint32_t, std::vector<uint32_t>> possible;
    uint64_t steps = 0;
    std::array<Taken, kPathLength> path;
  };
  struct Listeners {
    std::vector<std::pair<uint32_t, uint32_t>> rules;  // With the rule's own number of the event.
    uint32_t base = 0;                                 // That it counts in, unless that is 0.
    Needs needs;
  };
  // Time, or the count of an event.
  struct Base {
    int64_t now = 0;
    int64_t deadline = INT64_MAX;  // No invariant runs out until `now` is past this.
  };

  void Add(const Model& model, const Rule& rule);
  void Meet(uint32_t task, const Event& event);
  void Start(Running& running, uint32_t instance, const Event& event, uint32_t row = 0);
  bool Narrow(Running& running, uint32_t instance, uint32_t local, const Event& event);
  int64_t Read(const Running& running, uint32_t instance, uint32_t variable) const;
  bool Allows(Running& running, uint32_t instance, uint32_t local, const Event& event);
  void CheckInvariant(Running& running, uint32_t instance, const Event& event);
  void CheckAllInvariants(const Event& event);
  void Break(Running& running, uint32_t instance, const Event& event, bool expired,
             const std::string& reason);
  void Blame();

  Words events_;
  Words value_names_;
  std::vector<int64_t> values_;
  std::vector<Listeners> listeners_;
  std::vector<Running> running_;
  std::vector<Base> bases_;  // The first is time.
  std::vector<uint8_t> own_marks_;
  std::vector<uint8_t> met_;  // By task.
  bool begun_ = false;
  bool lost_all_ = false;  // So a task that is met for the first time may have a past.
  uint64_t unjudged_steps_ = 0;
  size_t judged_ = 0;  // How many of `broken_` are from earlier events.
  std::vector<Violation> broken_;
  std::optional<Violation> violation_;
};

}  // namespace ctxfuzz::monitor
