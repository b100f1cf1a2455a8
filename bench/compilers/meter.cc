#include "bench/compilers/meter.h"

#include "arch/it_block.h"
#include "emu/debug/disassemble.h"

namespace ctxfuzz::bench {
namespace {

// IRQ, Supervisor and System mode each have one. A Cortex-M uses the first.
constexpr uint32_t kModeStacks = 3;

}  // namespace

// A binding's functions count, since macros and inlining put the kernel's own code there.
bool IsUnderTest(const Symbol& function) {
  const std::string name = function.name.substr(0, function.name.find('.'));
  if (HasWord({"Reset_Handler", "irqDispatch", "_sbrk", "cf_work", "cf_create_task"}, name))
    return false;
  // On a Cortex-M it is the harness's, and elsewhere the port's.
  if (name == "IRQ_Handler") return !function.thumb;
  if (name == "cf_create" || name.ends_with("_from_isr")) return true;
  for (const Operation& operation : kOperations) {
    if (name == operation.from_task) return !operation.workload;
  }
  return !name.starts_with("cf_");
}

void Meter::Attach(Machine& machine, const StackLayout* stacks) {
  machine_ = &machine;
  stacks_ = stacks;
  machine.SetStepping(true);
  machine.WatchMemory(0, UINT32_MAX);
}

const Meter::Site& Meter::SiteAt(uint32_t pc) {
  const auto [found, fresh] = sites_.try_emplace(pc);
  Site& site = found->second;
  if (!fresh) return site;
  static const Symbol kUnnamed = {.name = "(no symbol)"};
  const Symbol* function = image_.FunctionAt(pc);
  if (function != nullptr && !IsUnderTest(*function)) return site;
  const Disassembly instruction = Disassemble(target_, image_, pc);
  site = {.function = function != nullptr ? function : &kUnnamed,
          .size = instruction.size,
          .cycles = timing_ != nullptr ? timing_->CyclesOf(instruction.text) : 0,
          .jumps = JumpsOf(instruction.text),
          .stores_exclusively = instruction.text.starts_with("strex")};
  if (instruction.text.starts_with("it")) site.it_length = ItLength(image_.Bytes(pc, 1)[0]);
  // The machine does not report those that the block skips, so all are counted with the IT.
  for (uint32_t i = 0, at = pc + site.size; i < site.it_length; ++i) {
    in_it_blocks_.insert(at);
    at += Disassemble(target_, image_, at).size;
  }
  return site;
}

void Meter::Settle(uint32_t next_pc) {
  const Site* site = std::exchange(running_, nullptr);
  if (site == nullptr || timing_ == nullptr || site->jumps == Jumps::kNever) return;
  if (site->jumps == Jumps::kAlways || next_pc != running_pc_ + site->size) {
    tally_.cycles += timing_->refill;
  }
}

void Meter::OnInstruction(uint32_t pc) {
  Settle(pc);
  if (!open_) return;
  const Site& site = SiteAt(pc);
  if (site.function == nullptr) return CountMasked(pc, 0);
  running_ = &site;
  running_pc_ = pc;
  Touch(machine_->Get(kSp), true);
  const uint64_t instructions = in_it_blocks_.contains(pc) ? 0 : 1 + site.it_length;
  tally_.instructions += instructions;
  tally_.by_function[site.function] += instructions;
  if (timing_ != nullptr) tally_.cycles += site.cycles + instructions - 1;
  CountMasked(pc, instructions);
}

void Meter::CountMasked(uint32_t pc, uint64_t instructions) {
  if (!machine_->InterruptsMasked()) {
    masked_run_ = 0;
    return;
  }
  if (masked_run_ == 0) masked_from_ = pc;
  masked_run_ += instructions;
  if (masked_run_ <= tally_.masked) return;
  tally_.masked = masked_run_;
  masked_ends_ = {masked_from_, pc};
}

void Meter::OnAccess(const MemoryAccess& access) {
  // Unicorn makes a compare-and-swap of STREX.
  if (running_ == nullptr || (running_->stores_exclusively && !access.write)) return;
  const uint32_t words = (access.size + 3) / 4;
  (access.write ? tally_.stores : tally_.loads) += words;
  if (timing_ != nullptr) tally_.cycles += words;
  if (access.write) Touch(access.address, false);
}

void Meter::OnException(int exception, Origin origin) {
  Settle(machine_->pc());
  if (!open_) return;
  if (exception >= kSysTick && !target_.thumb_only()) masked_run_ = 0;
  if (origin != Origin::kTailChain) Touch(machine_->Get(kSp), true);
  if (timing_ == nullptr) return;
  tally_.cycles += origin == Origin::kTailChain ? timing_->tail_chain : timing_->entry;
}

void Meter::OnReturn(bool) {
  if (open_ && timing_ != nullptr) tally_.cycles += timing_->exit;
}

void Meter::Touch(uint32_t address, bool is_sp) {
  const TaskId task = stacks_ != nullptr ? stacks_->Nearest(address) : kNoTask;
  const uint32_t mode = (CF_RAM_BASE + CF_RAM_SIZE - address) / CF_MODE_STACK_SIZE;
  if (task == kNoTask && mode >= kModeStacks) return;
  Extent& extent = extents_[task != kNoTask ? Index(task) : -1 - static_cast<int>(mode)];
  extent.low = std::min(extent.low, address);
  if (is_sp) extent.high = std::max(extent.high, address);
  uint32_t& peak = task != kNoTask ? tally_.task_stack : tally_.handler_stack;
  if (extent.high != 0) peak = std::max(peak, extent.high - extent.low);
}

void Meter::Open() { open_ = true; }

void Meter::Close() {
  open_ = false;
  running_ = nullptr;
  masked_run_ = 0;
  extents_.clear();
}

void Meter::Reset() {
  Close();
  tally_ = {};
}

}  // namespace ctxfuzz::bench
