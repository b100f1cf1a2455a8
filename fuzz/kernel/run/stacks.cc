#include "fuzz/kernel/run/stacks.h"

#include <algorithm>
#include <cstring>

#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

// More than the largest frame that one instruction pushes, vpush {d0-d15}, and a scribble below it.
constexpr uint32_t kGuardSize = 288;
constexpr uint8_t kPatternByte = 0xa5;

Failure StrayWrite(const char* rule, TaskId id, uint32_t address, std::string where) {
  return {.kind = FindingKind::kStack,
          .rule = rule,
          .title = fmt::format("{} of task {}", rule, Index(id)),
          .explanation = {fmt::format("{:#010x} was written, {}", address, where)},
          .address = address};
}

}  // namespace

Stacks::Stacks(Machine& machine, uint32_t size, uint32_t reserve)
    : machine_(machine),
      size_(size),
      reserve_(reserve),
      stride_(size + 2 * kGuardSize),
      pattern_(stride_, kPatternByte) {
  Fill(CF_STACKS_BASE, CF_STACKS_BASE + kMaxTasks * stride_);
}

uint32_t Stacks::bottom(TaskId id) const {
  return CF_STACKS_BASE + Index(id) * stride_ + kGuardSize;
}

void Stacks::Fill(uint32_t begin, uint32_t end) {
  std::memset(machine_.Ram(begin, end - begin), kPatternByte, end - begin);
}

void Stacks::Save() {
  saved_slot_ = slots_[0];
  // The kernel may keep something at the bottom too, such as a magic word.
  if (FirstWritten(bottom(TaskId{0}), saved_slot_.low_water)) {
    saved_slot_.low_water = bottom(TaskId{0});
  }
  const uint32_t size = saved_slot_.top - saved_slot_.low_water;
  const uint8_t* bytes = machine_.Ram(saved_slot_.low_water, size);
  saved_bytes_.assign(bytes, bytes + size);
}

void Stacks::Reset() {
  if (std::exchange(spoilt_, false)) Fill(CF_STACKS_BASE, CF_STACKS_BASE + kMaxTasks * stride_);
  for (TaskSet rest = allocated_; rest != 0; rest &= rest - 1) {
    Fill(slots_[Index(First(rest))].low_water, top(First(rest)));
  }
  slots_[0] = saved_slot_;
  std::ranges::copy(saved_bytes_, machine_.Ram(saved_slot_.low_water, saved_bytes_.size()));
  allocated_ = used_ = Bit(TaskId{0});
}

void Stacks::Allocate(TaskId id, uint32_t trim) {
  Slot& slot = slots_[Index(id)];
  slot.top = bottom(id) + size_ - 8 * trim;
  // A kernel may fill a new stack, so all of a small one counts as used.
  slot.low_water = size_ <= 2 * reserve_ ? bottom(id) : slot.top - reserve_;
  allocated_ |= Bit(id);
  used_ |= Bit(id);
}

void Stacks::Release(TaskId id) {
  Fill(slots_[Index(id)].low_water, top(id));
  allocated_ &= ~Bit(id);
}

uint32_t Stacks::Descend(TaskId id, uint32_t entry_sp, uint32_t depth) {
  const uint32_t floor = bottom(id) + reserve_;
  const uint32_t room = entry_sp > floor ? entry_sp - floor : 0;
  const uint32_t sp = entry_sp - std::min(8 * depth % size_, room);
  uint32_t& low_water = slots_[Index(id)].low_water;
  low_water = std::max(bottom(id), std::min(low_water, sp - reserve_));
  return sp;
}

TaskId Stacks::Nearest(uint32_t sp) const {
  const uint32_t index = (sp - CF_STACKS_BASE) / stride_;
  return index < kMaxTasks ? static_cast<TaskId>(index) : kNoTask;
}

std::optional<uint32_t> Stacks::FirstWritten(uint32_t begin, uint32_t end) const {
  const uint8_t* bytes = machine_.Ram(begin, end - begin);
  if (std::memcmp(bytes, pattern_.data(), end - begin) == 0) return std::nullopt;
  const uint8_t* written = std::mismatch(bytes, bytes + (end - begin), pattern_.data()).first;
  return (begin + (written - bytes)) & ~3U;
}

std::optional<Failure> Stacks::Check(TaskSet tasks) const {
  for (TaskSet rest = tasks & used_; rest != 0; rest &= rest - 1) {
    const TaskId id = First(rest);
    std::optional<Failure> failure;
    if (const auto at = FirstWritten(bottom(id) - kGuardSize, bottom(id))) {
      failure = StrayWrite("overflow of the stack", id, *at,
                           fmt::format("below the stack's end at {:#010x}", bottom(id)));
    } else if (const auto above = FirstWritten(top(id), bottom(id) + size_ + kGuardSize)) {
      failure = StrayWrite("write above the stack", id, *above,
                           fmt::format("and the stack's top is {:#010x}", top(id)));
    } else if ((allocated_ & Bit(id)) == 0) {
      if (const auto within = FirstWritten(slots_[Index(id)].low_water, top(id))) {
        failure = StrayWrite("write to the released stack", id, *within,
                             "after the task had ended and been switched out");
      }
    }
    spoilt_ |= failure.has_value();
    if (failure) return failure;
  }
  return std::nullopt;
}

}  // namespace ctxfuzz
