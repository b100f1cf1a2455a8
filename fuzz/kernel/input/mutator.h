// Changes sequences a whole step, or one field, at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

Argument RandomArgument(Parameter parameter, Random& random);

// The core, with one of the other `families` if there are any.
FamilySet DrawFamily(FamilySet families, Random& random);

class Mutator {
 public:
  // `constants` are values that the code under test may be comparing registers with. Interrupts
  // are placed up to a few times `typical_length` instructions into a step.
  Mutator(bool preemptive, std::vector<uint32_t> constants, uint32_t typical_length,
          FamilySet families = Bit(ApiFamily::kCore));

  void Mutate(Sequence& sequence, Random& random) const;
  Sequence Generate(Random& random) const;

  // Moves the interrupts and changes nothing else.
  void Retime(Sequence& sequence, Random& random) const;

  // Draws all of a step but its action and its interrupts.
  void VaryRegisters(Step& step, Random& random) const;
  // On a line that suits the action, and at any instruction.
  Interrupt InterruptFor(const Action& action, Random& random) const;

 private:
  Step RandomStep(FamilySet families, Random& random) const;
  Interrupt RandomInterrupt(FamilySet families, Random& random) const;
  uint16_t RandomDelay(Random& random) const;
  void ChooseValues(Step& step, Random& random) const;
  void MutateOnce(std::vector<Step>& steps, FamilySet families, Random& random) const;

  bool preemptive_;
  std::vector<uint32_t> constants_;
  uint32_t typical_length_;
  FamilySet families_;
  // For each family. An operation is listed as often as its row's weight says.
  using Menus = std::array<std::vector<Opcode>, kFamilyCount>;
  static Opcode Draw(const Menus& menus, FamilySet families, Random& random);
  Menus task_menus_;
  Menus handler_menus_;
};

}  // namespace ctxfuzz
