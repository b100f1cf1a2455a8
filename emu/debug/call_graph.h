// Which functions of a linked image can lead to which.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "emu/debug/thumb_code.h"

namespace ctxfuzz {

// A function leads to those that it calls, those whose addresses it takes, and those whose
// addresses are in the initial values of the variables that it uses.
class CallGraph {
 public:
  CallGraph(const Image& image, const std::vector<ThumbFunction>& functions);

  // The addresses of the functions and variables that the one at `address` leads to, and its own.
  std::set<uint32_t> Reach(uint32_t address) const;

 private:
  std::map<uint32_t, std::set<uint32_t>> edges_;
};

}  // namespace ctxfuzz
