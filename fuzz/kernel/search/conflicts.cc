#include "fuzz/kernel/search/conflicts.h"

#include <algorithm>
#include <array>

#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

// A loop over an array touches many, and the first few tell enough.
constexpr size_t kMostWordsOfAPoint = 48;

}  // namespace

Conflicts::Conflicts(const Guest& guest, const Image& image) : mailboxes_(guest.mailboxes) {
  if (const Symbol* counter = image.Find("cf_counter")) counter_ = counter->address;
}

bool Conflicts::IsHarness(uint32_t address) const {
  return address == counter_ || address - mailboxes_ < kMaxTasks * sizeof(cf_mailbox);
}

std::vector<uint32_t> Conflicts::Learn(const AccessTrace& trace,
                                       std::span<const TimelineEvent> timeline) {
  const std::vector<TracedInstruction>& instructions = trace.instructions();
  std::vector<TracedAccess> since_last_point;
  struct Last {
    Point* point = nullptr;
    int32_t event = 0;
    TaskId task{};
  };
  std::array<Last, 8> last_points;  // For each depth of exceptions.
  for (size_t i = 0; i + 1 < instructions.size(); ++i) {
    const TracedInstruction& instruction = instructions[i];
    const TimelineEvent* event = instruction.event >= 0 ? &timeline[instruction.event] : nullptr;
    const bool in_handler = event != nullptr && event->kind == TimelineEvent::Kind::kInterrupt;
    for (const TracedAccess& access : trace.AccessesOf(instruction)) {
      if (access.on_stack || IsHarness(access.address)) continue;
      // After a call's last access, an interrupt is as good as one between two calls.
      Last& last = last_points[std::min<size_t>(instruction.depth, last_points.size() - 1)];
      if (last.point != nullptr && last.event == instruction.event && last.task == instruction.task)
        last.point->is_inside_call = true;
      Word& word = words_[access.address / 4];
      word.written |= access.write;
      if (in_handler)
        (access.write ? word.handlers_writing : word.handlers_reading).set(Index(event->call.code));
      since_last_point.push_back(access);
    }
    if (since_last_point.empty() || !instructions[i + 1].interruptible) continue;
    Point& point = points_[instruction.pc];
    last_points[std::min<size_t>(instruction.depth, last_points.size() - 1)] = {
        &point, instruction.event, instruction.task};
    auto& words = point.words;
    for (const TracedAccess& access : since_last_point) {
      if (words.size() < kMostWordsOfAPoint) words[access.address / 4] |= access.write;
    }
    since_last_point.clear();
  }

  std::vector<uint32_t> added;
  for (auto& [pc, point] : points_) {
    for (const auto& [address, writes] : point.words) {
      const Word& word = words_[address];
      point.handlers |= word.handlers_writing | (writes ? word.handlers_reading : OpcodeSet());
      if (word.written && point.is_inside_call && !std::exchange(point.conflicts, true))
        added.push_back(pc);
    }
  }
  std::ranges::sort(added);
  return added;
}

OpcodeSet Conflicts::HandlersAt(uint32_t pc) const {
  const auto point = points_.find(pc);
  return point == points_.end() ? OpcodeSet() : point->second.handlers;
}

}  // namespace ctxfuzz
