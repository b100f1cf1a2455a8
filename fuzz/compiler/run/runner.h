// Runs a program's image on the emulator, under three oracles besides the program's own check: the
// calling convention, counts of volatile accesses, and an interrupt before every instruction.
//
// All that a correct handler may do to the code it interrupts is to overwrite the stack below sp.
// So the runner does just that, which costs far less than taking an exception.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/random.h"
#include "emu/debug/volatiles.h"
#include "emu/qemu/console.h"
#include "emu/trace.h"
#include "fuzz/compiler/run/call_monitor.h"
#include "oracle/programs/execution.h"

namespace ctxfuzz::programs {

// What a program prints after this many bytes is dropped.
constexpr size_t kMaxOutput = QemuConsole::kMaxOutput;

struct RunOptions {
  uint64_t instructions = 0;
  uint64_t stepped = kSteppedInstructions;
  uint64_t interrupts = UINT64_MAX;  // One before each of the first this many stepped ones.
  uint8_t fill = kScribbleByte;      // What they leave on the stack.
  std::optional<uint32_t> argc;      // To pass to main.
  std::optional<uint64_t> storm;     // A seed for real ticks, every few instructions of a task.
  Trace* trace = nullptr;            // Ends at the first violation, or when main is left.
};

class Runner final : private Observer {
 public:
  // `image` must outlive the runner. Without `rules`, calls are not checked.
  static Result<std::unique_ptr<Runner>> Open(const Target& target, const Image& image,
                                              std::vector<VolatileScalar> volatiles,
                                              const std::optional<CallRules>& rules);

  // From reset, with fresh data. The heap and the stack keep what the last run left there.
  Execution Run(const RunOptions& options);

 private:
  void OnInstruction(uint32_t pc) override;
  void OnReach(uint32_t pc, uint16_t tag) override;
  void OnAccess(const MemoryAccess& access) override;
  void OnException(int exception, Origin origin) override;
  void OnAlarm() override;
  void OnReturn(bool to_thread) override;
  void Interrupt(uint32_t pc, uint32_t sp);
  void ServeHostCall();
  void Refuse();
  std::optional<uint8_t> ByteAt(uint32_t address) const;
  uint32_t WordAt(uint32_t address) const;

  const Image* image_ = nullptr;
  std::unique_ptr<Machine> machine_;
  std::shared_ptr<const MachineState> start_;
  std::optional<CallMonitor> calls_;
  std::vector<VolatileScalar> volatiles_;
  std::vector<uint8_t> initial_data_;

  RunOptions options_;
  Execution execution_;
  std::vector<AccessCounts> counts_;
  std::optional<Random> storm_;  // Once the program's task has started.
  int tick_ = 0;
  uint64_t steps_ = 0;
  uint32_t previous_sp_ = 0;
};

}  // namespace ctxfuzz::programs
