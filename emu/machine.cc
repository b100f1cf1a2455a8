// The machine runs under one permanent hook, since a second one slows Unicorn down 4 to 5 times.
// The hook looks the address up in a table and, for a plain instruction before the next deadline,
// only counts it. All else happens in `Attend`.
//
// Unicorn cannot leave an IT block half way, and calls no hook for an instruction whose condition
// fails. So a block is counted as a whole when it is entered. If a deadline falls inside it, the
// core gets an IT state shortened to the instructions before the deadline, and the rest is kept
// in `cut_` until the next hook, which is now outside any block.
#include "emu/machine.h"

#include <algorithm>

#include "emu/decode.h"
#include "emu/engine.h"
#include "emu/exceptions.h"
#include "emu/it_block.h"

namespace ctxfuzz {
namespace {

using enum InstructionClass;

// QEMU's numbers for what the core raises, as Unicorn's interrupt hook gets them.
enum CoreTrap : uint8_t {
  kTrapSvc = 2,
  kTrapPrefetchAbort = 3,
  kTrapDataAbort = 4,
  kTrapBreakpoint = 7,
  kTrapExceptionReturn = 8,
  kTrapStackLimit = 19,
};

// A Cortex-M closes the exclusive monitor on exception entry and return. Unicorn has no register
// for it, so the core takes a detour through CLREX, in the last page of code.
constexpr uint32_t kClrexStub = CF_CODE_SIZE - 16;
constexpr uint8_t kClrexCode[] = {0xbf, 0xf3, 0x2f, 0x8f, 0xfe, 0xe7};  // clrex; b .

// What is known about a halfword of code.
struct Site {
  InstructionClass kind;
  uint8_t tag;
  uint16_t block_length : 15;  // In instructions.
  uint16_t thumb : 1;
};

template <int kFirst, int kCount>
constexpr std::array<int, kCount> kUnicornRegisters = [] {
  std::array<int, kCount> ids{};
  for (int i = 0; i < kCount; ++i) ids[i] = kFirst == 0 ? UnicornCoreRegister(i) : kFirst + i;
  return ids;
}();

class UnicornMachine final : public Machine, private Bus {
 public:
  explicit UnicornMachine(const MachineOptions& options)
      : misaligned_sp_tag_(options.misaligned_sp_tag), by_block_(options.by_block) {}
  Status Start(const Target& target, const Image& image, const MachineOptions& options);

  Stop Run(Observer& observer, uint64_t budget) override;
  void RequestStop() override { Halt({}); }
  void SetBudget(uint64_t instructions) override { Schedule(budget_end_, instructions); }
  void SetAlarm(uint64_t instructions) override { Schedule(flow_.alarm, instructions); }
  void Raise(int exception) override {
    model_->Pend(exception);
    LookAgain();
  }

  void RaiseAtOnce(int exception) override {
    Raise(exception);
    raised_at_once_ = true;
  }

  void Watch(uint32_t pc, uint8_t tag) override { sites_[(pc % CF_CODE_SIZE) / 2].tag = tag; }
  void SetStepping(bool on) override {
    stepping_ = on;
    attention_ = 0;
  }
  void ReportMaskWrites(bool on) override { reports_masks_ = on; }
  void WatchMemory(uint32_t address, uint32_t size) override;
  void CountEdges(std::span<uint8_t> counters) override {
    edges_ = counters.data();
    edge_mask_ = counters.size() - 1;
  }

  std::vector<uint32_t> Executed() const override;

  uint64_t now() const override { return flow_.now; }
  uint32_t pc() const override { return flow_.pc; }
  uint32_t Get(int number) const override {
    return number == kPc ? flow_.pc : engine_->Get(UnicornCoreRegister(number));
  }
  void Set(int number, uint32_t value) override {
    engine_->Set(UnicornCoreRegister(number), value);
  }
  uint64_t GetDouble(int number) const override {
    uint64_t value = 0;
    engine_->GetMany(std::array{UC_ARM_REG_D0 + number}, &value, 0);
    return value;
  }
  void SetDouble(int number, uint64_t value) override {
    engine_->SetMany(std::array{UC_ARM_REG_D0 + number}, &value, 0);
  }
  void ReadRegisters(RegisterFile& file) override;

