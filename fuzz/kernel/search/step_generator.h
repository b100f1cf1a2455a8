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
  // A step to take first, with an interrupt after the race point of this number in it.
  std::optional<Step> raced{};
  int race_point = 0;
  bool rival = false;  // Or a more urgent task that waits for an interrupt.
  int creates = 0;     // Then so many new tasks,
  int steps = 0;       // so many steps of the swarm's,
  bool ending = false;
};

class StepGenerator final : public SequenceWriter {
 public:
  // All must outlive it.
  StepGenerator(const Guest& guest, bool preemptive, const Mutator& mutator,
                const Conflicts& conflicts, const SearchParts& parts, Random& random);

  void Begin(const Continuation& continuation);

  // Those that the last `raced` step passed, if it was not interrupted at one.
  const std::vector<uint32_t>& race_points() const { return race_points_; }
  // How often an interrupt has been aimed at one.
  uint32_t TimesAimedAt(uint32_t pc) { return points_[pc].aimed; }

 private:
  struct PointCounts {
    uint32_t passed = 0;
    uint32_t aimed = 0;
  };

  void Extend(const Moment& moment, Sequence& sequence) override;
  std::optional<Interrupt> OnRacePoint(const Moment& moment, const RacePoint& point) override;

  Action Draw(Opcode code, const Moment& moment);
  Step DrawStep(const Moment& moment);
  Interrupt DrawInterrupt(Opcode code, const Moment& moment);
  bool WantsInterrupt(PointCounts& counts);
  Opcode DrawRacer(const RacePoint& point);
  Action DrawRacingAction(const Moment& moment, const RacePoint& point);
  Action DrawTaskAction(const Moment& moment);
  std::optional<Action> SetUpRival(const Moment& moment);
  void NoteUse(const Action& action);

  const Guest& guest_;
  bool preemptive_;
  const Mutator& mutator_;
  const Conflicts& conflicts_;
  const SearchParts& parts_;
  Random& random_;
  const Swarm whole_;
  std::unordered_map<uint32_t, PointCounts> points_;
  uint64_t points_passed_ = 0;

  // Of the present sequence.
  Continuation left_;
  Swarm swarm_;
  Ending ending_;
  bool rival_created_ = false;
  std::optional<Action> last_use_;   // Of a semaphore or a mutex.
  std::optional<Action> contended_;  // That, if an interrupt was aimed at its step.
  // Of the present step.
  enum class Aim : uint8_t { kNowhere, kAtNumber, kByChance } aim_ = Aim::kNowhere;
  std::vector<uint32_t> race_points_;
};

}  // namespace ctxfuzz
