// The one thin wrapper around Unicorn: a core, its memory and its registers. Only emu/ includes it.
#pragma once

#include <unicorn/unicorn.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "arch/target.h"
#include "base/result.h"
#include "emu/debug/image.h"
#include "guest/runtime/layout.h"

namespace ctxfuzz {

// Zeroed memory that costs nothing until it is touched.
class LazyBytes {
 public:
  explicit LazyBytes(size_t size);
  LazyBytes(const LazyBytes&) = delete;
  LazyBytes& operator=(const LazyBytes&) = delete;
  ~LazyBytes();

  uint8_t* data() const { return data_; }

 private:
  uint8_t* data_;
  size_t size_;
};

// Everything in the address space that is neither code nor RAM.
class Bus {
 public:
  virtual ~Bus() = default;
  virtual uint32_t BusRead(uint32_t address, unsigned size) = 0;
  // Also gets writes to code.
  virtual void BusWrite(uint32_t address, unsigned size, uint32_t value) = 0;
};

// Unicorn's number for r0 to r15.
constexpr int UnicornCoreRegister(int number) {
  constexpr int kLast[] = {UC_ARM_REG_SP, UC_ARM_REG_LR, UC_ARM_REG_PC};
  return number < 13 ? UC_ARM_REG_R0 + number : kLast[number - 13];
}

class Engine {
 public:
  static Result<std::unique_ptr<Engine>> Open(const Target& target, const Image& image, Bus& bus);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // `id` is a uc_arm_reg.
  uint32_t Get(int id) const {
    uint32_t value = 0;
    uc_reg_read(uc_, id, &value);
    return value;
  }
  void Set(int id, uint32_t value) { uc_reg_write(uc_, id, &value); }

  // The registers `ids`, from or to consecutive slots of `stride` bytes.
  void GetMany(std::span<const int> ids, void* slots, size_t stride) const;
  void SetMany(std::span<const int> ids, const void* slots, size_t stride);

  bool InThumbState() const;
  uint8_t ItState() const;
  void SetItState(uint8_t state);

  const MemoryMap& map() const { return map_; }

  // Null unless all of it is in RAM.
  uint8_t* Ram(uint32_t address, uint32_t size) const { return Find(ram_, address, size); }
  // Null unless `address` is memory of any kind. Four bytes can be read there.
  const uint8_t* Memory(uint32_t address) const {
    const uint8_t* code = Find(read_only_, address, 1);
    return code != nullptr ? code : Ram(address, 1);
  }

  // Hooks must be added before the first run: code already translated ignores them.
  template <typename Callback>
  void AddHook(int type, Callback* callback, void* data, uint64_t first = 1, uint64_t last = 0) {
    uc_hook hook = 0;
    CHECK(uc_hook_add(uc_, &hook, type, reinterpret_cast<void*>(callback), data, first, last) ==
          UC_ERR_OK);
  }

  // Runs from the current pc until a stop, a WFI or an error.
  uc_err Run();
  void RequestStop() { uc_emu_stop(uc_); }

  using Registers = std::shared_ptr<uc_context>;
  // Into `spare`, if nothing else shares that.
  Registers SaveRegisters(Registers spare = nullptr);
  void RestoreRegisters(const Registers& saved) { uc_context_restore(uc_, saved.get()); }

  const Target& target() const { return target_; }

 private:
  struct Gap {
    Bus* bus;
    uint32_t base;
  };

  struct Bank {
    AddressRange range;
    uint8_t* bytes;
  };

  static uint8_t* Find(const std::vector<Bank>& banks, uint32_t address, uint32_t size) {
    for (const Bank& bank : banks) {
      if (bank.range.Holds(address, size)) return bank.bytes + (address - bank.range.begin);
    }
    return nullptr;
  }

  Engine(const Target& target, const MemoryMap& map);
  // Returns whether all of the first `size` bytes are memory.
  bool Load(uint32_t address, uint32_t size, std::span<const uint8_t> bytes);
  uc_err MapMemory(Bus& bus);
  void UseTunedTlb();
  void LetGuestMaskFiq();
  void KeepArmCodeInterruptible(uint32_t entry);
  void OnTranslated(const uc_tb& block);

  const Target& target_;
  MemoryMap map_;
  std::deque<LazyBytes> memory_;
  std::vector<Bank> read_only_;
  std::vector<Bank> ram_;
  std::deque<Gap> gaps_;
  uc_engine* uc_ = nullptr;
  uint32_t thumb_branch_ = 0;  // A halfword of the code that reads as one.
};

}  // namespace ctxfuzz
