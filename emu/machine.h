// One or more ARM cores with an image loaded. It reports what happens to an Observer and judges
// nothing. One core runs at a time, until the observer swaps it for another, and each has its own
// time.
//
// Time is a count of instructions, so a run is the same on every host. An instruction whose
// condition fails counts too. An alarm goes off after exactly as many as it was set for, even
// inside an IT block, and an exception raised from it is taken right there unless it is masked.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/core.h"
#include "arch/memory_map.h"
#include "arch/permissions.h"
#include "arch/registers.h"
#include "arch/stop.h"
#include "arch/target.h"
#include "base/result.h"
#include "emu/debug/image.h"

namespace ctxfuzz {

inline constexpr uint64_t kNever = UINT64_MAX;

struct MemoryAccess {
  uint32_t address;
  uint32_t size;
  bool write;
  uint32_t value = 0;  // Of a write.
};

// What a read of `size` bytes at `address` gets of the word there.
constexpr uint32_t PartOfWord(uint32_t word, uint32_t address, unsigned size) {
  return word >> 8 * (address % 4) & (size >= 4 ? UINT32_MAX : (1U << 8 * size) - 1);
}

// The word there after a write of them.
constexpr uint32_t MergedIntoWord(uint32_t word, uint32_t address, unsigned size, uint32_t value) {
  const uint32_t mask = PartOfWord(UINT32_MAX, 0, size) << 8 * (address % 4);
  return (word & ~mask) | (value << 8 * (address % 4) & mask);
}

// Each callback may use the machine, but for `Run` and `Restore`.
class Observer {
 public:
  virtual ~Observer() = default;

  // The instruction at a watched address is about to run. Exceptions raised here come after it.
  virtual void OnReach(uint32_t /*pc*/, uint16_t /*tag*/) {}

  // While stepping: any instruction is about to run. Not those that an IT block skips.
  virtual void OnInstruction(uint32_t /*pc*/) {}

  virtual void OnAlarm() {}

  // When asked for: an MSR or CPS has run, and no exception has been taken since.
  virtual void OnMaskWrite() {}

  // An exception is about to be entered. The registers are still those of the code it interrupts.
  virtual void OnException(int /*exception*/, Origin /*origin*/) {}

  // An exception has returned, and the registers are those of the code that resumes.
  virtual void OnReturn(bool /*to_thread*/) {}

  // WFI with nothing pending. If this raises nothing, time skips to the next alarm or SysTick.
  // With several cores it is also WFE with no event, and the core goes on when its turn comes.
  virtual void OnSleep() {}

  // With several cores: a lap of a loop has taken as long as the one before, and has left the
  // registers and the top of the stack as they were. `again` if that one was reported too.
  virtual void OnSpin(uint32_t /*length*/, bool /*again*/) {}

  // An access to memory given to `WatchMemory`.
  virtual void OnAccess(const MemoryAccess& /*access*/) {}

  // An access to an address where there is nothing. Return what a read gets, or any value to drop a
  // write. Without one, the machine stops with a fault.
  virtual std::optional<uint32_t> OnUnmapped(const MemoryAccess& /*access*/) {
    return std::nullopt;
  }

  // The MPU has denied an access, and the guest's handler is about to be entered.
  virtual void OnFault(const Stop& /*fault*/) {}
};

// How often each jump was taken, by a hash of its ends.
struct EdgeCounts {
  static constexpr uint32_t kSize = 1 << 13;

  std::array<uint8_t, kSize> counts{};
  // Those that are not 0, so that reading them needs no scan. Past its size it wraps round.
  uint32_t taken_count = 0;
  std::array<uint16_t, 1 << 10> taken{};
};

// What a hostile exception entry writes below the interrupted stack.
inline constexpr uint32_t kScribbleBytes = 128;
inline constexpr uint8_t kScribbleByte = 0xb5;

struct GicAddresses {
  uint32_t distributor = 0;
  uint32_t cpu_interface = 0;
};

struct MachineOptions {
  // Look only at the start of each basic block, which is faster. Only such addresses can then be
  // watched, alarms and faults are placed no more exactly, and there is no lazy FP stacking.
  bool by_block = false;
  // Let SysTick count instructions. Otherwise it fires only when it is raised.
  bool count_systick = false;
  // Have exception entry destroy what it may: the stack below the frame, and on a Cortex-M r0-r3
  // and r12.
  bool hostile_entry = true;
  // Stacks elsewhere are left alone, since they may have no room to spare.
  AddressRange scribbled = {CF_RAM_BASE, CF_RAM_SIZE};
  int priority_bits = 8;
  // An address with just this tag is reported only if sp is no multiple of 8, which saves time.
  uint16_t misaligned_sp_tag = 0;
  int mpu_regions = 8;  // Of a Cortex-M3 or later. Not by blocks.
  // With banked modes. Without it, the interrupt controller is CF_IRQ_TAKE.
  std::optional<GicAddresses> gic{};
  // With banked modes: code that counts as a handler's although it runs in the tasks' mode.
  AddressRange scheduler{};
  int cores = 1;  // More than one only by instructions, and with banked modes only with a GIC.
};

// What a debugger shows beyond a RegisterFile, each one whole. Those that a core lacks are 0.
struct SystemRegisters {
  uint32_t psr = 0;
  uint32_t spsr = 0;
  uint32_t msp = 0;
  uint32_t psp = 0;
  uint32_t control = 0;
  uint32_t fpscr = 0;
};

// The registers, the exceptions and the time. Only the machine that saved it knows its content.
struct MachineState;

class Machine : public RegisterSource {
 public:
  // The one that is running. All else here is about that core.
  Core core() const { return core_; }