  bool InHandler() const override { return model_->InHandler(); }
  bool InterruptsMasked() override { return model_->Masked(); }
  bool CanTake(int exception) override { return model_->CanTake(exception); }
  bool AnyPending() const override { return model_->AnyPending(); }
  bool SwitchPending() const override { return model_->SwitchPending(); }
  uint8_t* Ram(uint32_t address, uint32_t size) const override {
    return engine_->Ram(address, size);
  }

  void Save() override {
    engine_->SaveRegisters();
    model_->Save();
    saved_flow_ = flow_;
  }
  void Restore() override {
    engine_->RestoreRegisters();
    model_->Restore();
    flow_ = saved_flow_;
  }

 private:
  // Where the core is, beyond what Unicorn knows.
  struct Flow {
    uint64_t now = 0;
    uint32_t pc = 0;
    uint32_t next_pc = 0;  // If there is no jump.
    uint64_t alarm = kNever;
    uint32_t it_begin = 0;  // The instructions of the IT block in progress, already counted.
    uint32_t it_size = 0;
    uint8_t cut = 0;
    bool may_preempt = false;
    bool may_have_returned = false;
    bool wrote_mask = false;
    bool monitor_open = false;
    std::optional<Transfer> after_clrex{};
  };

  template <bool kByBlock>
  static void Hook(uc_engine*, uint64_t address, uint32_t size, void* data);
  uint32_t BusRead(uint32_t address, unsigned size) override;
  void BusWrite(uint32_t address, unsigned size, uint32_t value) override;

  void Attend(uint32_t pc);
  void AttendBlock(uint32_t pc, uint32_t size);
  bool Interrupt(uint32_t pc);
  void Announce(uint32_t pc, const Site& site);
  void Trap(uint32_t number);
  void Jump(const Transfer& transfer);
  void EnterItBlock(uint32_t first, uint8_t state, bool redirect);
  bool Sleep();
  void Halt(Stop stop);
  void Schedule(uint64_t& deadline, uint64_t instructions);
  uint64_t NextDeadline() const {
    return std::min({flow_.alarm, budget_end_, counts_systick_ ? model_->TimerDue() : kNever});
  }
  void Relax();
  void LookAgain() {
    flow_.may_preempt = true;
    attention_ = 0;
  }

  // What the hook reads comes first.
  Flow flow_;
  uint64_t attention_ = 0;  // From this time on, every hook goes to `Attend`.
  LazyBytes site_memory_{CF_CODE_SIZE / 2 * sizeof(Site)};
  Site* sites_ = reinterpret_cast<Site*>(site_memory_.data());
  uint8_t uncounted_edges_ = 0;
  uint8_t* edges_ = &uncounted_edges_;
  uint32_t edge_mask_ = 0;

