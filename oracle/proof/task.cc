#include "oracle/proof/task.h"

#include <fmt/core.h>

#include "arch/it_block.h"

namespace ctxfuzz::proof {
namespace {

// Of `bits` bits, at `shift` in a word.
Term Field(Terms& symbols, z3::context& context, const std::string& name, unsigned bits = 32,
           unsigned shift = 0) {
  Term word = symbols.emplace_back(context.bv_const(name.c_str(), bits));
  if (shift != 0) word = z3::concat(word, context.bv_val(0, shift));
  return bits + shift == 32 ? word : z3::zext(word, 32 - bits - shift);
}

Term IsInRam(const Term& address) {
  return z3::uge(address, 0x10000) && z3::ult(address, Word(address.ctx(), 0xe0000000));
}

Term IsCodeAddress(const Term& pointer, bool arm, bool thumb) {
  z3::context& context = pointer.ctx();
  return z3::uge(pointer, 4) && z3::ult(pointer, Word(context, 0xe0000000)) &&
         z3::ite(BitOf(pointer, 0), context.bool_val(thumb),
                 context.bool_val(arm) && !BitOf(pointer, 1));
}

}  // namespace

Task::Task(const std::string& name, const Port& port, const Processor& processor, Solver& solver)
    : id(port.contract == Contract::kKernel ? Field(symbols, solver.context(), name + "_tcb", 30, 2)
                                            : Field(symbols, solver.context(), name + "_id", 5)),
      id_symbol(symbols[0]),
      successor_symbol(symbols.emplace_back(
          id.ctx().constant((name + "_successor").c_str(), id_symbol.get_sort()))),
      stack(Field(symbols, id.ctx(), name + "_stack", 29, 3)),
      block(Field(symbols, id.ctx(), name + "_block", 30, 2)),
      entry(Field(symbols, id.ctx(), name + "_entry")),
      return_address(Field(symbols, id.ctx(), name + "_return_address")),
      pc(Field(symbols, id.ctx(), name + "_pc", 31, 1)),
      psr(Field(symbols, id.ctx(), name + "_psr")),
      fpscr(Masked(Field(symbols, id.ctx(), name + "_fpscr"), processor.fpscr_bits())),
      lasting({id_symbol, SymbolsOf(block)[0]}) {
  for (int i = 0; i < kPc; ++i)
    r.push_back(Field(symbols, id.ctx(), fmt::format("{}_r{}", name, i)));
  for (size_t i = 0; i < processor.s.size(); ++i)
    s.push_back(Field(symbols, id.ctx(), fmt::format("{}_s{}", name, i)));

  const Architecture architecture = port.target->architecture;
  const bool m = port.target->thumb_only(), calls = port.contract == Contract::kCooperative;
  const bool has_it = architecture != Architecture::kV5 && architecture != Architecture::kV6M;
  psr = Masked(psr, 0xf0000000 | (processor.status_bits() & ~0x280U) | (has_it ? kPsrItBits : 0) |
                        (m ? 0 : 0x20));
  if (m) psr = psr | 0x01000000;
  if (!m) solver.Assume(BitOf(psr, 5) || (!BitOf(pc, 1) && Equals(Masked(psr, kPsrItBits), 0)));
  solver.Assume(IsInRam(stack) && IsInRam(block));
  if (port.contract == Contract::kKernel) solver.Assume(IsInRam(id));
  solver.Assume(IsCodeAddress(return_address, port.arm_callers, port.thumb_callers));
  solver.Assume(calls ? IsCodeAddress(entry, port.arm_callers, port.thumb_callers)
                      : IsCodeAddress(entry, !m, true));
}

std::vector<Departure> DeparturesOf(const Port& port) {
  using enum Departure::Float;
  const bool m = port.target->thumb_only(), preempts = port.contract != Contract::kCooperative;
  std::vector<Departure> all;
  for (const Departure::Float floats : {kInRegisters, kNone, kStacked}) {
    // Only a Cortex-M has tasks with an FP context beside tasks without.
    if (floats == kNone ? port.uses_fpu && !m : !port.uses_fpu) continue;
    if (floats == kStacked && !(m && preempts)) continue;
    all.push_back({false, floats});
    if (preempts) all.push_back({true, floats});
    if (preempts && !m) all.insert(all.end(), {{false, floats, true}, {true, floats, true}});
  }
  return all;
}

}  // namespace ctxfuzz::proof
