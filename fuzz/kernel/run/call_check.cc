#include "fuzz/kernel/run/call_check.h"

#include <cstddef>
#include <cstring>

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

constexpr int kFirstCore = 4;
constexpr int kFirstDouble = kD0 + 8;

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

void SeedChosenValues(cf_mailbox& mailbox, const Op& op) {
  Random random(op.value);
  for (int i = 0; i < 8; ++i) {
    uint32_t word = op.value;
    // A literal goes in the low half of a double, in the high half, or in both.
    uint64_t wide =
        uint64_t{word} * (op.arg % 3 == 0 ? 1 : uint64_t{1} << 32) | (op.arg % 3 == 2 ? word : 0);
    if (op.values != Values::kLiteral) {
      word = op.values == Values::kEdge ? random.Pick(kEdgeWords) : random.Word();
      wide = op.values == Values::kEdge ? random.Pick(kEdgeDoubles) : random.Next();
    }
    if ((op.mask >> i & 1) != 0) mailbox.in_core[i] = word;
    if ((op.mask >> (8 + i) & 1) != 0) mailbox.in_doubles[i] = wide;
  }
}

[[gnu::cold]] std::optional<Failure> CompareRegisters(const cf_mailbox& mailbox, TaskId task,
                                                      RegisterMask exempt, uint32_t last_step) {
  RegisterFile before;
  RegisterFile after;
  for (int i = 0; i < 8; ++i) {
    before.values[kFirstCore + i] = mailbox.in_core[i];
    after.values[kFirstCore + i] = mailbox.out_core[i];
    before.values[kFirstDouble + i] = mailbox.in_doubles[i];
    after.values[kFirstDouble + i] = mailbox.out_doubles[i];
  }
  before.values[kSp] = mailbox.in_sp;
  after.values[kSp] = mailbox.out_sp;
  before.values[kFpscr] = mailbox.in_fpscr & kFpscrControlBits;
  after.values[kFpscr] = mailbox.out_fpscr & kFpscrControlBits;
  const RegisterMask changed =
      Differences(before.values, after.values, PreservedByCalls(mailbox.float_use) & ~exempt);
  if (changed == 0) return std::nullopt;
  return RegisterFailure(task, Across::kCall, before, after, changed, last_step);
}

}  // namespace

RegisterMask PreservedByCalls(uint32_t float_use) {
  return kCalleeSavedCore | RegisterRange(kSp, 1) |
         (float_use != CF_FLOAT_NONE ? kCalleeSavedFloat : 0) |
         (float_use == CF_FLOAT_AND_FPSCR ? RegisterRange(kFpscr, 1) : 0);
}

void SeedCall(cf_mailbox& mailbox, TaskId task, uint32_t step, const Op& op) {
  for (int i = 0; i < 8; ++i) mailbox.in_core[i] = TaggedValue({Index(task), kFirstCore + i, step});
  for (int i = 0; i < 8 && mailbox.float_use != CF_FLOAT_NONE; ++i) {
    mailbox.in_doubles[i] = TaggedWideValue({Index(task), kFirstDouble + i, step});
  }
  if (op.values != Values::kTagged) SeedChosenValues(mailbox, op);
  // An odd multiplier reaches the top bits, which the workload loads into the flags.
  for (uint32_t i = 0; i < 4; ++i) mailbox.arguments[i] = (4 * step + i + op.value) * 0x9e3779b1;
  mailbox.in_fpscr = (Index(task) + step) << 22 & kFpscrControlBits;
}

std::optional<Failure> CheckCall(Machine& machine, const cf_mailbox& mailbox, TaskId task,
                                 RegisterMask exempt, uint32_t last_step) {
  const bool same =
      std::memcmp(mailbox.in_core, mailbox.out_core, sizeof mailbox.in_core) == 0 &&
      mailbox.in_sp == mailbox.out_sp &&
      (mailbox.float_use == CF_FLOAT_NONE ||
       std::memcmp(mailbox.in_doubles, mailbox.out_doubles, sizeof mailbox.in_doubles) == 0) &&
      (mailbox.float_use != CF_FLOAT_AND_FPSCR ||
       ((mailbox.in_fpscr ^ mailbox.out_fpscr) & kFpscrControlBits) == 0);
  if (!same) {
    if (auto failure = CompareRegisters(mailbox, task, exempt, last_step)) return failure;
  }
  const uint8_t* canary = machine.Ram(mailbox.in_sp, kCanarySize);
  const uint32_t stored[] = {machine.Get(1), mailbox.in_sp};  // r1 is the mailbox again.
  if (canary != nullptr && std::memcmp(canary, stored, kCanarySize) == 0) {
    return std::nullopt;
  }
  return Failure{
      .kind = FindingKind::kStack,
      .rule = "live stack overwritten",
      .title = fmt::format("task {}'s stack was overwritten during a call", Index(task)),
      .explanation = {fmt::format("the {} bytes from its sp, {:#010x}, upwards are its own",
                                  kCanarySize, mailbox.in_sp)},
      .address = mailbox.in_sp};
}

}  // namespace ctxfuzz
