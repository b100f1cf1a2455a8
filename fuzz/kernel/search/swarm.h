// The habits of one sequence. With only a few operations and objects it goes deep in those, where
// a mix of all would stay near the start.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/random.h"
#include "fuzz/kernel/run/guest.h"

namespace ctxfuzz {

// Operations to draw from, each listed as often as it is to be drawn.
class Menu {
 public:
  void Add(Opcode code, int weight) {
    while (weight-- > 0 && size_ < codes_.size()) codes_[size_++] = code;
  }
  bool empty() const { return size_ == 0; }
  Opcode Draw(Random& random) const { return codes_[random.Below(size_)]; }

 private:
  std::array<Opcode, 255> codes_;
  uint8_t size_ = 0;
};

struct Swarm {
  Menu of_tasks;
  Menu of_handlers;  // kWork for one that leaves the kernel alone.
  FamilySet families = Bit(ApiFamily::kCore);
  int tasks = kMaxTasks;             // No more are created.
  std::optional<uint8_t> object;     // The one of each kind that most steps use.
  std::optional<Argument> priority;  // That most tasks get.
  std::optional<uint8_t> timeout;    // That most waits have.
  // In percent of the steps: an interrupt once the kernel is at rest, one at any instruction, and
  // one at a race point.
  int at_rest = 15;
  int blind = 10;
  int aimed = 20;
  int preempts = 10;             // In percent of the steps of a task that holds a mutex.
  bool storms = false;           // Those at any instruction come again and again.
  bool varies_registers = true;  // Their values, and the depth of the stack.
};

// With all that `guest` offers of those families, in the rows' own proportions.
Swarm WholeSwarm(const Guest& guest, bool preemptive, FamilySet families);

// Mostly those that a sequence has `used` so far. `fresh` if it has no steps yet.
FamilySet DrawFamilies(FamilySet offered, FamilySet used, bool fresh, Random& random);

Swarm DrawSwarm(const Guest& guest, bool preemptive, FamilySet families, Random& random);

}  // namespace ctxfuzz
