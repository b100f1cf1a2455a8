// What a proof shows and what it takes for granted, in plain words.
#pragma once

#include "base/text.h"
#include "oracle/proof/port.h"

namespace ctxfuzz::proof {

Words StatementOf(const Port& port);

// `depth` is how many bytes the port writes below a task's sp. With `keeps_stack_top`, it has a
// control block at the top of each stack.
Words AssumptionsOf(const Port& port, uint32_t depth, bool keeps_stack_top);

}  // namespace ctxfuzz::proof
