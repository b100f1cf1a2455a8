// The one thin wrapper around Unicorn: a core, its memory and its registers. Only emu/ includes it.
#pragma once

#include <unicorn/unicorn.h>

#include <cstdint>
#include <memory>
#include <span>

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

  uint8_t* code() const { return code_.data(); }

  // Null unless all of it is in RAM.
  uint8_t* Ram(uint32_t address, uint32_t size) const {
    const uint64_t offset = address - CF_RAM_BASE;
    return offset + size <= CF_RAM_SIZE ? ram_.data() + offset : nullptr;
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
  Registers SaveRegisters();
  void RestoreRegisters(const Registers& saved) { uc_context_restore(uc_, saved.get()); }

  const Target& target() const { return target_; }

 private:
  struct Gap {
    Bus* bus;
    uint32_t base;
  };

  explicit Engine(const Target& target) : target_(target) {}
  uc_err MapMemory(Bus& bus);
  void UseTunedTlb();
  void LetGuestMaskFiq();

  const Target& target_;
  LazyBytes code_{CF_CODE_SIZE + sizeof(uint32_t)};  // `Fetch` reads a word at the last halfword.
  LazyBytes ram_{CF_RAM_SIZE};
  Gap gaps_[2]{};
  uc_engine* uc_ = nullptr;
};

}  // namespace ctxfuzz
