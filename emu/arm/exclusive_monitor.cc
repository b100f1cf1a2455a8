#include "emu/arm/exclusive_monitor.h"

#include <cstring>
#include <utility>

#include "arch/data_access.h"

namespace ctxfuzz {

void ExclusiveMonitor::Before(InstructionClass kind, const Instruction& instruction,
                              const Engine& engine) {
  failed_ = !std::exchange(exclusive_, kind == InstructionClass::kLoadExclusive);
  if (kind != InstructionClass::kStoreExclusive) return;
  const auto get = [&](int number) { return engine.Get(UnicornCoreRegister(number)); };
  const ExclusiveStore store = ExclusiveStoreOf(instruction);
  address_ = get(store.base) + store.offset;
  const uint8_t* memory = engine.Ram(address_, store.size);
  if (memory == nullptr) return;
  size_ = store.size;
  status_register_ = store.status;
  if (failed_) {
    std::memcpy(&memory_, memory, size_);
  } else {
    memory_ = get(store.value) | (size_ == 8 ? uint64_t{get(store.high_value)} << 32 : 0);
  }
}

// Its base and offset are encoded as those of STREX are.
void ExclusiveMonitor::Reserve(const Instruction& instruction, const Engine& engine) {
  const ExclusiveStore load = ExclusiveStoreOf(instruction);
  reserved_ = (engine.Get(UnicornCoreRegister(load.base)) + load.offset) & ~7U;
}

// A store whose address is not worked out closes it too, as the architecture allows.
void ExclusiveMonitor::BeforeOther(const Instruction& instruction, uint32_t pc,
                                   const Engine& engine) {
  const DataAccess access =
      instruction.thumb ? DataAccessOf(instruction, pc) : ArmStoreOf(instruction);
  const bool simd = instruction.thumb && (instruction.bits & 0xff300000) == 0xf9000000;
  if (!simd && (!access.store || (instruction.thumb && access.size == 0))) return;
  uint32_t address = engine.Get(UnicornCoreRegister(access.base)) + access.offset;
  if (access.index != DataAccess::kNoIndex)
    address += engine.Get(UnicornCoreRegister(access.index)) << access.shift;
  if (simd || access.size == 0 || AddressRange{address, access.size}.Overlaps({reserved_, 8}))
    Clear();
}

void ExclusiveMonitor::After(Engine& engine) {
  std::memcpy(engine.Ram(address_, size_), &memory_, size_);
  engine.Set(UnicornCoreRegister(status_register_), failed_ ? 1 : 0);
  size_ = 0;
}

}  // namespace ctxfuzz
