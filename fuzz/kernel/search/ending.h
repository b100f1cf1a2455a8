// The steps that end a sequence. A race often leaves damage that only a later call shows: a count
// that is one short, a waiter that is in no list, a timeout that is lost. So the ending undoes all
// that the abstract state holds, and lets each task run.
#pragma once

#include "base/random.h"
#include "fuzz/kernel/run/guest.h"
#include "fuzz/kernel/run/sequence_writer.h"

namespace ctxfuzz {

class Ending {
 public:
  explicit Ending(const Guest& guest) : guest_(&guest) {}

  // Adds a step, unless nothing is left to do.
  void Extend(const Moment& moment, Random& random, Sequence& sequence);

  // A call has used this semaphore, so its count is worth checking even if it should be 0.
  void NoteSemaphore(int semaphore) { unchecked_ |= 1U << semaphore; }

 private:
  // By the task if it can, and else by a handler.
  Step Call(const Action& action, Random& random) const;

  const Guest* guest_;
  uint32_t unchecked_ = 0;
  int sleeps_ = 0;
  int steps_ = 0;
};

}  // namespace ctxfuzz
