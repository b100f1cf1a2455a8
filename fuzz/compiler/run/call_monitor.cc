#include "fuzz/compiler/run/call_monitor.h"

#include <bit>

#include "guest/runtime/layout.h"

namespace ctxfuzz::programs {
namespace {

// The slots of PreservedValues hold r4-r11, then d8-d15.
constexpr int kCoreSlots = 8;
constexpr int RegisterOfSlot(int slot) { return slot < kCoreSlots ? 4 + slot : kD0 + slot; }

uint32_t SlotsOf(RegisterMask registers) {
  uint32_t slots = 0;
  for (int slot = 0; slot < 2 * kCoreSlots; ++slot) {
    slots |= (registers >> RegisterOfSlot(slot) & 1) << slot;
  }
  return slots;
}

}  // namespace

CallMonitor::CallMonitor(const Target& target, const Image& image, const CallRules& rules)
    : image_(image),
      has_fpu_(target.has_fpu()),
      aligned_(rules.aligned),
      stack_(SlotsOf(rules.reserved)) {
  for (const Symbol& symbol : image.symbols()) {
    // Thumb-1's helpers for switch statements are called, but come back somewhere else.
    // The profiler's hook pops a word that its caller pushed.
    if (!symbol.is_function || symbol.address >= CF_CODE_SIZE ||
        symbol.name.starts_with("__gnu_thumb1_case") || symbol.name == "__gnu_mcount_nc") {
      continue;
    }
    entries_.resize(std::max<size_t>(entries_.size(), symbol.address / 2 + 1));
    entries_[symbol.address / 2] = symbol.name == "longjmp" ? Entry::kLongjmp : Entry::kInternal;
  }
  for (const uint32_t address : image.ExternalCFunctions()) {
    const Symbol* symbol = image.FunctionAt(address);
    // Clang describes the code that it outlines as external.
    const bool own = symbol->is_function && !symbol->name.starts_with("__") &&
                     !symbol->name.starts_with("OUTLINED_");
    if (own && entries_[address / 2] == Entry::kInternal) entries_[address / 2] = Entry::kExternal;
  }
}

PreservedValues CallMonitor::Read(const Machine& machine) const {
  PreservedValues values{};
  for (int slot = 0; slot < kCoreSlots; ++slot) {
    values[slot] = machine.Get(RegisterOfSlot(slot));
    if (has_fpu_) values[kCoreSlots + slot] = machine.GetDouble(kCoreSlots + slot);
  }
  return values;
}

std::optional<Violation> CallMonitor::Step(Machine& machine, uint32_t pc, uint32_t sp) {
  const uint32_t from = std::exchange(previous_, pc);
  if (pc / 2 < entries_.size() && entries_[pc / 2] != Entry::kNone)
    return Enter(machine, pc, sp, from);
  const CallFrame* frame = stack_.innermost();
  if (frame != nullptr && pc == frame->return_address) return Leave(machine, pc, sp, from);
  return std::nullopt;
}

std::optional<Violation> CallMonitor::Enter(Machine& machine, uint32_t pc, uint32_t sp,
                                            uint32_t from) {
  if (entries_[pc / 2] == Entry::kLongjmp) {
    stack_.Clear();
    return std::nullopt;
  }
  const uint32_t link = machine.Get(kLr) & ~1U;
  if (link == from + 2 || link == from + 4) stack_.Call({pc, link, sp});
  // A tail call, or a linker's veneer, comes here with the frame of the call that led to it.
  CallFrame* frame = stack_.innermost();
  if (entries_[pc / 2] != Entry::kExternal || frame == nullptr || frame->return_address != link) {
    return std::nullopt;
  }
  if (!frame->values && frame->sp == sp) *frame = {pc, link, sp, Read(machine)};
  if (!aligned_ || sp % 8 == 0) return std::nullopt;
  return Violation{Violation::Kind::kMisaligned, from, pc, link, RegisterRange(kSp, 1), sp, sp};
}

std::optional<Violation> CallMonitor::Leave(Machine& machine, uint32_t pc, uint32_t sp,
                                            uint32_t from) {
  const CallFrame& frame = *stack_.innermost();
  // A recursive function may just branch to the instruction after its own call.
  if (sp != frame.sp && image_.FunctionAt(from) == image_.FunctionAt(pc)) return std::nullopt;
  const PreservedValues values = frame.values ? Read(machine) : PreservedValues{};
  const std::optional<CallBreach> breach = stack_.Return(sp, values);
  if (!breach) return std::nullopt;
  Violation violation = {Violation::Kind::kNotPreserved,
                         from,
                         breach->frame.function,
                         pc,
                         breach->sp_differs ? RegisterRange(kSp, 1) : 0,
                         breach->frame.sp,
                         sp};
  for (int slot = 2 * kCoreSlots - 1; slot >= 0; --slot) {
    if ((breach->slots >> slot & 1) == 0) continue;
    violation.registers |= RegisterRange(RegisterOfSlot(slot), 1);
    if (std::countr_zero(violation.registers) != RegisterOfSlot(slot)) continue;
    violation.before = (*breach->frame.values)[slot];
    violation.after = values[slot];
  }
  return violation;
}

}  // namespace ctxfuzz::programs
