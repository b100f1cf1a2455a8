#include "fuzz/kernel/search/conflicts.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// A loop over an array touches many, and the first few tell enough.
constexpr size_t kMostWordsOfAPoint = 48;

}  // namespace

std::vector<uint32_t> Conflicts::Learn(const AccessTrace& trace,
                                       std::span<const TimelineEvent> timeline) {
  const std::vector<TracedInstruction>& instructions = trace.instructions();
  std::vector<DataAccess> since_last_point;
  for (size_t i = 0; i + 1 < instructions.size(); ++i) {
    const TracedInstruction& instruction = instructions[i];
    const TimelineEvent* event = instruction.event >= 0 ? &timeline[instruction.event] : nullptr;
    const bool in_handler = event != nullptr && event->kind == TimelineEvent::Kind::kInterrupt;
    // The harness's own work is no part of the kernel.
    if (instruction.depth == 0 && event != nullptr && OperationOf(event->call.code).workload)
      continue;
    for (const DataAccess& access : trace.AccessesOf(instruction)) {
      if (access.on_stack || (access.address >= ignored_begin_ && access.address < ignored_end_))
        continue;
      Word& word = words_[access.address / 4];
      word.written |= access.write;
      if (in_handler)
        (access.write ? word.handlers_writing : word.handlers_reading) |=
            1U << Index(event->call.code);
      since_last_point.push_back(access);
    }
    if (since_last_point.empty() || !instructions[i + 1].interruptible) continue;
    auto& words = points_[instruction.pc].words;
    for (const DataAccess& access : since_last_point) {
      if (words.size() < kMostWordsOfAPoint) words[access.address / 4] |= access.write;
    }
    since_last_point.clear();
  }

  std::vector<uint32_t> added;
  for (auto& [pc, point] : points_) {
    for (const auto& [address, writes] : point.words) {
      const Word& word = words_[address];
      point.handlers |= word.handlers_writing | (writes ? word.handlers_reading : 0);
      if (word.written && !std::exchange(point.conflicts, true)) added.push_back(pc);
    }
  }
  std::ranges::sort(added);
  return added;
}

OpcodeSet Conflicts::HandlersAt(uint32_t pc) const {
  const auto point = points_.find(pc);
  return point == points_.end() ? 0 : point->second.handlers;
}

}  // namespace ctxfuzz
