// Finds the instructions around which a swap of cores can make a difference.
//
// Two accesses conflict if two cores touch the same word and one of them writes it. If every access
// to a word has been under one and the same lock, a swap there only makes the other core wait, and
// the accesses to the lock stand for them all.
#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "fuzz/kernel/run/lock_tracker.h"

namespace ctxfuzz {

class CoreConflicts {
 public:
  CoreConflicts(const Target& target, const Image& image) : locks_(target, image) {}

  // Returns the race points that are new.
  std::vector<uint32_t> Learn(const AccessTrace& trace);

 private:
  struct Word {
    uint64_t locks = UINT64_MAX;  // That were held at each access.
    CoreSet cores = 0;
    bool written = false;
    std::set<uint32_t> instructions;  // That are no race points yet.
  };

  LockTracker locks_;
  std::unordered_map<uint32_t, Word> words_;
  std::unordered_set<uint32_t> points_;
};

}  // namespace ctxfuzz
