// Draws an operation's arguments from the state that it meets: the waiter in the middle, a timeout
// that ends with another or at the tick's wrap, the mutex that is held.
#pragma once

#include "base/random.h"
#include "fuzz/kernel/run/sequence_writer.h"
#include "fuzz/kernel/search/swarm.h"

namespace ctxfuzz {

Action DrawAction(Opcode code, const Moment& moment, const Guest& guest, const Swarm& swarm,
                  bool from_state, Random& random);

// With exactly these arguments.
constexpr Action ActionOn(Opcode code, int first, int second = 0) {
  return {code, {{{static_cast<int16_t>(first)}, {static_cast<int16_t>(second)}}}};
}

// `ticks`, or more if many waits end then already: one tick may end them in any order, and the
// oracle has to follow each.
int UncrowdedTimeout(const Moment& moment, int ticks);

// One of `set`, which must not be empty.
TaskId DrawTask(TaskSet set, Random& random);

}  // namespace ctxfuzz
