// A core whose registers hold terms. processor.cc has its state and modes, semantics.cc and
// arithmetic.cc what each instruction does, and exceptions.cc their entry and return. It runs
// privileged code only.
#pragma once

#include <map>
#include <string>

#include "arch/isa/instruction.h"
#include "arch/registers.h"
#include "oracle/proof/terms.h"

namespace ctxfuzz::proof {

// Thrown where a run cannot go on: it may fault, or it leaves what is modelled.
struct Stuck {
  std::string reason;
  bool in_loop = false;
};

inline constexpr uint32_t kIrqMode = 0x12, kSupervisorMode = 0x13, kSystemMode = 0x1f;
inline constexpr unsigned kIrqMaskBit = 7;

Term ItStateOf(const Term& psr);

// Memory, and the choices that terms leave open.
class Environment {
 public:
  virtual ~Environment() = default;
  // Values are words. Those that are loaded are extended with zeros.
  virtual Term Load(const Term& address, uint32_t bytes) = 0;
  virtual void Store(const Term& address, uint32_t bytes, const Term& value) = 0;
  // Where both answers are possible, another run takes the other.
  virtual bool Decide(const Term& condition) = 0;
  // The one value that `word` can have. If it has more, the run is stuck on `what`.
  virtual uint32_t Resolve(const Term& word, const char* what) = 0;
  virtual Term Unknown() = 0;
};

class Processor {
 public:
  // In thread mode on MSP, or in System mode. All registers are 0.
  Processor(const Target& target, z3::context& context, Environment& environment);

  // `pc` must be a number, and the instruction the one there.
  void Execute(const isa::Instruction& instruction);
  // With interworking, and in a Cortex-M's handler mode perhaps an exception return.
  void Jump(const Term& target);
  // `pc` is where the interrupted code goes on.
  void EnterException(int number);
  void EnterMode(uint32_t new_mode);
  // Fills the room that lazy stacking has reserved, if it has.
  void PreserveFloatState();

  // The whole xPSR or CPSR.
  Term Psr() const;
  // PRIMASK, or the I bit where CPSR has it.
  Term InterruptMask() const { return primask | Masked(status, 1 << kIrqMaskBit); }
  // NZCV, and the bits of `status`, as far as `mask` has them.
  void SetFlags(const Term& psr, uint32_t mask);
  // Those of `status` that the core has.
  uint32_t status_bits() const;
  uint32_t fpscr_bits() const;

  // A Cortex-M's MSP, and its PSP.
  Term& StackPointer(bool process) { return process == on_process_stack() ? r[kSp] : other_sp; }
  bool on_process_stack() const { return exception == 0 && spsel; }
  void SelectStack(int new_exception, bool new_spsel);

  Terms r;  // Without pc.
  Term pc;
  Term thumb;
  Term it_state;
  Term n, z, c, v;
  Term status;  // Q and GE, and with banked modes E, A, I and F, where the PSR has them.
  Terms s;      // d0 is s[0] and s[1].
  Term fpscr;
  bool monitor_open = false;
  uint32_t vectors = 0;

  int exception = 0;
  bool spsel = false;
  Term other_sp, primask, basepri, faultmask, psplim;
  Term fpca;
  std::optional<Term> lazy_area;  // FPCAR, while LSPACT is set.

  struct Bank {
    Term sp, lr, spsr;
  };
  uint32_t mode = kSystemMode;
  std::map<uint32_t, Bank> banks;  // The present mode's sp and lr are in `r`.

 private:
  using Instruction = isa::Instruction;
  struct Shifted {
    Term value, carry;
  };

  Term Number(uint32_t value) const { return Word(pc.ctx(), value); }
  Term Truth(bool value) const { return pc.ctx().bool_val(value); }
  void Require(const Term& condition, const char* otherwise);
  Term Get(uint32_t number) const;
  void Set(uint32_t number, const Term& value);
  Term& Spsr();

  Term Passes(uint32_t condition) const;
  Shifted Evaluate(const isa::Operand& operand) const;
  void Compute(const Instruction& i);
  void ComputeWide(const Instruction& i);
  void ComputeBits(const Instruction& i);
  Term AddressOf(const Instruction& i);
  void TransferSingle(const Instruction& i);
  Term AddressOfList(const Instruction& i, uint32_t count, Term& base);
  void TransferList(const Instruction& i);
  void TransferFloat(const Instruction& i);
  void Branch(const Instruction& i);
  void Perform(const Instruction& i);

  Term ReadSpecial(uint32_t special);
  void WriteSpecial(const Instruction& i);
  void WriteStatus(const Instruction& i);
  void ChangeState(const Instruction& i);
  void TransferReturnState(const Instruction& i);
  void ReturnTo(const Term& address, const Term& psr);
  void PushFrame(int number);
  void PopFrame(uint32_t exc_return);
  void UseFpu();

  const Target& target_;
  Environment& environment_;
  uint32_t address_ = 0;  // Of the instruction that is running.
  bool in_thumb_ = false;
};

}  // namespace ctxfuzz::proof
