// Tells whether a state is new to a list, without comparing it with each of the others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/hash.h"
#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

class StateIndex {
 public:
  void Clear() { hashes_.clear(); }

  // `states[place]` follows those that have been added. Adds it unless it equals one of them.
  bool Add(std::span<const State> states, size_t place) {
    const State& state = states[place];
    const auto hash =
        static_cast<uint32_t>(Hash({reinterpret_cast<const char*>(&state), sizeof state}));
    for (size_t i = 0; i < place; ++i) {
      if (hashes_[i] == hash && states[i] == state) return false;
    }
    hashes_.push_back(hash);
    return true;
  }

 private:
  std::vector<uint32_t> hashes_;
};

}  // namespace ctxfuzz
