#include "fuzz/kernel/search/core_conflicts.h"

#include <algorithm>
#include <bit>

namespace ctxfuzz {

std::vector<uint32_t> CoreConflicts::Learn(const AccessTrace& trace) {
  locks_.Begin(trace);
  for (size_t place = 0; const TracedInstruction& instruction : trace.instructions()) {
    for (const TracedAccess& access : trace.AccessesOf(instruction)) {
      if (!locks_.IsOfKernel(access)) continue;
      const bool is_lock = locks_.OnAccess(place, instruction.core, access);
      Word& word = words_[access.address];
      word.locks &= is_lock ? 0 : locks_.HeldBy(instruction.core);
      word.cores |= Bit(instruction.core);
      word.written |= access.write;
      if (!points_.contains(instruction.pc)) word.instructions.insert(instruction.pc);
    }
    ++place;
  }
  std::vector<uint32_t> added;
  for (auto& [address, word] : words_) {
    if (word.locks != 0 || !word.written || std::has_single_bit(word.cores)) continue;
    for (const uint32_t pc : std::exchange(word.instructions, {})) {
      if (points_.insert(pc).second) added.push_back(pc);
    }
  }
  return added;
}

}  // namespace ctxfuzz
