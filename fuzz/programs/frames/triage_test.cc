#include "fuzz/programs/frames/triage.h"

#include <gtest/gtest.h>

#include "fuzz/programs/frames/flags.h"
#include "fuzz/programs/frames/statements.h"
#include "tests/support.h"

namespace ctxfuzz::programs::frames {
namespace {

// Whether a failure of a call between GCC with `flags` and plain GCC is put down to the pair.
bool BlamesThePair(const std::string& flags, Symptom seen) {
  Lead lead = {
      .batch = {Must(FindTarget("cortex-m4f")), Must(ParseConfig("arm-none-eabi-gcc -O1 " + flags)),
                Must(ParseConfig("arm-none-eabi-gcc -O1"))},
      .symptom = seen};
  Suite& suite = lead.batch.suite;
  suite.dialect = Must(FindDialect(*lead.batch.target, lead.batch.config));
  suite.split = true;
  suite.functions = {
      {.signature = {.parameters = {{Scalar::kDouble}}}, .exit = {ReturnStatement()}}};
  suite.tests = {{0, 0x12345678}};
  const std::optional<Reduced> reduced = Must(Reduce(lead, true));
  EXPECT_TRUE(reduced.has_value()) << flags;
  return reduced && reduced->batch.partner.has_value();
}

TEST(Triage, BlamesAPairOfCompilersOnlyIfEachIsRightOnItsOwn) {
  EXPECT_TRUE(BlamesThePair("-Ddouble=float", Symptom::kFailure));
  EXPECT_FALSE(BlamesThePair("-Ddouble=char", Symptom::kInterrupt));
}

}  // namespace
}  // namespace ctxfuzz::programs::frames
