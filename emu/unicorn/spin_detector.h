// Tells that a core spins, from its branches backwards. It needs no hook on memory, and knows no
// kernel's locks. Plain data, so a copy of it is a snapshot.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ctxfuzz {

class SpinDetector {
 public:
  struct Spin {
    uint32_t length;  // Of a lap, in instructions.
    bool again;       // The lap before was reported too.
  };

  // At such a branch. `state` gives a hash of the core's, and is called only for laps that take as
  // long as the one before.
  template <typename HashOfState>
  std::optional<Spin> OnBranch(uint32_t pc, uint64_t now, HashOfState state) {
    // A loop may have several. One stands for it, so that each report is of a whole lap.
    if (pc != spinning_at_ && now < lap_end_) return std::nullopt;
    Branch& branch = Find(pc);
    const auto length = static_cast<uint32_t>(now - branch.time);
    branch.laps = length == branch.length ? branch.laps + 1 : 0;
    branch.time = now;
    branch.length = length;
    const bool again = pc == spinning_at_ && now == lap_end_;
    // A loop that counts is looked at less often.
    if (branch.laps == 0 || (!again && branch.laps > 4 && branch.laps % 16 > 1))
      return std::nullopt;
    const uint64_t before = branch.state;
    branch.state = state();
    if (branch.laps == 1 || branch.state != before) return std::nullopt;
    spinning_at_ = pc;
    lap_end_ = now + length;
    return Spin{length, again};
  }

 private:
  struct Branch {
    uint32_t pc = 0;
    uint32_t length = 0;
    uint32_t laps = 0;  // Of that length, in a row.
    uint64_t time = 0;
    uint64_t state = 0;
  };

  // In place of the one that was passed longest ago, if it is new.
  Branch& Find(uint32_t pc) {
    Branch* oldest = branches_.data();
    for (Branch& branch : branches_) {
      if (branch.pc == pc) return branch;
      if (branch.time < oldest->time) oldest = &branch;
    }
    return *oldest = {pc};
  }

  std::array<Branch, 8> branches_{};
  uint32_t spinning_at_ = 0;
  uint64_t lap_end_ = 0;
};

}  // namespace ctxfuzz
