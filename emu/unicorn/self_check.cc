#include "emu/unicorn/self_check.h"

#include <vector>

#include "emu/machine.h"
#include "emu/unicorn/open.h"

namespace ctxfuzz {
namespace {

// If IT state leaks past a branch, the `adds` there runs under a condition that fails.
constexpr uint16_t kItProgram[] = {
    0x2000,  // movs  r0, #0
    0x4280,  // cmp   r0, r0
    0xbf06,  // itte  eq
    0x680b,  // ldreq r3, [r1]     RAM: a TLB miss, and watched
    0x6813,  // ldreq r3, [r2]     a device
    0x3040,  // addne r0, #64
    0x2801,  // cmp   r0, #1
    0xe7ff,  // b     1f
    0x3001,  // 1: adds r0, #1
    0x3002,  // adds  r0, #2
    0x3004,  // adds  r0, #4
    0xbe00,  // bkpt
};
constexpr uint32_t kCpuidAddress = 0xe000ed00;
constexpr uint64_t kAlarmAfter = 4;

class Counter : public Observer {
 public:
  explicit Counter(Machine& machine) : machine_(machine) {}
  void OnAlarm() override { alarm_pc = machine_.pc(); }
  void OnAccess(const MemoryAccess&) override { ++accesses; }

  uint32_t alarm_pc = 0;
  int accesses = 0;

 private:
  Machine& machine_;
};

}  // namespace

Status CheckUnicorn() {
  ASSIGN_OR_RETURN(const Target* target, FindTarget("cortex-m3"));
  const auto* bytes = reinterpret_cast<const uint8_t*>(kItProgram);
  const Image image = Image::FromCode({bytes, bytes + sizeof kItProgram}, 1);
  ASSIGN_OR_RETURN(const std::unique_ptr<Machine> machine, OpenMachine(*target, image));
  machine->WatchMemory(CF_RAM_BASE, 4);
  machine->Set(1, CF_RAM_BASE);
  machine->Set(2, kCpuidAddress);
  const auto start = machine->Save();
  for (const uint64_t alarm : {kNever, kAlarmAfter}) {
    machine->Restore(*start);
    machine->SetAlarm(alarm);
    Counter counter(*machine);
    const Stop stop = machine->Run(counter, 100);
    if (stop.reason != StopReason::kBreakpoint || machine->Get(0) != 7 ||
        machine->Get(3) != target->cpuid || counter.accesses != 1 ||
        counter.alarm_pc != (alarm == kNever ? 0 : 2 * alarm)) {
      return Fail(
          "this Unicorn ({}) runs IT blocks wrongly, so its results cannot be trusted. "
          "Build ctxfuzz with Unicorn 2.1.2 or 2.0.1; scripts/setup installs one",
          UnicornVersion());
    }
  }
  return Ok();
}

}  // namespace ctxfuzz
