// Tells whether a state is new to a list, without comparing it with each of the others.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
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
    const auto hash = static_cast<wchar_t>(HashOf(state));
    const std::wstring_view earlier(hashes_.data(), place);
    for (size_t i = earlier.find(hash); i != std::wstring_view::npos;
         i = earlier.find(hash, i + 1)) {
      if (states[i] == state) return false;
    }
    hashes_.push_back(hash);
    return true;
  }

 private:
  // Of the tasks, only those that are ready or waiting count, which is quicker and tells enough.
  static uint64_t HashOf(const State& state) {
    const auto* const rest = reinterpret_cast<const char*>(&state.ready);
    uint64_t hash = Hash({rest, reinterpret_cast<const char*>(&state + 1)});
    for (const TaskId id : state.queued()) {
      uint64_t first_bytes;
      std::memcpy(&first_bytes, &state[id], sizeof first_bytes);
      hash = (hash ^ first_bytes ^ Index(id)) * 0x9e3779b97f4a7c15;
    }
    return hash >> 32;
  }

  std::vector<wchar_t> hashes_;  // The C library searches these with vector instructions.
};

}  // namespace ctxfuzz
