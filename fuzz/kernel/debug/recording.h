// A failing run that can be looked at before any of its instructions. One pass notes each pc, and
// another takes a snapshot at each step. To see a position, the run goes there from the snapshot
// before it. A run depends on its sequence alone, so each interrupt lands where it did.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "emu/gdb/stub.h"
#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

class Recording final : public gdb::RecordedRun, private RunObserver {
 public:
  // `scripts` is for a build with the sequence as straight-line C, and otherwise empty.
  static Result<std::unique_ptr<Recording>> Make(const KernelBuild& build, const FailingRun& run,
                                                 std::vector<Script> scripts);

  const Target& target() const override { return *build_.target; }
  std::string image_path() const override { return build_.artifact.path; }
  const std::vector<uint32_t>& pcs() const override { return pcs_; }
  int cores() const override { return machine_->cores(); }
  int CoreAt(size_t position) const override { return Index(cores_[position]); }
  Words Registers(size_t position, int core) override { return ViewAt(position).registers[core]; }
  std::string Memory(size_t position, uint32_t address, uint32_t size) override;
  std::set<size_t> Triggers(const gdb::Watchpoint& watchpoint) override;
  std::string DescribeFailure() const override;
  std::string DescribeSteps(size_t position) const override;

 private:
  // The machine at one position.
  struct View {
    std::optional<size_t> position;
    std::vector<Words> registers;  // Of each core.
    std::vector<std::string> ram;  // As the memory map has it.
    std::map<uint32_t, uint32_t> system_words;
  };

  // What one pass over the run looks for. Each may be empty.
  struct Pass {
    std::function<void(size_t position)> on_instruction;
    std::function<void()> on_exception;
    std::function<void(const MemoryAccess&)> on_access;
    std::function<void(const TimelineEvent&)> on_event;
  };

  Recording(KernelBuild build, FailingRun run, std::vector<Script> scripts)
      : build_(std::move(build)), run_(std::move(run)), scripts_(std::move(scripts)) {}

  void OnOpen(Machine& machine, const StackLayout& stacks) override;
  void OnInstruction(uint32_t pc) override;
  void OnException(int exception, Origin origin) override;
  void OnAccess(const MemoryAccess& access) override;
  void OnEvent(const TimelineEvent& event) override;

  Status Boot();
  Status Record();
  void TakeSnapshots();
  // From the last snapshot that is no later than `start`.
  std::optional<Failure> Play(size_t start, Pass pass);
  const View& ViewAt(size_t position);
  void Capture(size_t position);

  KernelBuild build_;
  FailingRun run_;
  std::vector<Script> scripts_;
  std::vector<TimelineEvent> timeline_;
  std::unique_ptr<Runner> runner_;
  Machine* machine_ = nullptr;
  bool fails_in_boot_ = false;  // Then it is booting that is played.

  std::vector<uint32_t> pcs_;
  std::vector<Core> cores_;
  size_t instructions_ = 0;  // The last position comes after them, unless the run failed at one.
  std::vector<std::pair<size_t, std::string>> steps_;  // By position.
  std::map<size_t, std::shared_ptr<const Snapshot>> snapshots_;

  Pass pass_;
  size_t next_position_ = 0;
  View view_;
};

}  // namespace ctxfuzz
