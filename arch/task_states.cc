#include "arch/task_states.h"

#include "arch/it_block.h"

namespace ctxfuzz {
namespace {

constexpr TaskStateSet If(bool holds, TaskState state) { return holds ? Bit(state) : 0; }

}  // namespace

TaskStateSet StatesOf(const Target& target, const RegisterFile& registers) {
  using enum TaskState;
  const uint64_t psr = registers.values[kPsr];
  const bool has_fp = (registers.live >> kFpscr & 1) != 0;
  TaskStateSet states = Bit(registers.values[kSp] % 8 == 0 ? kSpAligned : kSpPadded) |
                        If((psr >> 31 & 1) != 0, kNegative) | If((psr >> 30 & 1) != 0, kZero) |
                        If((psr >> 29 & 1) != 0, kCarry) | If((psr >> 28 & 1) != 0, kOverflow) |
                        If((psr >> 27 & 1) != 0, kSaturated) |
                        If((psr >> 16 & 0xf) != 0, kGreaterOrEqual) |
                        If((psr & kPsrItBits) != 0, kItBlock) | If(has_fp, kFpContext) |
                        If(has_fp && (registers.values[kFpscr] & kFpscrControlBits) != 0, kFpMode);
  if (target.thumb_only()) {
    return states | If(!has_fp && target.has_fpu(), kNoFpContext) |
           If(registers.values[kBasepri] != 0, kRaisedBasepri) |
           If((registers.values[kControl] & 1) != 0, kUnprivileged);
  }
  return states | Bit((psr & 0x20) != 0 ? kThumb : kArm) |
         Bit((psr & 0x40) != 0 ? kFiqMasked : kFiqUnmasked) |
         If((psr & 0x1f) == 0x10, kUnprivileged);
}

TaskStateSet ReachableStates(const Target& target, bool uses_fpu, bool has_ceiling) {
  using enum TaskState;
  const Architecture architecture = target.architecture;
  const bool m_profile = target.thumb_only();
  const bool thumb2 = architecture != Architecture::kV5 && architecture != Architecture::kV6M;
  return Bit(kSpAligned) | Bit(kSpPadded) | Bit(kNegative) | Bit(kZero) | Bit(kCarry) |
         Bit(kOverflow) | If(architecture != Architecture::kV6M, kSaturated) |
         If(thumb2 && architecture != Architecture::kV7M, kGreaterOrEqual) | If(thumb2, kItBlock) |
         If(thumb2, kExclusive) | If(uses_fpu, kFpContext) | If(uses_fpu, kFpMode) |
         If(uses_fpu && m_profile, kNoFpContext) |
         If(thumb2 && m_profile && has_ceiling, kRaisedBasepri) |
         (m_profile ? 0 : Bit(kArm) | Bit(kThumb) | Bit(kFiqMasked) | Bit(kFiqUnmasked));
}

}  // namespace ctxfuzz