  uint8_t misaligned_sp_tag_;
  bool by_block_;
  bool counts_systick_ = false;
  bool stepping_ = false;
  bool reports_masks_ = false;
  bool raised_at_once_ = false;
  uint32_t code_end_ = 0;
  uint64_t budget_end_ = kNever;
  std::optional<Stop> stop_;
  Flow saved_flow_;
  Observer* observer_ = nullptr;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<ExceptionModel> model_;
};

Status UnicornMachine::Start(const Target& target, const Image& image,
                             const MachineOptions& options) {
  ASSIGN_OR_RETURN(engine_, Engine::Open(target, image, *this));
  counts_systick_ = options.count_systick;
  for (const Segment& segment : image.segments()) {
    if (segment.address < CF_CODE_SIZE) code_end_ = segment.address + segment.size;
  }
  if (target.thumb_only()) {
    model_ = MakeCortexM(*engine_, options, observer_);
    std::ranges::copy(kClrexCode, engine_->code() + kClrexStub);
  } else {
    model_ = MakeBanked(*engine_, options, observer_);
  }
  const uc_cb_hookintr_t trap = [](uc_engine*, uint32_t number, void* data) {
    static_cast<UnicornMachine*>(data)->Trap(number);
  };
  engine_->AddHook(UC_HOOK_INTR, trap, this);
  engine_->AddHook(by_block_ ? UC_HOOK_BLOCK : UC_HOOK_CODE, by_block_ ? Hook<true> : Hook<false>,
                   this);
  engine_->Set(UC_ARM_REG_SP, CF_RAM_BASE + CF_RAM_SIZE);
  engine_->Set(UC_ARM_REG_PC, image.entry());
  return Ok();
}

template <bool kByBlock>
void UnicornMachine::Hook(uc_engine*, uint64_t address, uint32_t size, void* data) {
  auto& self = *static_cast<UnicornMachine*>(data);
  Flow& flow = self.flow_;
  const auto pc = static_cast<uint32_t>(address);
  if (kByBlock || pc != flow.next_pc) ++self.edges_[(flow.pc * 37 + pc) / 2 & self.edge_mask_];
  flow.pc = pc;
  flow.next_pc = pc + size;
  const Site site = self.sites_[(pc % CF_CODE_SIZE) / 2];
  if (site.kind == kPlain && flow.now < self.attention_ &&
      (site.tag == 0 || (site.tag == self.misaligned_sp_tag_ &&
                         self.engine_->Get(UC_ARM_REG_SP) % 8 == 0))) [[likely]] {
    flow.now += kByBlock ? site.block_length : 1;
    return;
  }
  if (self.stop_) {
    // Unicorn forgets a stop that is asked for inside an IT block or next to a write of pc.
    self.engine_->RequestStop();
    return;
  }
  kByBlock ? self.AttendBlock(pc, size) : self.Attend(pc);
  self.Relax();
}

void UnicornMachine::Relax() {
  const bool busy = stop_ || stepping_ || flow_.it_size != 0 || flow_.cut != 0 ||
                    flow_.may_preempt || flow_.may_have_returned || flow_.wrote_mask ||
                    flow_.after_clrex;
  attention_ = busy ? 0 : NextDeadline();
}

void UnicornMachine::Attend(uint32_t pc) {
  if (flow_.after_clrex) {
    if (pc != kClrexStub) Jump(*std::exchange(flow_.after_clrex, std::nullopt));
    return;
  }
  const bool in_it_block = pc - flow_.it_begin < flow_.it_size;
  if (!in_it_block) {
    flow_.it_size = 0;
    if (Interrupt(pc)) return;
    ++flow_.now;
  }
  Site& site = sites_[(pc % CF_CODE_SIZE) / 2];
  const uint8_t* code = engine_->code() + pc % CF_CODE_SIZE;
  if (site.kind == kUndecoded) {
    site.thumb = engine_->InThumbState();
    site.kind = Classify(Fetch(code, site.thumb), engine_->target());
  }
  Announce(pc, site);
  if (stop_) {
    if (!in_it_block) --flow_.now;
    return;
  }
  if (std::exchange(raised_at_once_, false) && !in_it_block) {
    --flow_.now;
    if (Interrupt(pc)) return;
    ++flow_.now;
  }
  if (site.kind == kPlain) return;
  if (site.kind == kMissing) return Halt({.reason = StopReason::kUndefined});
  if (site.kind == kIfThen) {
    if (!in_it_block) EnterItBlock(pc + 2, code[0], false);
    return;
  }
  if (const std::optional<Stop> fault = model_->Before(site.kind, Fetch(code, site.thumb)))
    Halt(*fault);
  flow_.monitor_open |= site.kind == kLoadExclusive;
  flow_.may_have_returned |= site.kind == kExceptionReturn;
  flow_.wrote_mask |= site.kind == kSetsMask && reports_masks_;
  flow_.may_preempt |= site.kind == kSetsMask && model_->AnyPending();
}

void UnicornMachine::AttendBlock(uint32_t pc, uint32_t size) {
  if (flow_.now >= NextDeadline() || flow_.may_preempt) {
    model_->ForgetMasks();
    if (Interrupt(pc)) return;
    flow_.may_preempt = model_->AnyPending();
  }
  Site& site = sites_[(pc % CF_CODE_SIZE) / 2];
  if (site.kind == kUndecoded) {
    site.thumb = engine_->InThumbState();
    site.block_length = 0;
    uint32_t at = pc % CF_CODE_SIZE;
    do {
      const Instruction instruction = Fetch(engine_->code() + at, site.thumb);
      if (Classify(instruction, engine_->target()) == kMissing) {
        flow_.pc = at;
        return Halt({.reason = StopReason::kUndefined});
      }
      ++site.block_length;
      at += instruction.size;
    } while (at < std::min<uint32_t>(pc + size, CF_CODE_SIZE));
    site.kind = kPlain;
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
  if (flow_.now >= flow_.alarm) {
    flow_.alarm = kNever;
    observer_->OnAlarm();
  }
  if (counts_systick_ && flow_.now >= model_->TimerDue()) {
    model_->RunTimer(flow_.now);
    flow_.may_preempt = true;
  }
  if (flow_.now >= budget_end_) Halt({.reason = StopReason::kBudget});
  if (stop_) return true;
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
  const int count = static_cast<int>(std::min<uint64_t>(room, ItLength(state)));
  flow_.it_begin = first;
  flow_.it_size = 0;
  for (int i = 0; i < count; ++i) {
    flow_.it_size += Fetch(engine_->code() + (first + flow_.it_size) % CF_CODE_SIZE, true).size;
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
  if (std::exchange(flow_.monitor_open, false)) {
    flow_.after_clrex = transfer;
    engine_->SetItState(0);
    engine_->Set(UC_ARM_REG_PC, kClrexStub | 1);
  } else if (ItLength(transfer.it_state) != 0 && !by_block_) {
    EnterItBlock(transfer.pc & ~1U, transfer.it_state, true);
  } else {
    engine_->Set(UC_ARM_REG_PC, transfer.pc);
  }
}

void UnicornMachine::Trap(uint32_t number) {
  if (stop_) return engine_->RequestStop();
  const uint32_t pc = engine_->Get(UC_ARM_REG_PC);
  if (by_block_) model_->ForgetMasks();
  // What is left of an IT block has been counted, but will only run after the handler.
  const uint8_t it_state = engine_->ItState();
  if (flow_.it_size != 0 && number == kTrapSvc) {
    flow_.now -= ItLength(it_state);
    if (flow_.cut != 0) engine_->SetItState(ItJoin(it_state, std::exchange(flow_.cut, 0)));
  }
  flow_.it_size = 0;
  switch (number) {
    case kTrapSvc:
      flow_.pc = pc;
      Jump(model_->Enter(kSvCall, pc));
      break;
    case kTrapExceptionReturn: {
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

Stop UnicornMachine::Run(Observer& observer, uint64_t budget) {
  observer_ = &observer;
  stop_.reset();
  SetBudget(budget);
  while (!stop_) {
    const uc_err error = engine_->Run();
    if (stop_) break;
    const uint32_t pc = engine_->Get(UC_ARM_REG_PC);
    if (error == UC_ERR_OK) {
      if (!Sleep()) Halt({.reason = StopReason::kAsleep});
    } else if (pc >= CF_CODE_SIZE) {
      Halt({.reason = StopReason::kBadFetch, .address = pc});
    } else if (engine_->target().thumb_only() && !engine_->InThumbState()) {
      Halt({.reason = StopReason::kBadException,
            .address = pc,
            .detail = "jump to an address without the Thumb bit"});
    } else if (error != UC_ERR_INSN_INVALID || pc != flow_.next_pc) {
      // WFE and YIELD come here as invalid too, but with pc already past them.
      Halt({.reason = StopReason::kUndefined});
    }
  }
  return *stop_;
}

// WFI ends Unicorn's run. Returns false if nothing can wake the core.
bool UnicornMachine::Sleep() {
  model_->ForgetMasks();
  if (!model_->WouldWake()) observer_->OnSleep();
  if (stop_ || model_->WouldWake()) return true;
  if (std::min(flow_.alarm, model_->TimerDue()) == kNever) return false;
  flow_.now = std::max(flow_.now, NextDeadline());
  return true;
}

void UnicornMachine::Halt(Stop stop) {
  stop.pc = flow_.pc;
  if (!stop_) stop_ = stop;
  attention_ = 0;
  engine_->RequestStop();
}

void UnicornMachine::Schedule(uint64_t& deadline, uint64_t instructions) {
  deadline = instructions > kNever - flow_.now ? kNever : flow_.now + instructions;
  attention_ = std::min(attention_, deadline);
}

uint32_t UnicornMachine::BusRead(uint32_t address, unsigned size) {
  if (const std::optional<uint32_t> value = model_->Read(address, size, flow_.now)) return *value;
  if (!observer_->OnUnmapped({address, size, false})) {
    Halt({.reason = StopReason::kBadRead, .address = address});
  }
  return 0;
}

void UnicornMachine::BusWrite(uint32_t address, unsigned size, uint32_t value) {
  if (model_->Write(address, size, value, flow_.now)) {
    LookAgain();
    if (model_->ResetRequested()) {
      Halt({.reason = StopReason::kBadException, .detail = "system reset requested"});
    }
  } else if (address < CF_CODE_SIZE || !observer_->OnUnmapped({address, size, true})) {
    Halt({.reason = StopReason::kBadWrite, .address = address});
  }
}

void UnicornMachine::WatchMemory(uint32_t address, uint32_t size) {
  const uc_cb_hookmem_t access = [](uc_engine*, uc_mem_type type, uint64_t at, int width, int64_t,
                                    void* data) {
    static_cast<UnicornMachine*>(data)->observer_->OnAccess(
        {static_cast<uint32_t>(at), static_cast<uint32_t>(width), type == UC_MEM_WRITE});
  };
  engine_->AddHook(UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, access, this, address,
                   uint64_t{address} + size - 1);
}

std::vector<uint32_t> UnicornMachine::Executed() const {
  std::vector<uint32_t> executed;
  for (uint32_t start = 0; start < code_end_; start += 2) {
    const Site& site = sites_[start / 2];
    if (site.kind == kUndecoded) continue;
    uint32_t pc = start;
    for (int i = 0; i < (by_block_ ? site.block_length : 1); ++i) {
      executed.push_back(pc);
      pc += Fetch(engine_->code() + pc, site.thumb).size;
    }
  }
  return executed;
}

void UnicornMachine::ReadRegisters(RegisterFile& file) {
  engine_->GetMany(kUnicornRegisters<0, kPc>, file.values.data(), sizeof(uint64_t));
  file.values[kPc] = flow_.pc;
  file.live = RegisterRange(0, kPc + 1);
  if (!model_->ReadStatus(file)) return;
  const int count = engine_->target().double_registers;
  file.values[kFpscr] = engine_->Get(UC_ARM_REG_FPSCR);
  engine_->GetMany(std::span(kUnicornRegisters<UC_ARM_REG_D0, 32>).first(count), &file.values[kD0],
                   sizeof(uint64_t));
  file.live |= RegisterRange(kFpscr, 1 + count);
}

}  // namespace

Result<std::unique_ptr<Machine>> Machine::Open(const Target& target, const Image& image,
                                               const MachineOptions& options) {
  auto machine = std::make_unique<UnicornMachine>(options);
  RETURN_IF_ERROR(machine->Start(target, image, options));
  return std::unique_ptr<Machine>(std::move(machine));
}

std::string UnicornVersion() {
  const unsigned version = uc_version(nullptr, nullptr);
  return fmt::format("{}.{}.{}", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
}

bool UnicornIsTuned() { return UC_API_MINOR >= 1; }

}  // namespace ctxfuzz
