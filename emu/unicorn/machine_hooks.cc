// The machine runs under one permanent hook, since a second one slows Unicorn down 4 to 5 times.
// The hook looks the address up in a table and, for a plain instruction before the next deadline,
// only counts it. All else happens in `Attend`.
//
// Unicorn cannot leave an IT block half way, and calls no hook for an instruction whose condition
// fails. So a block is counted as a whole when it is entered. If a deadline falls inside it, the
// core gets an IT state shortened to the instructions before the deadline, and the rest is kept
// in `cut_` until the next hook, which is now outside any block. While the MPU could deny
// something, each instruction of a block is cut off in that way, so that it can fault.
#include "arch/it_block.h"
#include "emu/unicorn/unicorn_machine.h"

namespace ctxfuzz {
namespace {

// QEMU's numbers for what the core raises, as Unicorn's interrupt hook gets them.
enum CoreTrap : uint8_t {
  kTrapSvc = 2,
  kTrapPrefetchAbort = 3,
  kTrapDataAbort = 4,
  kTrapBreakpoint = 7,
  kTrapExceptionReturn = 8,
  kTrapStackLimit = 19,
};

constexpr uint32_t kSysmControl = 20;
// A time of attention that is always past, and says that the MPU is the only reason.
constexpr uint64_t kForMpuAlone = 1;

}  // namespace

// An IT block may run off the end of the code.
Instruction UnicornMachine::InstructionAt(uint32_t pc, bool thumb) const {
  const uint8_t* code = engine_->Memory(pc);
  return code != nullptr ? Fetch(code, thumb) : Instruction{0, 2, thumb};
}

void UnicornMachine::AddHooks() {
  const uc_cb_hookintr_t trap = [](uc_engine*, uint32_t number, void* data) {
    static_cast<UnicornMachine*>(data)->Trap(number);
  };
  engine_->AddHook(UC_HOOK_INTR, trap, this);
  engine_->AddHook(by_block_ ? UC_HOOK_BLOCK : UC_HOOK_CODE, by_block_ ? Hook<true> : Hook<false>,
                   this);
}

template <bool kByBlock>
void UnicornMachine::Hook(uc_engine*, uint64_t address, uint32_t size, void* data) {
  auto& self = *static_cast<UnicornMachine*>(data);
  Flow& flow = self.flow_;
  const auto pc = static_cast<uint32_t>(address);
  if (EdgeCounts* edges = self.edges_; (kByBlock || pc != flow.next_pc) && edges != nullptr) {
    const uint16_t edge = (flow.pc * 37 + pc) / 2 % EdgeCounts::kSize;
    edges->taken[edges->taken_count % edges->taken.size()] = edge;
    edges->taken_count += edges->counts[edge]++ == 0;
  }
  flow.pc = pc;
  flow.next_pc = pc + size;
  const Site site = self.SiteAt(pc);
  if (site.kind != InstructionClass::kPlain || site.tag != 0 || flow.now >= self.attention_)
      [[unlikely]] {
    return self.LookCloser<kByBlock>(pc, size, site);
  }
  flow.now += kByBlock ? site.block_length : 1;
}

// Out of line, so that the hook needs no stack frame.
template <bool kByBlock>
[[gnu::noinline]] void UnicornMachine::LookCloser(uint32_t pc, uint32_t size, Site site) {
  if (site.kind == InstructionClass::kPlain && flow_.now < attention_ &&
      site.tag == misaligned_sp_tag_ && engine_->Get(UC_ARM_REG_SP) % 8 == 0) {
    flow_.now += kByBlock ? site.block_length : 1;
    return;
  }
  if (attention_ == kForMpuAlone && flow_.restricted && site.kind == InstructionClass::kPlain &&
      site.tag == 0 && flow_.now < NextDeadline() && !model_->Denied(InstructionAt(pc, true), pc)) {
    ++flow_.now;
    return;
  }
  // Unicorn forgets a stop that is asked for inside an IT block or next to a write of pc.
  if (stop_) return engine_->RequestStop();
  kByBlock ? AttendBlock(pc, size) : Attend(pc);
  Relax();
}

void UnicornMachine::Relax() {
  const bool busy = stop_ || stepping_ || flow_.it_size != 0 || flow_.cut != 0 ||
                    flow_.may_preempt || flow_.may_have_returned || flow_.wrote_mask ||
                    flow_.monitor.stored() || flow_.restriction_in_doubt || swap_ ||
                    reserving_ != 0;
  attention_ = busy ? 0 : flow_.restricted ? kForMpuAlone : NextDeadline();
}

void UnicornMachine::Attend(uint32_t pc) {
  if (flow_.monitor.stored()) flow_.monitor.After(*engine_);
  const bool in_it_block = pc - flow_.it_begin < flow_.it_size;
  if (!in_it_block) {
    flow_.it_size = 0;
    if (Interrupt(pc)) return;
    ++flow_.now;
  }
  Site& site = SiteAt(pc);
  if (site.kind == InstructionClass::kUndecoded) {
    site.thumb = engine_->InThumbState();
    const Instruction instruction = InstructionAt(pc, site.thumb);
    site.kind = watches_fpu_ && NeedsFpu(instruction) ? InstructionClass::kFloat
                                                      : Classify(instruction, engine_->target());
    if (!contexts_.empty()) site.kind = ClassifyAmongCores(instruction, site.kind);
  }
  if (site.kind == InstructionClass::kRedirected)
    return engine_->Set(UC_ARM_REG_PC, redirections_[pc]);
  Announce(pc, site);
  if (stop_) {
    if (!in_it_block) --flow_.now;
    return;
  }
  if (swap_ && !in_it_block) {
    --flow_.now;
    DropReservation();
    return Swap(pc);
  }
  if (std::exchange(raised_at_once_, false) && !in_it_block) {
    --flow_.now;
    if (Interrupt(pc)) return;
    ++flow_.now;
  }
  if (!in_it_block && Restricted() && Deny(pc, true, 0)) return;
  if (reserving_ != 0) CloseReservations(InstructionAt(pc, site.thumb), pc);
  if (site.kind != InstructionClass::kPlain) Prepare(pc, site, in_it_block);
}

// For an instruction that is not plain, and is about to run.
void UnicornMachine::Prepare(uint32_t pc, const Site& site, bool in_it_block) {
  using enum InstructionClass;
  if (site.kind == kMissing) return Halt({.reason = StopReason::kUndefined});
  if (site.kind == kLoop) return OnLoop(pc);
  if (site.kind == kWait && !in_it_block) return SkipWait(pc + 2);
  const Instruction instruction = InstructionAt(pc, site.thumb);
  if (site.kind == kIfThen) {
    if (!in_it_block) EnterItBlock(pc + 2, instruction.bits & 0xff, false);
    return;
  }
  if (const uint32_t condition = instruction.bits >> 28;
      !site.thumb && condition < 14 && !ConditionHolds(condition, engine_->Get(UC_ARM_REG_CPSR)))
    return;
  if (site.kind == kHint) return OnHint(instruction, pc, in_it_block);
  if (site.kind == kLoadExclusive && !contexts_.empty())
    flow_.monitor.Reserve(instruction, *engine_);
  if (site.kind == kLoadExclusive || site.kind == kStoreExclusive || site.kind == kClearExclusive)
    return flow_.monitor.Before(site.kind, instruction, *engine_);
  if (site.kind == kSystemControl) {
    if (!in_it_block && model_->Emulate(instruction))
      engine_->Set(UC_ARM_REG_PC, (pc + instruction.size) | site.thumb);
    if (!watches_fpu_ && model_->TrapsFpu()) WatchFpu();
    return;
  }
  if (site.kind == kFloat && watches_fpu_ && !in_it_block && Deny(pc, site.thumb, 0)) return;
  if (const std::optional<Stop> fault = model_->Before(site.kind, instruction)) Halt(*fault);
  flow_.may_have_returned |= site.kind == kExceptionReturn;
  if (site.kind != kSetsMask) return;
  flow_.wrote_mask |= reports_masks_;
  flow_.may_preempt |= model_->AnyPending();
  if ((instruction.bits & 0xff) == kSysmControl) DoubtRestriction();
}

void UnicornMachine::WatchFpu() {
  watches_fpu_ = true;
  for (const uint32_t pc : Executed()) {
    Site& site = SiteAt(pc);
    if (NeedsFpu(InstructionAt(pc, site.thumb))) site.kind = InstructionClass::kFloat;
  }
}

bool UnicornMachine::Restricted() {
  if (std::exchange(flow_.restriction_in_doubt, false)) flow_.restricted = model_->Restricted();
  return flow_.restricted;
}

// Returns whether the instruction at `pc` may not run, and the core has gone to the handler.
bool UnicornMachine::Deny(uint32_t pc, bool thumb, uint8_t it_state) {
  if (it_state != 0 && !ConditionHolds(it_state >> 4, engine_->Get(UC_ARM_REG_APSR_NZCV)))
    return false;
  const std::optional<Stop> fault = model_->Denied(InstructionAt(pc, thumb), pc);
  if (!fault) return false;
  flow_.pc = pc;
  engine_->SetItState(it_state);
  Jump(model_->EnterFault(*fault, pc));
  return true;
}

// Unicorn's own WFI ends its run, and starting it again costs as much as an exception.
void UnicornMachine::SkipWait(uint32_t next) {
  if (!Sleep()) Halt({.reason = StopReason::kAsleep});
  if (!stop_) flow_.pc = next;
  if (stop_ || !Interrupt(next) || stop_) engine_->Set(UC_ARM_REG_PC, next | 1);
}

void UnicornMachine::AttendBlock(uint32_t pc, uint32_t size) {
  if (flow_.now >= NextDeadline() || flow_.may_preempt) {
    model_->ForgetMasks();
    if (Interrupt(pc)) return;
    flow_.may_preempt = model_->AnyPending();
  }
  Site& site = SiteAt(pc);
  if (site.kind == InstructionClass::kUndecoded) {
    site.thumb = engine_->InThumbState();
    site.block_length = 0;
    uint32_t at = pc;
    do {
      const Instruction instruction = InstructionAt(at, site.thumb);
      if (Classify(instruction, engine_->target()) == InstructionClass::kMissing) {
        flow_.pc = at;
        return Halt({.reason = StopReason::kUndefined});
      }
      ++site.block_length;
      at += instruction.size;
    } while (at < pc + size);
    site.kind = InstructionClass::kPlain;
  }
  Announce(pc, site);
  if (!stop_) flow_.now += site.block_length;
}

void UnicornMachine::Announce(uint32_t pc, const Site& site) {
  if (stepping_) observer_->OnInstruction(pc);
  if (site.tag != 0 && !stop_) observer_->OnReach(pc, site.tag);
}

// Does what is due between two instructions. Returns true if the one at `pc` is not to run now.
bool UnicornMachine::Interrupt(uint32_t pc) {
  const bool returned = std::exchange(flow_.may_have_returned, false);
  const std::optional<uint8_t> return_state = returned ? model_->TakeReturn() : std::nullopt;
  const uint8_t it_state = return_state.value_or(std::exchange(flow_.cut, 0));
  if (it_state != 0) engine_->SetItState(it_state);
  if (return_state) {
    observer_->OnReturn(!model_->InHandler());
    flow_.may_preempt = true;
  }
  if (std::exchange(flow_.wrote_mask, false)) observer_->OnMaskWrite();
  if (flow_.now >= flow_.alarm && !swap_) {
    flow_.alarm = kNever;
    observer_->OnAlarm();
  }
  if (counts_systick_ && flow_.now >= model_->TimerDue()) {
    model_->RunTimer(flow_.now);
    flow_.may_preempt = true;
  }
  if (flow_.now >= budget_end_) Halt({.reason = StopReason::kBudget});
  if (stop_) return true;
  if (swap_) {
    if (it_state != 0) engine_->SetItState(0);
    flow_.cut = it_state;
    Swap(pc);
    return true;
  }
  if (std::exchange(flow_.may_preempt, false)) {
    if (const int exception = model_->Preempting(); exception != 0) {
      Jump(model_->Enter(exception, pc));
      return true;
    }
  }
  if (it_state != 0) EnterItBlock(pc, it_state, true);
  return it_state != 0;
}

// `redirect` is false while the core is at the IT instruction, and can just run it.
void UnicornMachine::EnterItBlock(uint32_t first, uint8_t state, bool redirect) {
  const uint64_t deadline = flow_.may_preempt ? 0 : NextDeadline();
  const uint64_t room = deadline > flow_.now ? deadline - flow_.now : 0;
  const bool may_fault = Restricted() || (watches_fpu_ && model_->TrapsFpu());
  const int count = static_cast<int>(std::min<uint64_t>(room, may_fault ? 1 : ItLength(state)));
  if (count != 0 && may_fault && Deny(first, true, state)) return;
  flow_.it_begin = first;
  flow_.it_size = 0;
  for (int i = 0; i < count; ++i) {
    flow_.it_size += InstructionAt(first + flow_.it_size, true).size;
  }
  flow_.now += count;
  flow_.cut = ItAdvance(state, count);
  if (flow_.cut == 0 && !redirect) return;
  engine_->SetItState(ItShorten(state, count));
  engine_->Set(UC_ARM_REG_PC, first | 1);
}

void UnicornMachine::Jump(const Transfer& transfer) {
  if (transfer.fault) return Halt(*transfer.fault);
  if (stop_) return;
  // A Cortex-M clears the monitor on exception entry and return. The other cores do not.
  if (engine_->target().thumb_only()) flow_.monitor.Clear();
  DoubtRestriction();
  if (ItLength(transfer.it_state) != 0 && !by_block_) {
    EnterItBlock(transfer.pc & ~1U, transfer.it_state, true);
  } else {
    engine_->Set(UC_ARM_REG_PC, transfer.pc);
  }
}

// What is left of an IT block has been counted, but will only run after the handler.
void UnicornMachine::UncountItBlock() {
  if (std::exchange(flow_.it_size, 0) == 0) return;
  const uint8_t it_state = engine_->ItState();
  flow_.now -= ItLength(it_state);
  if (flow_.cut != 0) engine_->SetItState(ItJoin(it_state, std::exchange(flow_.cut, 0)));
}

// Returns whether the core goes on.
bool UnicornMachine::HandleUndefined(uint32_t pc) {
  if (by_block_ || engine_->target().thumb_only()) return false;
  UncountItBlock();
  const auto transfer = model_->Undefined(InstructionAt(pc, engine_->InThumbState()), pc);
  if (transfer) Jump(*transfer);
  return transfer.has_value();
}

void UnicornMachine::Trap(uint32_t number) {
  if (stop_) return engine_->RequestStop();
  const uint32_t pc = engine_->Get(UC_ARM_REG_PC);
  if (by_block_) model_->ForgetMasks();
  if (number == kTrapSvc) UncountItBlock();
  flow_.it_size = 0;
  switch (number) {
    case kTrapSvc:
      flow_.pc = pc;
      Jump(model_->Enter(kSvCall, pc));
      break;
    case kTrapExceptionReturn: {
      if (sio_) BeforeReturn();
      const Transfer transfer = model_->Return(pc | (engine_->InThumbState() ? 1 : 0));
      if (transfer.returned) {
        flow_.pc = transfer.pc & ~1U;
        observer_->OnReturn(!model_->InHandler());
      }
      Jump(transfer);
      break;
    }
    case kTrapPrefetchAbort:
      Halt({.reason = StopReason::kBadFetch, .address = pc});
      break;
    case kTrapDataAbort:
      Halt({.reason = StopReason::kUnaligned});
      break;
    case kTrapBreakpoint:
      Halt({.reason = StopReason::kBreakpoint});
      break;
    case kTrapStackLimit:
      Halt({.reason = StopReason::kStackLimit});
      break;
    default:
      Halt({.reason = StopReason::kUndefined});
  }
  Relax();
}

}  // namespace ctxfuzz
