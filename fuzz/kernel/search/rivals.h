// Who else could act in the middle of a call: a handler that ends the wait of the task that the
// call is about, or a more urgent task that preempts it and uses the same object.
#pragma once

#include <optional>

#include "base/random.h"
#include "fuzz/kernel/run/guest.h"
#include "fuzz/kernel/run/sequence_writer.h"
#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

TaskSet WokenByNextTick(const State& state);

// The existing task that `call` acts on, if its operation takes one.
std::optional<TaskId> TaskNamedBy(const Call& call);

inline constexpr int kMostUrgent = 256;

// Creates a task that is up to `levels` more urgent than the running one is now, if there is room.
std::optional<Action> CreateAbove(const Moment& moment, const Guest& guest, int levels);

// Makes the running task wait for something that one interrupt ends, and that `raced` leaves alone.
Action WaitForInterrupt(const Moment& moment, const Guest& guest, const Step& raced);

// A handler's call that makes this task ready.
std::optional<Action> WakeUpOf(TaskId id, const Moment& moment, Random& random);

// The same for a task that matters here: the one that the interrupted call names, one whose
// timeout is due, or one that would preempt it.
std::optional<Action> DrawWakeUp(const Moment& moment, const Guest& guest, const RacePoint& point,
                                 Random& random);

// So that one tick ends most of them.
void ShortenWaits(Sequence& sequence, Random& random);

// So that a rival can preempt each task.
void FreeMostUrgentLevel(Sequence& sequence, const Guest& guest);

// The call that waits for the kind of object that `action` uses. kWork if there is none.
Opcode Contender(const Action& action);

}  // namespace ctxfuzz
