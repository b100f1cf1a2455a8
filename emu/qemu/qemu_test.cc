#include "emu/qemu/qemu.h"

#include <gtest/gtest.h>

namespace ctxfuzz {
namespace {

TEST(ParseQemuRegisters, ReadsEachDump) {
  const std::vector<RegisterFile> files = ParseQemuRegisters(
      "R99=1\nR00=00000001 R13=20400000 R15=000000d0\nXPSR=41000000 -Z-- T priv-thread\n"
      "s16=00000001 s17=00000002 d08=0000000200000001\nR00=00000005 d77=1\n");
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(files[0].values[kSp], 0x20400000U);
  EXPECT_EQ(files[0].values[kD0 + 8], 0x200000001U);
  EXPECT_EQ(files[1].live, 1U);
}

}  // namespace
}  // namespace ctxfuzz
