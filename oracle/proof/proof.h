// Proves a port by induction over switches. docs/internals/proofs.md has the argument.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "oracle/proof/port.h"

namespace ctxfuzz::proof {

// r0 to r15 are 0 to 15, and s16 to s31 are 16 to 31.
using RegisterValues = std::map<int, uint32_t>;

// A state in which the proof fails. No run need reach it, so it is no finding yet.
struct Counterexample {
  struct Task {
    int id = 0;
    bool padded = false;
    bool has_floats = false;
  };
  std::array<Task, 3> tasks;  // The old, the new and another.
  // Registers of the first two with which it fails, as many as can be as in `wanted`.
  std::function<std::array<RegisterValues, 2>(const std::array<RegisterValues, 2>& wanted)> solve;
};

struct Proof {
  std::string obstacle;  // What stopped it, and where. Empty if the port is proved.
  std::vector<Counterexample> counterexamples;
  Words statement;
  Words assumptions;
  std::string queries;  // In SMT-LIB 2.
  uint64_t query_count = 0;
  uint64_t paths = 0;

  bool proved() const { return obstacle.empty(); }
};

Proof Prove(const Port& port, const std::function<bool()>& out_of_time);

}  // namespace ctxfuzz::proof
