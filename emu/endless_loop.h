// What a core that gets nowhere is doing.
#pragma once

#include <cstdint>
#include <vector>

#include "emu/debug/image.h"
#include "emu/machine.h"

namespace ctxfuzz {

struct EndlessLoop {
  uint32_t pc = 0;      // Its first instruction that polls, or else its lowest.
  bool sleeps = false;  // In WFI.
  // It touches no memory but constants and its own frame, as `for (;;) {}` does.
  bool empty = false;
  // What it reads and never writes, if that is little enough for the loop to be a wait for it.
  std::vector<uint32_t> polled;
};

// Steps a stopped machine through some more laps. It is of no further use until it is restored.
EndlessLoop FollowLoop(const Target& target, const Image& image, Machine& machine);

}  // namespace ctxfuzz
