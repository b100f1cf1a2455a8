#include "fuzz/kernel/run/register_values.h"

#include <cstddef>

#include "arch/registers.h"
#include "base/random.h"
#include "oracle/context/registers.h"

namespace ctxfuzz {
namespace {

static_assert(sizeof(cf_mailbox) == CF_MAILBOX_SIZE &&
              offsetof(cf_mailbox, out_fpscr) == CF_OUT_FPSCR &&
              offsetof(cf_mailbox, float_use) == CF_FLOAT_USE &&
              offsetof(cf_mailbox, in_sp) == CF_IN_SP &&
              offsetof(cf_mailbox, in_fpscr) == CF_IN_FPSCR &&
              offsetof(cf_mailbox, arguments) == CF_IN_CORE &&
              offsetof(cf_mailbox, out_doubles) == CF_OUT_DOUBLES &&
              offsetof(cf_mailbox, in_doubles) == CF_IN_DOUBLES);

constexpr uint32_t kEdgeWords[] = {
    0,          1,          0xffffffff, 0x80000000, 0x7fffffff, 0xffff, 0x8000, 0xffff0000,
    0xfffffffd, 0x7f800001, 0x7fc00000, 0x00000080, 0x20000000, 0xff,   0x100,  0xaaaaaaaa};
// Zeros, NaNs, infinities and denormals, as doubles and as pairs of floats.
constexpr uint64_t kEdgeDoubles[] = {0,
                                     0x8000000000000000,
                                     0xffffffffffffffff,
                                     0x7ff0000000000001,
                                     0x7ff8000000000000,
                                     0x7ff0000000000000,
                                     0xfff0000000000000,
                                     1,
                                     0x000fffffffffffff,
                                     0x7f8000017f800001,
                                     0x7fc000007fc00001,
                                     0x0000000100000001,
                                     0x3ff0000000000000,
                                     0x00000000ffffffff,
                                     0xffffffff00000000,
                                     0x8000000080000000};

void SeedChosenValues(cf_mailbox& mailbox, const Step& step) {
  Random random(step.value);
  for (int i = 0; i < 8; ++i) {
    uint32_t word = step.value;
    uint64_t wide = (step.half != Half::kLow ? uint64_t{word} << 32 : 0) |
                    (step.half != Half::kHigh ? word : 0);
    if (step.values != Values::kLiteral) {
      word = step.values == Values::kEdge ? random.Pick(kEdgeWords) : random.Word();
      wide = step.values == Values::kEdge ? random.Pick(kEdgeDoubles) : random.Next();
    }
    if ((step.mask >> i & 1) != 0) mailbox.in_core[i] = word;
    if ((step.mask >> (8 + i) & 1) != 0) mailbox.in_doubles[i] = wide;
  }
}

}  // namespace

void SeedRegisters(cf_mailbox& mailbox, TaskId task, uint32_t number, const Step& step) {
  for (int i = 0; i < 8; ++i)
    mailbox.in_core[i] = TaggedValue({Index(task), kFirstCalleeSavedCore + i, number});
  for (int i = 0; i < 8 && mailbox.float_use != CF_FLOAT_NONE; ++i) {
    mailbox.in_doubles[i] = TaggedWideValue({Index(task), kFirstCalleeSavedFloat + i, number});
  }
  if (step.values != Values::kTagged) SeedChosenValues(mailbox, step);
  // An odd multiplier reaches the top bits, which the workload loads into the flags.
  for (uint32_t i = 0; i < 4; ++i)
    mailbox.arguments[i] = (4 * number + i + step.value) * 0x9e3779b1;
  for (const HeldValue& held : step.held) {
    if (!held) break;
    const int shift = held.word % 2 * 32;
    if (held.word >= 16) {
      auto& wide = mailbox.in_doubles[held.word / 2 - 8];
      wide = (wide & ~(uint64_t{UINT32_MAX} << shift)) | uint64_t{held.value} << shift;
    } else {
      (held.word < 4 ? mailbox.arguments[held.word] : mailbox.in_core[held.word - 4]) = held.value;
    }
  }
  mailbox.in_fpscr = (Index(task) + number) << 22 & kFpscrControlBits;
}

}  // namespace ctxfuzz
