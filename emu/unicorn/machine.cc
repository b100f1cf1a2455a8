#include <algorithm>

#include "emu/arm/mpu.h"
#include "emu/unicorn/open.h"
#include "emu/unicorn/unicorn_machine.h"

namespace ctxfuzz {
namespace {

template <int kFirst, int kCount>
constexpr std::array<int, kCount> kUnicornRegisters = [] {
  std::array<int, kCount> ids{};
  for (int i = 0; i < kCount; ++i) ids[i] = kFirst == 0 ? UnicornCoreRegister(i) : kFirst + i;
  return ids;
}();

}  // namespace

struct MachineState {
  Engine::Registers registers;
  std::vector<std::any> models;
  UnicornMachine::Flow flow;
  Core core;
  std::vector<UnicornMachine::Context> contexts;
  std::optional<Sio> sio;
};

std::shared_ptr<const MachineState> UnicornMachine::Save() {
  MachineState state = {engine_->SaveRegisters(), {}, flow_, core_, contexts_, sio_};
  for (const auto& model : models_) state.models.push_back(model->Save());
  return std::make_shared<MachineState>(std::move(state));
}

void UnicornMachine::Restore(const MachineState& state) {
  engine_->RestoreRegisters(state.registers);
  for (size_t i = 0; i < models_.size(); ++i) models_[i]->Restore(state.models[i]);
  flow_ = state.flow;
  if (!contexts_.empty()) {
    model_ = models_[Index(core_ = state.core)].get();
    contexts_ = state.contexts;
    sio_ = state.sio;
    swap_.reset();
    FindReservations();
  }
  raised_at_once_ = false;
  attention_ = 0;
}

Status UnicornMachine::Start(const Target& target, const Image& image,
                             const MachineOptions& options) {
  ASSIGN_OR_RETURN(engine_, Engine::Open(target, image, *this));
  counts_systick_ = options.count_systick;
  const MemoryMap& map = image.map();
  for (const Segment& segment : image.segments()) code_.push_back({segment.address, segment.size});
  code_ = Without(PagesOf(code_, 0), Without(map.ram, map.code_in_ram));
  for (const std::vector<AddressRange>* ranges : {&map.read_only, &map.ram}) {
    for (const AddressRange& range : *ranges) {
      for (uint64_t area = range.begin >> kAreaBits; area << kAreaBits < range.end(); ++area) {
        if (areas_[area] != nullptr || (ranges == &map.ram && map.code_in_ram.empty())) continue;
        areas_[area] = reinterpret_cast<Site*>(
            site_memory_.emplace_back(sizeof(Site) << (kAreaBits - 1)).data());
      }
    }
  }
  for (int i = 0; i < options.cores; ++i) {
    models_.push_back(target.thumb_only()
                          ? MakeCortexM(*engine_, options, observer_)
                          : MakeBanked(*engine_, options, observer_, static_cast<Core>(i)));
  }
  model_ = models_[0].get();
  AddHooks();
  engine_->Set(UC_ARM_REG_SP, map.stack_top);
  engine_->Set(UC_ARM_REG_PC, image.entry());
  if (options.cores > 1) AddCores(options);
  return Ok();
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
    } else if (!engine_->map().IsCode(pc)) {
      Halt({.reason = StopReason::kBadFetch, .address = pc});
    } else if (engine_->target().thumb_only() && !engine_->InThumbState()) {
      Halt({.reason = StopReason::kBadException,
            .address = pc,
            .detail = "jump to an address without the Thumb bit"});
    } else if (error != UC_ERR_INSN_INVALID || (pc != flow_.next_pc && !HandleUndefined(pc))) {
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
  if (stop_ || swap_ || model_->WouldWake()) return true;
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
  std::optional<uint32_t> value = sio_ ? AccessSio({address, size, false}) : std::nullopt;
  if (!value) value = observer_->OnUnmapped({address, size, false});
  if (!value) Halt({.reason = StopReason::kBadRead, .address = address});
  return value.value_or(0);
}

void UnicornMachine::BusWrite(uint32_t address, unsigned size, uint32_t value) {
  if (model_->Write(address, size, value, flow_.now)) {
    LookAgain();
    if (!contexts_.empty()) ShareWrite(address, size, value);
    if (Mpu::kRegisters.Holds(address)) flow_.last_mpu_write = flow_.pc;
    flow_.mpu_on = model_->HasMpuOn() && !by_block_;
    DoubtRestriction();
    if (const std::string_view why = model_->FatalWrite(); !why.empty())
      Halt({.reason = StopReason::kBadException, .detail = why});
    return;
  }
  if (sio_ && AccessSio({address, size, true, value})) return;
  const bool read_only = engine_->map().IsReadOnly(address);
  if (read_only || !observer_->OnUnmapped({address, size, true, value}))
    Halt({.reason = StopReason::kBadWrite, .address = address, .read_only = read_only});
}

void UnicornMachine::WatchMemory(uint32_t address, uint32_t size) {
  const uc_cb_hookmem_t access = [](uc_engine*, uc_mem_type type, uint64_t at, int width,
                                    int64_t value, void* data) {
    static_cast<UnicornMachine*>(data)->observer_->OnAccess(
        {static_cast<uint32_t>(at), static_cast<uint32_t>(width), type == UC_MEM_WRITE,
         static_cast<uint32_t>(value)});
  };
  engine_->AddHook(UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, access, this, address,
                   uint64_t{address} + size - 1);
}

std::vector<uint32_t> UnicornMachine::Executed() const {
  std::vector<uint32_t> executed;
  for (const AddressRange& range : code_) {
    for (uint32_t start = range.begin; range.Holds(start); start += 2) {
      const Site& site = SiteAt(start);
      if (site.kind == InstructionClass::kUndecoded || site.kind == InstructionClass::kRedirected)
        continue;
      uint32_t pc = start;
      for (int i = 0; i < (by_block_ ? site.block_length : 1); ++i) {
        executed.push_back(pc);
        pc += InstructionAt(pc, site.thumb).size;
      }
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

SystemRegisters UnicornMachine::ReadSystemRegisters() {
  SystemRegisters system;
  if (engine_->target().has_fpu()) system.fpscr = engine_->Get(UC_ARM_REG_FPSCR);
  if (!engine_->target().thumb_only()) {
    system.psr = engine_->Get(UC_ARM_REG_CPSR);
    if (model_->InHandler()) system.spsr = engine_->Get(UC_ARM_REG_SPSR);
    return system;
  }
  system.psr = engine_->Get(UC_ARM_REG_XPSR);
  system.control = engine_->Get(UC_ARM_REG_CONTROL);
  // Unprivileged code reads the stack pointers as 0, so borrow handler mode.
  if (!InHandler()) engine_->Set(UC_ARM_REG_IPSR, kSvCall);
  system.msp = engine_->Get(UC_ARM_REG_MSP);
  system.psp = engine_->Get(UC_ARM_REG_PSP);
  if (!InHandler()) engine_->Set(UC_ARM_REG_IPSR, 0);
  return system;
}

Result<std::unique_ptr<Machine>> OpenMachine(const Target& target, const Image& image,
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
