// Runs a sequence instruction by instruction, and says what the code under test did in that run.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/run/access_trace.h"
#include "oracle/causes/ranking.h"

namespace ctxfuzz {

// Something that may hold in a run. It means the same to each tracer of one image.
struct Predicate {
  RankedPredicate::Kind kind;
  uint64_t subject;  // A line's hash, or the address of a branch.
  uint32_t outcome;  // Where the branch goes, or how the store changes the value.

  auto operator<=>(const Predicate&) const = default;
};

class Tracer final : private RunObserver {
 public:
  // The places of the instructions at which a predicate first and last holds.
  struct Extent {
    size_t first;
    size_t last;
  };
  using Predicates = std::map<Predicate, Extent>;

  struct Landing {
    std::optional<Place> place;
    size_t before;  // The place of the instruction that it holds up,
    uint32_t pc;    // and its address.
    bool masked;    // Other interrupts were.
  };

  // `build` must outlive it.
  static Result<std::unique_ptr<Tracer>> Open(const KernelBuild& build);

  // All below is of the last run, or of booting if that fails.
  std::optional<Failure> Run(const Sequence& sequence);

  const std::vector<TracedInstruction>& instructions() const { return trace_.instructions(); }
  // Those to neither a stack nor the harness's data.
  std::vector<TracedAccess> KernelAccesses(size_t place) const;
  bool IsCall(size_t place) const;
  const std::vector<Landing>& landings() const { return landings_; }
  // Those whose handlers had yet to say which they are when the run ended.
  const std::vector<Landing>& unclaimed() const { return unclaimed_; }
  // The last call to begin, from a task or a handler, and its first instruction.
  Opcode last_call() const { return last_call_; }
  size_t last_call_begins() const { return last_call_begins_; }
  Predicates FindPredicates();
  // Each jump that the latter found from the kernel to the start of another function.
  const std::vector<std::pair<uint32_t, uint32_t>>& calls() const { return calls_; }

  const Runner& runner() const { return *runner_; }
  const Image& image() const { return image_; }

 private:
  struct Store {
    size_t place;
    TracedAccess access;
    uint32_t before;
    uint32_t after = 0;
  };
  struct Site {
    uint64_t line;  // 0 in the harness.
    const Symbol* function;
  };

  explicit Tracer(const Image& image) : image_(image) {}

  void OnOpen(Machine& machine, const StackLayout& stacks) override;
  void OnEvent(const TimelineEvent& event) override;
  void OnInstruction(uint32_t pc) override;
  void OnAccess(const MemoryAccess& access) override;
  void OnException(int exception, Origin origin) override;
  void OnReturn(bool to_thread) override;

  void ForgetLastRun();
  void FinishStores();
  uint32_t Load(const TracedAccess& access) const;
  const Site& SiteAt(uint32_t pc);
  RunObserver& trace() { return trace_; }

  const Image& image_;
  AccessTrace trace_;
  std::vector<TimelineEvent> timeline_;
  std::unique_ptr<Runner> runner_;
  Machine* machine_ = nullptr;
  StackLayout stacks_{};
  std::unordered_map<uint32_t, Site> sites_;

  bool stale_ = false;
  std::vector<uint32_t> links_;  // lr before each instruction.
  std::vector<std::pair<uint32_t, uint32_t>> calls_;
  std::vector<Store> stores_;
  size_t stores_finished_ = 0;
  std::vector<Landing> landings_;
  std::vector<Landing> unclaimed_;
  Opcode last_call_ = Opcode::kWork;
  size_t last_call_begins_ = 0;
};

}  // namespace ctxfuzz
