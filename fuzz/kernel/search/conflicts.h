// Finds the instructions after which an interrupt can make a difference to a kernel's state.
//
// Two accesses conflict if they touch the same word and one of them writes it. Between two such
// accesses of one call all places for an interrupt are alike, so one stands for them: right after
// the first, or after the critical section that it is in. A handler can wake a task that then does
// anything, so every word that changes after booting counts.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "fuzz/kernel/run/access_trace.h"
#include "fuzz/kernel/run/guest.h"

namespace ctxfuzz {

class Conflicts {
 public:
  Conflicts(const Guest& guest, const Image& image);

  // Returns the race points that are new.
  std::vector<uint32_t> Learn(const AccessTrace& trace, std::span<const TimelineEvent> timeline);

  // The actions of handlers that themselves conflict with what comes just before that point.
  OpcodeSet HandlersAt(uint32_t pc) const;

 private:
  struct Word {
    bool written = false;
    OpcodeSet handlers_reading;
    OpcodeSet handlers_writing;
  };
  struct Point {
    std::unordered_map<uint32_t, bool> words;  // And whether it writes each.
    OpcodeSet handlers;
    bool is_inside_call = false;
    bool conflicts = false;
  };

  bool IsHarness(uint32_t address) const;

  uint32_t mailboxes_;
  uint32_t counter_ = 0;
  std::unordered_map<uint32_t, Word> words_;
  std::unordered_map<uint32_t, Point> points_;
};

}  // namespace ctxfuzz
