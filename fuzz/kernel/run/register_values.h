// What a task holds in its registers across a call.
#pragma once

#include <cstdint>

#include "fuzz/kernel/input/sequence.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {

// The callee-saved registers, FPSCR, and arguments that differ from step to step. `float_use` must
// be set already.
void SeedRegisters(cf_mailbox& mailbox, TaskId task, uint32_t number, const Step& step);

// Whether it is written in assembly that can run with sp at 4 modulo 8.
inline bool MayBePadded(Opcode code) {
  return OperationOf(code).workload && code != Opcode::kCompute;
}

}  // namespace ctxfuzz
