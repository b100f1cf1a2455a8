// Writes a sequence for several cores while it runs, a round at a time. The calls of a round are
// drawn to meet: they tend to name each other's tasks, and the same objects.
#pragma once

#include "fuzz/kernel/input/mutator.h"
#include "fuzz/kernel/run/guest.h"
#include "fuzz/kernel/run/sequence_writer.h"

namespace ctxfuzz {

class RoundGenerator final : public SequenceWriter {
 public:
  RoundGenerator(const Guest& guest, const Mutator& mutator, Random& random)
      : guest_(guest), mutator_(mutator), random_(random) {}

  // Draws the operations that the next sequences keep to. They go on from `start`.
  void ChooseOperations(const Sequence& start);
  // For the next run. If `overlapping`, the first round has more than one step.
  void Begin(int rounds, bool overlapping = false);

  Interrupt DrawInterrupt(Core core);

  void Extend(const Moment& moment, Sequence& sequence) override;
  std::optional<Interrupt> OnRacePoint(const Moment&, const RacePoint&) override {
    return std::nullopt;
  }

 private:
  Action DrawAction(Opcode code);
  Action DrawActionOf(const Moment& moment, Core core);
  Core DrawCore(const Moment& moment);

  const Guest& guest_;
  const Mutator& mutator_;
  Random& random_;
  std::vector<Opcode> task_menu_;
  std::vector<Opcode> handler_menu_;
  int tasks_wanted_ = 0;
  int rounds_left_ = 0;
  bool overlapping_ = false;
  // The task that the calls of this round tend to name, and their object among those of its kind.
  TaskId task_{};
  int object_ = 0;
};

}  // namespace ctxfuzz
