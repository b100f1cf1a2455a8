#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

TEST(Usage, VersionNamesTheProgram) {
  const Invocation run = Ctxfuzz({}, {"--version"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("ctxfuzz 0."));
}

}  // namespace
}  // namespace ctxfuzz
