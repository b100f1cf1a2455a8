// The Machine's one implementation. It is spread over three files:
//   machine.cc        starting, running and stopping, registers and the bus
//   machine_hooks.cc  what happens between two instructions
//   machine_cores.cc  what only a machine of several cores does
#pragma once

#include <algorithm>
#include <map>

#include "arch/decode.h"
#include "emu/arm/exceptions.h"
#include "emu/arm/exclusive_monitor.h"
#include "emu/arm/sio.h"
#include "emu/machine.h"
#include "emu/unicorn/engine/engine.h"
#include "emu/unicorn/spin_detector.h"

namespace ctxfuzz {

class UnicornMachine final : public Machine, private Bus {
 public:
  explicit UnicornMachine(const MachineOptions& options)
      : misaligned_sp_tag_(options.misaligned_sp_tag),
        by_block_(options.by_block),
        scheduler_(options.scheduler) {}
  Status Start(const Target& target, const Image& image, const MachineOptions& options);

  int cores() const override { return static_cast<int>(models_.size()); }
  void SwapTo(Core core, uint64_t alarm) override;
  bool Signalled(Core core) const override { return contexts_[Index(core)].signalled; }
  uint64_t TimeOf(Core core) const override;
  void Visit(Core core, const std::function<void()>& action) override;
  void SetEntry(Core core, uint32_t entry) override;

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

  void Watch(uint32_t pc, uint16_t tag) override {
    if (engine_->map().IsCode(pc)) SiteAt(pc).tag = tag;
  }
  void SetStepping(bool on) override {
    stepping_ = on;
    attention_ = 0;
  }
  void ReportMaskWrites(bool on) override { reports_masks_ = on; }
  void Redirect(uint32_t from, uint32_t to) override {
    if (!engine_->map().IsCode(from)) return;
    SiteAt(from).kind = InstructionClass::kRedirected;
    redirections_[from] = to;
  }
  void Route(int exception, uint32_t handler) override {
    for (const auto& model : models_) model->Route(exception, handler);
  }
  void HurrySysTick(bool on) override {
    model_->HurrySysTick(counts_systick_ = on, now());
    attention_ = 0;
  }
  void AdoptModeForTasks() override {
    for (const auto& model : models_) model->AdoptModeForTasks();
  }
  void WatchMemory(uint32_t address, uint32_t size) override;
  void WatchRam() override {
    for (const AddressRange& ram : engine_->map().ram) WatchMemory(ram.begin, ram.size);
  }
  void CountEdges(EdgeCounts& edges) override { edges_ = &edges; }

  std::vector<uint32_t> Executed() const override;

  uint64_t now() const override { return flow_.now; }
  uint64_t instructions() const override;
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
  SystemRegisters ReadSystemRegisters() override;
  std::optional<uint32_t> ReadDevice(uint32_t address) override {
    return model_->Read(address, sizeof(uint32_t), now());
  }
  void WriteDevice(uint32_t address, uint32_t value) override {
    model_->Write(address, sizeof value, value, now());
    LookAgain();
  }

  bool Privileged() const override { return model_->Privileged(); }
  void SetPrivileged(bool on) override {
    model_->SetPrivileged(on);
    DoubtRestriction();
  }
  uint32_t StackLimit() const override { return model_->StackLimit(); }
  const Permissions* UnprivilegedPermissions() override {
    return model_->UnprivilegedPermissions();
  }

  uint32_t LastMpuWrite() const override { return flow_.last_mpu_write; }

  bool InHandler() const override { return model_->InHandler() || scheduler_.Holds(flow_.pc); }
  bool InterruptsMasked() override { return model_->Masked(); }
  bool CanTake(int exception) override { return model_->CanTake(exception); }
  bool AnyPending() const override { return model_->AnyPending(); }
  bool SwitchPending() const override { return model_->SwitchPending(); }
  bool SysTickEnabled() const override { return model_->SysTickEnabled(); }
  uint8_t* Ram(uint32_t address, uint32_t size) const override {
    return engine_->Ram(address, size);
  }

  std::shared_ptr<const MachineState> Save() override;
  void Restore(const MachineState& state) override;

 private:
  friend struct MachineState;

  // What is known about a halfword of code.
  struct Site {
    uint16_t tag;
    InstructionClass kind : 4;
    uint8_t thumb : 1;
    uint16_t block_length : 11;  // In instructions. Unicorn ends a block at 512.
  };

