// Chooses the steps of a sequence as it runs, and where to interrupt them.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "fuzz/kernel/input/mutator.h"
#include "fuzz/kernel/search/conflicts.h"
#include "fuzz/kernel/search/ending.h"
#include "fuzz/kernel/search/parts.h"
#include "fuzz/kernel/search/swarm.h"

namespace ctxfuzz {

// What to add to a sequence.
struct Continuation {
  bool rival = false;           // First a more urgent task that waits for an interrupt.
  std::optional<Step> raced{};  // Then this step, with an interrupt after `race_point`.
  uint32_t race_point = 0;
  int creates = 0;          // Then so many new tasks,
  int steps = 0;            // so many steps of the swarm's,
  bool repeatable = false;  // The tasks are mostly equals, and the steps have no race.
  bool ending = false;
};

class StepGenerator final : public SequenceWriter {
 public:
  // All must outlive it.
  StepGenerator(const Guest& guest, bool preemptive, const Mutator& mutator,
                const Conflicts& conflicts, const SearchParts& parts, Random& random);

  void Begin(const Sequence& start, const Continuation& continuation);

  // Whether the last `raced` step came by its race point.
  bool met_race_point() const { return met_race_point_; }

  // The race points at which a task has been switched out. A kernel that only defers interrupts in
  // its critical sections has many at which none can be.
  const std::vector<uint32_t>& preemptible() const { return preemptible_; }

 private:
  void Extend(const Moment& moment, Sequence& sequence) override;
  std::optional<Interrupt> OnRacePoint(const Moment& moment, const RacePoint& point) override;

  const Swarm& Whole(FamilySet families);
  Action Draw(Opcode code, const Moment& moment);
  Step DrawStep(const Moment& moment);
  Interrupt DrawInterrupt(Opcode code, const Moment& moment);
  bool WantsInterrupt(uint32_t pc);
  Opcode DrawRacer(const RacePoint& point);
  Action DrawRacingAction(const Moment& moment, const RacePoint& point);
  bool Contends(const Moment& moment) const;
  Action DrawContention(const Moment& moment);
  Action DrawTaskAction(const Moment& moment);
  std::optional<Action> SetUpRival(const Moment& moment);
  void NoteUse(const Action& action);
  void NoteWhoRuns(const Moment& moment);

  const Guest& guest_;
  bool preemptive_;
  const Mutator& mutator_;
  const Conflicts& conflicts_;
  const SearchParts& parts_;
  Random& random_;
  const FamilySet offered_;
  std::unordered_map<FamilySet, Swarm> whole_;
  std::unordered_map<uint32_t, uint32_t> times_passed_;
  uint64_t points_passed_ = 0;
  std::vector<uint32_t> preemptible_;

  // Of the present sequence.
  Continuation left_;
  Swarm swarm_;
  Ending ending_;
  bool met_race_point_ = false;
  int rival_steps_ = 0;
  TaskId rival_ = kNoTask;
  uint32_t interrupted_at_ = 0;     // Until a task passes another race point.
  std::optional<Action> last_use_;  // Of an object that tasks wait for.
  // After an interrupt at a race point: a task that runs in the place of `interrupted` makes up to
  // so many calls on the same object.
  struct Contention {
    TaskId interrupted = kNoTask;
    Action use{};
    int calls = 0;
  } contention_;
  // Of the present step.
  enum class Aim : uint8_t { kNowhere, kAtPoint, kByChance } aim_ = Aim::kNowhere;
};

}  // namespace ctxfuzz
