#include "fuzz/kernel/input/sequence.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace ctxfuzz {

void Decode(std::span<const uint8_t> bytes, Sequence& sequence) {
  sequence.resize(std::min(bytes.size() / sizeof(Op), kMaxOps));
  std::copy_n(bytes.data(), sequence.size() * sizeof(Op),
              reinterpret_cast<uint8_t*>(sequence.data()));
  for (Op& op : sequence) {
    op.kind = static_cast<OpKind>(static_cast<int>(op.kind) % kOpKinds);
    for (OpInterrupt& interrupt : op.interrupts) {
      interrupt.kind =
          static_cast<InterruptKind>(static_cast<int>(interrupt.kind) % kInterruptKinds);
    }
  }
}

std::span<const uint8_t> Encode(const Sequence& sequence) {
  return {reinterpret_cast<const uint8_t*>(sequence.data()), sequence.size() * sizeof(Op)};
}

std::string ToHex(const Sequence& sequence) {
  return fmt::format("{:02x}", fmt::join(Encode(sequence), ""));
}

Result<Sequence> FromHex(std::string_view text) {
  if (text.size() % (2 * sizeof(Op)) != 0 || text.size() > 2 * sizeof(Op) * kMaxOps) {
    return Fail("the stored sequence has a wrong length");
  }
  std::vector<uint8_t> bytes(text.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char* digits = &text[2 * i];
    if (std::from_chars(digits, digits + 2, bytes[i], 16).ptr != digits + 2) {
      return Fail("the stored sequence is not hexadecimal");
    }
  }
  Sequence sequence;
  Decode(bytes, sequence);
  return sequence;
}

bool HasInterrupts(const Sequence& sequence) {
  return std::ranges::any_of(sequence, [](const Op& op) {
    return std::ranges::any_of(op.interrupts, [](const OpInterrupt& interrupt) {
      return interrupt.kind != InterruptKind::kNone;
    });
  });
}

// A loop inside the body of another is skipped.
const Op* OpCursor::Next() {
  while (next_ < ops_.size()) {
    const size_t at = next_++;
    const Op& op = ops_[at];
    if (op.kind != OpKind::kLoop) return &op;
    if (loop_at_ == SIZE_MAX) {
      loop_at_ = at;
      laps_left_ = op.value % kMaxLoopCount;
    }
    if (loop_at_ != at) continue;
    if (laps_left_-- == 0) {
      loop_at_ = SIZE_MAX;
    } else {
      next_ = at - std::min<size_t>(at, 1 + op.task % 4);
    }
  }
  return nullptr;
}

}  // namespace ctxfuzz
