#include "emu/qemu/console.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace ctxfuzz {
namespace {

RC_GTEST_PROP(QemuConsole, ReadsPacketsHoweverTheyAreCut, ()) {
  const std::string stream = "+$Fwrite,2,20000010,3#00+$68000a#00+$Fisatty,1#00+$W07#00";
  QemuConsole console;
  std::string sent;
  for (size_t at = 0, size = 0; at < stream.size(); at += size) {
    size = *rc::gen::inRange<size_t>(1, 20);
    sent += console.Receive(stream.substr(at, size));
  }
  RC_ASSERT(sent == "$m20000010,3#4f$F3#79$F1#77");
  RC_ASSERT(console.output() == std::string("h\0\n", 3));
  RC_ASSERT(console.status() == 7);
  RC_ASSERT(console.refused().empty());
}

RC_GTEST_PROP(QemuConsole, EndsTheRunAtAnyCallThatItDoesNotKnow, ()) {
  const auto call = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("abxyz,/01")));
  QemuConsole console;
  RC_ASSERT(console.Receive("$F" + call + "#00") == "$k#6b");
  RC_ASSERT(!console.refused().empty());
}

TEST(QemuConsole, AWriteFromMemoryThatIsNotThereFails) {
  QemuConsole console;
  console.Receive("$Fwrite,1,0,ffffffff#00");
  EXPECT_TRUE(console.Receive("$E14#00").starts_with("$F-1,"));
  EXPECT_EQ(console.output(), "");
}

}  // namespace
}  // namespace ctxfuzz
