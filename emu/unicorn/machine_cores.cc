// One engine runs all cores. A swap saves one set of registers and loads another inside the hook,
// and never inside an IT block. Memory is therefore sequentially consistent.
#include <bit>

#include "base/hash.h"
#include "emu/unicorn/unicorn_machine.h"
#include "guest/harness/ctxfuzz_cores.h"

namespace ctxfuzz {
namespace {

// Without optimisation, a loop's variables are there.
constexpr uint32_t kStackCompared = 64;

}  // namespace

void UnicornMachine::AddCores(const MachineOptions& options) {
  const Target& target = engine_->target();
  if (target.thumb_only()) sio_.emplace(options.cores, target.architecture == Architecture::kV6M);
  for (int i = 0; i < options.cores; ++i) contexts_.push_back({engine_->SaveRegisters()});
}

void UnicornMachine::SwapTo(Core core, uint64_t alarm) {
  swap_ = core;
  swap_alarm_ = alarm;
  attention_ = 0;
}

uint64_t UnicornMachine::TimeOf(Core core) const {
  return core == core_ ? flow_.now : contexts_[Index(core)].flow.now;
}

uint64_t UnicornMachine::instructions() const {
  uint64_t total = 0;
  for (int i = 0; i < cores(); ++i) total += TimeOf(static_cast<Core>(i));
  return total;
}

void UnicornMachine::Load(Core core) {
  if (core == core_) return;
  Context& own = contexts_[Index(core_)];
  own.registers = engine_->SaveRegisters(std::move(own.registers));
  own.flow = flow_;
  const Context& next = contexts_[Index(core)];
  engine_->RestoreRegisters(next.registers);
  flow_ = next.flow;
  if (budget_end_ != kNever)
    budget_end_ = flow_.now + budget_end_ - std::min(budget_end_, own.flow.now);
  model_ = models_[Index(core_ = core)].get();
  FindReservations();
}

void UnicornMachine::FindReservations() {
  reserving_ = 0;
  for (int i = 0; i < std::ssize(contexts_); ++i) {
    if (i != Index(core_) && contexts_[i].flow.monitor.open()) reserving_ |= 1 << i;
  }
}

void UnicornMachine::Visit(Core core, const std::function<void()>& action) {
  const Core own = core_;
  Load(core);
  action();
  Load(own);
}

void UnicornMachine::SetEntry(Core core, uint32_t entry) {
  Visit(core, [&] {
    Set(0, Index(core));
    engine_->Set(UC_ARM_REG_PC, entry);
    flow_.pc = entry & ~1U;
  });
}

// The instruction at `pc` has not run.
void UnicornMachine::Swap(uint32_t pc) {
  flow_.pc = flow_.next_pc = pc;
  Load(*std::exchange(swap_, std::nullopt));
  Context& own = contexts_[Index(core_)];
  own.signalled = own.awaits_event = false;
  Schedule(flow_.alarm, swap_alarm_);
  engine_->Set(UC_ARM_REG_PC, flow_.pc | (engine_->InThumbState() ? 1 : 0));
}

void UnicornMachine::Signal(Core core) {
  if (core == core_) return LookAgain();
  Context& other = contexts_[Index(core)];
  other.signalled = other.flow.may_preempt = true;
}

void UnicornMachine::ShareWrite(uint32_t address, unsigned size, uint32_t value) {
  for (int i = 0; i < cores(); ++i) {
    if (i != Index(core_) && models_[i]->OnWriteOf(core_, address, size, value))
      Signal(static_cast<Core>(i));
  }
}

// A line's interrupt becomes pending as it goes high.
std::optional<uint32_t> UnicornMachine::AccessSio(const MemoryAccess& access) {
  if (access.address == CF_SIO_CPUID && !access.write) return Index(core_);
  std::array<uint32_t, kMaxCores> before{};
  for (int i = 0; i < cores(); ++i) before[i] = sio_->Lines(static_cast<Core>(i));
  std::optional<uint32_t> value = 0;
  if (!access.write) {
    value = sio_->Read(core_, access.address);
  } else if (!sio_->Write(core_, access.address, access.value)) {
    return std::nullopt;
  }
  for (int i = 0; i < cores(); ++i) {
    const auto core = static_cast<Core>(i);
    for (uint32_t rest = sio_->Lines(core) & ~before[i]; rest != 0; rest &= rest - 1) {
      models_[i]->Pend(kFirstIrq + std::countr_zero(rest));
      Signal(core);
    }
  }
  return value;
}

// And again if it is still high when its handler returns. That return is an event, too.
void UnicornMachine::BeforeReturn() {
  contexts_[Index(core_)].has_event = true;
  const uint32_t lines = sio_->Lines(core_);
  if (lines == 0) return;
  const auto exception = static_cast<int>(engine_->Get(UC_ARM_REG_IPSR));
  if (exception >= kFirstIrq && (lines >> (exception - kFirstIrq) & 1) != 0)
    model_->Pend(exception);
}

void UnicornMachine::CloseReservations(const Instruction& instruction, uint32_t pc) {
  for (CoreSet rest = reserving_; rest != 0; rest &= rest - 1) {
    Context& other = contexts_[std::countr_zero(rest)];
    other.flow.monitor.BeforeOther(instruction, pc, *engine_);
    // ARMv8 says so, and the others allow it.
    other.has_event |= !other.flow.monitor.open();
  }
  FindReservations();
}

// The architecture allows that at any time. It spares the others a look at each instruction while
// this core only waits.
void UnicornMachine::DropReservation() {
  contexts_[Index(core_)].has_event |=
      flow_.monitor.open() && engine_->target().architecture == Architecture::kV8M;
  flow_.monitor.Clear();
}

InstructionClass UnicornMachine::ClassifyAmongCores(const Instruction& instruction,
                                                    InstructionClass alone) const {
  if (HintOf(instruction) != Hint::kNone) return InstructionClass::kHint;
  return BranchesBack(instruction) ? InstructionClass::kLoop : alone;
}

void UnicornMachine::OnLoop(uint32_t pc) {
  const auto spin = contexts_[Index(core_)].spins.OnBranch(pc, flow_.now, [this] {
    static constexpr auto kCompared = [] {
      std::array<int, kPc + 1> ids{};
      for (int i = 0; i < kPc; ++i) ids[i] = UnicornCoreRegister(i);
      ids[kPc] = UC_ARM_REG_APSR_NZCV;
      return ids;
    }();
    std::array<uint32_t, kCompared.size() + kStackCompared / 4> words{};
    engine_->GetMany(kCompared, words.data(), sizeof(uint32_t));
    if (const uint8_t* stack = engine_->Ram(words[kSp], kStackCompared))
      std::memcpy(&words[kCompared.size()], stack, kStackCompared);
    return Hash({reinterpret_cast<const char*>(words.data()), sizeof words});
  });
  if (spin) observer_->OnSpin(spin->length, spin->again);
  if (swap_) DropReservation();
}

// Inside an IT block a wait is left to Unicorn, which is to end it at once.
void UnicornMachine::OnHint(const Instruction& instruction, uint32_t pc, bool in_it_block) {
  const Hint hint = HintOf(instruction);
  if (hint == Hint::kSendEvent) {
    for (Context& context : contexts_)
      (context.awaits_event ? context.signalled : context.has_event) = true;
    return;
  }
  if (in_it_block) return;
  Context& own = contexts_[Index(core_)];
  // On ARMv8-M the end of a reservation is an event, so such a loop is left to spin.
  const bool goes_on =
      hint == Hint::kWaitForEvent
          ? std::exchange(own.has_event, false) || model_->AnyPending() ||
                (flow_.monitor.open() && engine_->target().architecture == Architecture::kV8M)
          : model_->WouldWake();
  if (!goes_on) {
    own.awaits_event = hint == Hint::kWaitForEvent;
    if (!Sleep()) Halt({.reason = StopReason::kAsleep});
    flow_.monitor.Clear();
  }
  if (!stop_) engine_->Set(UC_ARM_REG_PC, (pc + instruction.size) | instruction.thumb);
}

}  // namespace ctxfuzz
