// Changes sequences a whole operation, or one field, at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

class Mutator {
 public:
  // `constants` are values that the code under test may be comparing registers with. Interrupts
  // are placed up to a few times `typical_length` instructions into an operation.
  Mutator(bool preemptive, std::vector<uint32_t> constants, uint32_t typical_length);

  void Mutate(Sequence& sequence, Random& random) const;
  Sequence Generate(Random& random) const;

  // Moves the interrupts and changes nothing else.
  void Retime(Sequence& sequence, Random& random) const;

 private:
  Op RandomOp(Random& random) const;
  OpInterrupt RandomInterrupt(Random& random) const;
  uint16_t RandomDelay(Random& random) const;
  void ChooseValues(Op& op, Random& random) const;
  void MutateOnce(Sequence& sequence, Random& random) const;

  bool preemptive_;
  std::vector<uint32_t> constants_;
  uint32_t typical_length_;
};

// A few plain sequences. They run first, so that a plain fault is reported in the plainest terms.
std::vector<Sequence> SmokeSequences(bool preemptive);

// Switches a task out at each instruction of each workload, so that no state of an interrupted task
// is left to luck. For a preemptive kernel.
std::vector<Sequence> WorkloadSweeps();

}  // namespace ctxfuzz
