// The unknowns of a proof. Three tasks stand for all: the one that is switched out, the one that is
// switched in, and any other.
#pragma once

#include <string>

#include "oracle/proof/port.h"
#include "oracle/proof/processor.h"
#include "oracle/proof/solver.h"

namespace ctxfuzz::proof {

struct Task {
  // Tells the solver what any task is like.
  Task(const std::string& name, const Port& port, const Processor& processor, Solver& solver);

  // The same terms, of `other`.
  Term Rename(const Term& term, const Task& other) const {
    return Substitute(term, symbols, other.symbols);
  }

  Terms symbols;                     // In the same order for each task.
  Term id;                           // For a kernel's handler, the address of its control block.
  Term id_symbol, successor_symbol;  // The second is of the task that it was switched out for.
  Term stack;  // Its sp, rounded up to a multiple of 8. For a new task, the top of its stack.
  Term block;  // Its ControlBlock, if the port has those.
  Term entry;
  Term return_address;  // Of its call to the port.
  Term pc;              // Where it is interrupted.
  Term psr;             // Without the mode and the I bit.
  Term fpscr;
  Terms r, s;
  Terms lasting;  // The symbols of `id` and `block`, which stay the same while it runs.
};

// The cases in which a task leaves, which give its context different shapes.
struct Departure {
  // With kStacked, an interrupt that uses the FPU has completed the frame.
  enum class Float : uint8_t { kNone, kInRegisters, kStacked };
  bool padded = false;  // Its sp is 4 modulo 8.
  Float floats = Float::kNone;
  bool by_svc = false;

  uint32_t sp_offset() const { return padded ? -4 : 0; }
  bool has_floats() const { return floats != Float::kNone; }
  auto operator<=>(const Departure&) const = default;
};

std::vector<Departure> DeparturesOf(const Port& port);

}  // namespace ctxfuzz::proof
