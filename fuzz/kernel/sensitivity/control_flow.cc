// Registers are followed in the order of the addresses. Without optimisation none but the frame
// pointer lives from one statement to the next, so that is enough.
#include "fuzz/kernel/sensitivity/control_flow.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

namespace ctxfuzz {
namespace {

using enum ThumbInstruction::Kind;

constexpr int kFramePointer = 7;
constexpr int kStackPointer = 13;
constexpr uint16_t kCallerSaved = 0x500f;  // r0-r3, r12 and lr.

uint16_t Overwritten(const ThumbInstruction& instruction) {
  return instruction.kind == kCall ? kCallerSaved : instruction.writes;
}

}  // namespace

ControlFlow::ControlFlow(const ThumbFunction& function,
                         const std::set<uint32_t>& assertion_handlers)
    : function_(function), assertion_handlers_(assertion_handlers) {
  FindFrameAccesses();
  FindConstants();
}

void ControlFlow::FindFrameAccesses() {
  uint16_t always = 1 << kStackPointer;
  uint16_t into_frame = always;
  for (const ThumbInstruction& instruction : function_.code) {
    const uint16_t address_registers = instruction.base < 0    ? 0
                                       : instruction.immediate ? 1 << instruction.base
                                                               : instruction.reads;
    uses_frame_.push_back((address_registers & into_frame) != 0);
    const bool derives = (instruction.kind == kMove || instruction.kind == kAdd) &&
                         (instruction.reads & into_frame) != 0;
    // An epilogue in the middle of the function pops it, but not for the code that follows.
    if (derives && instruction.first == kFramePointer) always |= 1 << kFramePointer;
    into_frame &= ~Overwritten(instruction);
    into_frame |= always | (derives ? instruction.writes : 0);
  }
}

void ControlFlow::FindConstants() {
  std::array<std::optional<uint32_t>, 16> registers;
  std::map<std::pair<int, uint32_t>, std::optional<uint32_t>> locals;
  for (size_t place = 0; place < size(); ++place) {
    const ThumbInstruction& instruction = (*this)[place];
    const std::optional<uint32_t> read = std::has_single_bit(instruction.reads)
                                             ? registers[std::countr_zero(instruction.reads)]
                                             : std::nullopt;
    constant_read_.push_back(read);
    std::optional<uint32_t> result;
    if (instruction.kind == kMove) result = instruction.immediate ? instruction.immediate : read;
    if (UsesFrame(place) && instruction.immediate && instruction.first >= 0) {
      std::optional<uint32_t>& local = locals[{instruction.base, *instruction.immediate}];
      if (instruction.kind == kStore) local = registers[instruction.first];
      if (instruction.kind == kLoad) result = local;
    }
    for (int i = 0; i < std::ssize(registers); ++i) {
      if ((Overwritten(instruction) >> i & 1) != 0)
        registers[i] = i == instruction.first ? result : std::nullopt;
    }
  }
}

std::optional<size_t> ControlFlow::PlaceOf(uint32_t address) const {
  const std::vector<ThumbInstruction>& code = function_.code;
  const auto found = std::ranges::lower_bound(code, address, {}, &ThumbInstruction::address);
  if (found == code.end() || found->address != address) return std::nullopt;
  return found - code.begin();
}

std::vector<size_t> ControlFlow::Successors(size_t place) const {
  const ThumbInstruction& instruction = (*this)[place];
  std::vector<size_t> places;
  const auto add = [&](uint32_t address) {
    if (const std::optional<size_t> next = PlaceOf(address)) places.push_back(*next);
  };
  if (instruction.kind == kBranch && instruction.target) add(*instruction.target);
  if (instruction.conditional ||
      (instruction.kind != kBranch && instruction.kind != kReturn && instruction.kind != kTrap)) {
    add(instruction.end());
  }
  return places;
}

bool ControlFlow::Leaves(size_t place) const {
  const ThumbInstruction& instruction = (*this)[place];
  return instruction.kind == kReturn ||
         (instruction.kind == kBranch && instruction.target && !PlaceOf(*instruction.target));
}

bool ControlFlow::FailsAssertion(size_t place) const {
  for (std::set<size_t> seen; seen.insert(place).second;) {
    const ThumbInstruction& instruction = (*this)[place];
    if (instruction.kind == kTrap ||
        (instruction.target && assertion_handlers_.contains(*instruction.target))) {
      return true;
    }
    const std::vector<size_t> next = Successors(place);
    if (instruction.kind == kCall || Leaves(place) || next.size() != 1) return false;
    place = next[0];
  }
  return true;
}

bool ControlFlow::DoesNothing() const {
  for (size_t place = 0; place < size(); ++place) {
    const ThumbInstruction::Kind kind = (*this)[place].kind;
    if (kind == kReturn) return !(*this)[place].conditional;
    if (kind != kPlain && kind != kMove && kind != kAdd && !UsesFrame(place)) return false;
  }
  return false;
}

}  // namespace ctxfuzz