  virtual int cores() const = 0;
  // Ahead of the next instruction, goes on with `core`, and sets its alarm. From `OnReach`, the
  // watched instruction is reported again when its core is back, be that at once.
  virtual void SwapTo(Core core, uint64_t alarm) = 0;
  // Whether an interrupt, or an event that it waits for, has come since it last ran.
  virtual bool Signalled(Core core) const = 0;
  virtual uint64_t TimeOf(Core core) const = 0;
  // While `action` is called, the machine stands for that core.
  virtual void Visit(Core core, const std::function<void()>& action) = 0;
  // Where a core other than the first begins, with its number in r0.
  virtual void SetEntry(Core core, uint32_t entry) = 0;

  // Runs until something stops it. After kRequested or kBudget outside an IT block, it can go on.
  virtual Stop Run(Observer& observer, uint64_t budget) = 0;

  // Ends `Run`. From `OnReach`, the instruction has not run, and going on reports it again.
  virtual void RequestStop() = 0;

  // Replaces the budget of the present run with this many instructions from now.
  virtual void SetBudget(uint64_t instructions) = 0;

  // Calls `OnAlarm` after this many more instructions. kNever cancels it.
  virtual void SetAlarm(uint64_t instructions) = 0;

  // Makes an exception pending. With banked modes there are only those from kFirstIrq on.
  virtual void Raise(int exception) = 0;

  // From `OnReach`, outside an IT block: raises it ahead of the watched instruction, which is
  // reported again when the core comes back to it.
  virtual void RaiseAtOnce(int exception) = 0;

  // `tag` is passed to `OnReach`. A tag of 0 removes the watch.
  virtual void Watch(uint32_t pc, uint16_t tag) = 0;
  virtual void SetStepping(bool on) = 0;
  // Not by blocks.
  virtual void ReportMaskWrites(bool on) = 0;

  // From now on, the core goes to `to`, which has the Thumb bit, in place of running the function
  // at `from`. Not by blocks.
  virtual void Redirect(uint32_t from, uint32_t to) = 0;
  // From now on, a Cortex-M enters `handler` for this exception, whatever its vector table says.
  virtual void Route(int exception, uint32_t handler) = 0;
  // While this is on, SysTick counts, so fast that a period takes at most some 2,000 instructions.
  virtual void HurrySysTick(bool on) = 0;
  // With banked modes: tasks run in the present mode, or in User mode. At reset it is System mode.
  virtual void AdoptModeForTasks() = 0;

  // Call before the first run. It slows down all accesses, not only these.
  virtual void WatchMemory(uint32_t address, uint32_t size) = 0;
  virtual void WatchRam() = 0;

  virtual void CountEdges(EdgeCounts& edges) = 0;

  // Each instruction that has run since the machine was opened.
  virtual std::vector<uint32_t> Executed() const = 0;

  virtual uint64_t now() const = 0;
  // Of all cores together.
  virtual uint64_t instructions() const = 0;

  // The instruction that is running or about to.
  virtual uint32_t pc() const = 0;

  // r0 to r15.
  virtual uint32_t Get(int number) const = 0;
  // r0 to r14.
  virtual void Set(int number, uint32_t value) = 0;
  virtual uint64_t GetDouble(int number) const = 0;
  virtual void SetDouble(int number, uint64_t value) = 0;

  virtual SystemRegisters ReadSystemRegisters() = 0;
  // A word of the core's own devices, with the side effects of a load. Empty if there is none.
  virtual std::optional<uint32_t> ReadDevice(uint32_t address) = 0;
  virtual void WriteDevice(uint32_t address, uint32_t value) = 0;

  // These three are about a Cortex-M's thread mode.
  virtual bool Privileged() const = 0;
  virtual void SetPrivileged(bool on) = 0;
  virtual uint32_t StackLimit() const = 0;  // PSPLIM.
  // What the MPU allows unprivileged code. Null while it is off. It lasts until the core runs on.
  virtual const Permissions* UnprivilegedPermissions() = 0;
  // The instruction that last wrote one of the MPU's registers, or 0.
  virtual uint32_t LastMpuWrite() const = 0;

  virtual bool InHandler() const = 0;
  virtual bool InterruptsMasked() = 0;
  virtual bool AnyPending() const = 0;
  // Whether PendSV is.
  virtual bool SwitchPending() const = 0;
  // Whether the guest has set SysTick up to raise its exception.
  virtual bool SysTickEnabled() const = 0;
  // Whether `exception` would be taken at once, if it were raised now.
  virtual bool CanTake(int exception) = 0;

  // Null unless all of it is in RAM.
  virtual uint8_t* Ram(uint32_t address, uint32_t size) const = 0;

  // The caller looks after RAM.
  virtual std::shared_ptr<const MachineState> Save() = 0;
  virtual void Restore(const MachineState& state) = 0;

 protected:
  Core core_{};
};

}  // namespace ctxfuzz
