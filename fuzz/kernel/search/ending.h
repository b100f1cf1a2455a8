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

  // Its object is then worth checking, even if it should be empty.
  void NoteUse(const Action& action);

 private:
  // By the task if it can, and else by a handler.
  Step Call(const Action& action, Random& random) const;

  std::optional<Action> CheckNotification(const Moment& moment);
  void Check(const Moment& moment, Random& random, Sequence& sequence);

  const Guest* guest_;
  uint32_t unchecked_ = 0;  // By ObjectNumber.
  int sleeps_ = 0;
  bool recreated_ = false;
  TaskSet notifications_read_ = 0;
  int steps_ = 0;
};

}  // namespace ctxfuzz