  // Where the core is, beyond what Unicorn knows.
  struct Flow {
    uint64_t now = 0;
    uint32_t pc = 0;
    uint32_t next_pc = 0;  // If there is no jump.
    uint64_t alarm = kNever;
    uint32_t it_begin = 0;  // The instructions of the IT block in progress, already counted.
    uint32_t it_size = 0;
    uint32_t last_mpu_write = 0;
    uint8_t cut = 0;
    bool may_preempt = false;
    bool may_have_returned = false;
    bool wrote_mask = false;
    bool mpu_on = false;
    bool restricted = false;  // The MPU could deny something, so each instruction is checked.
    bool restriction_in_doubt = false;
    ExclusiveMonitor monitor{};
  };

  // One of several cores. The first two are stale while it runs.
  struct Context {
    Engine::Registers registers;
    Flow flow{};
    SpinDetector spins{};
    bool signalled = false;
    bool has_event = false;
    bool awaits_event = false;
  };

  // Sites are kept for each 16 MB of the address space that has code.
  static constexpr int kAreaBits = 24;
  Site& SiteAt(uint32_t pc) const { return areas_[pc >> kAreaBits][pc % (1 << kAreaBits) / 2]; }
  Instruction InstructionAt(uint32_t pc, bool thumb) const;

  void AddHooks();
  template <bool kByBlock>
  static void Hook(uc_engine*, uint64_t address, uint32_t size, void* data);
  template <bool kByBlock>
  void LookCloser(uint32_t pc, uint32_t size, Site site);
  uint32_t BusRead(uint32_t address, unsigned size) override;
  void BusWrite(uint32_t address, unsigned size, uint32_t value) override;

  void Attend(uint32_t pc);
  void AttendBlock(uint32_t pc, uint32_t size);
  bool Interrupt(uint32_t pc);
  void Announce(uint32_t pc, const Site& site);
  void Prepare(uint32_t pc, const Site& site, bool in_it_block);
  bool Restricted();
  void DoubtRestriction() {
    flow_.restriction_in_doubt = flow_.mpu_on || flow_.restricted;
    if (flow_.restriction_in_doubt) attention_ = 0;
  }
  void WatchFpu();
  bool Deny(uint32_t pc, bool thumb, uint8_t it_state);
  void UncountItBlock();
  bool HandleUndefined(uint32_t pc);
  void Trap(uint32_t number);
  void Jump(const Transfer& transfer);
  void EnterItBlock(uint32_t first, uint8_t state, bool redirect);
  bool Sleep();
  void SkipWait(uint32_t next);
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

  void AddCores(const MachineOptions& options);
  void Load(Core core);
  void Swap(uint32_t pc);
  void Signal(Core core);
  void ShareWrite(uint32_t address, unsigned size, uint32_t value);
  std::optional<uint32_t> AccessSio(const MemoryAccess& access);
  void BeforeReturn();
  void FindReservations();
  void DropReservation();
  void CloseReservations(const Instruction& instruction, uint32_t pc);
  InstructionClass ClassifyAmongCores(const Instruction& instruction, InstructionClass alone) const;
  void OnLoop(uint32_t pc);
  void OnHint(const Instruction& instruction, uint32_t pc, bool in_it_block);

  // What the hook reads comes first.
  Flow flow_;
  uint64_t attention_ = 0;  // From this time on, every hook goes to `Attend`.
  EdgeCounts* edges_ = nullptr;
  std::array<Site*, 1 << (32 - kAreaBits)> areas_{};
  std::deque<LazyBytes> site_memory_;

  uint16_t misaligned_sp_tag_;
  bool by_block_;
  AddressRange scheduler_;
  bool counts_systick_ = false;
  bool watches_fpu_ = false;  // With banked modes, from the first time that CPACR turns it off.
  bool stepping_ = false;
  bool reports_masks_ = false;
  bool raised_at_once_ = false;
  std::vector<AddressRange> code_;  // The pages that the image has instructions in.
  std::map<uint32_t, uint32_t> redirections_;
  uint64_t budget_end_ = kNever;
  std::optional<Stop> stop_;
  Observer* observer_ = nullptr;
  std::unique_ptr<Engine> engine_;
  std::vector<std::unique_ptr<ExceptionModel>> models_;  // One for each core.
  ExceptionModel* model_ = nullptr;

  std::vector<Context> contexts_;  // Empty with one core.
  std::optional<Sio> sio_;
  CoreSet reserving_ = 0;  // The other cores whose exclusive monitors are open.
  std::optional<Core> swap_;
  uint64_t swap_alarm_ = kNever;
};

}  // namespace ctxfuzz
