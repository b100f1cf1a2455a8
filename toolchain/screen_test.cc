#include "toolchain/screen.h"

#include <gmock/gmock.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

TEST(ScreenFlags, PassesWhatFirmwareIsBuiltWith) {
  EXPECT_EQ(
      ErrorOf(ScreenFlags(Must(SplitWords(
          "-Os -g3 -mcpu=cortex-m4 -flto -ffunction-sections -Wall -std=gnu11 -DPATH=a/b -I /x/y "
          "-include config.h --specs=nano.specs -Wa,-mimplicit-it=thumb -Wl,--wrap=malloc")))),
      "(no error)");
}

TEST(ScreenFlags, RefusesWhatRunsOrWrites) {
  for (const char* flags : {"-fplugin=x.so",
                            "-fpass-plugin=x.so",
                            "-wrapper x",
                            "-specs=x.specs",
                            "-Bbin",
                            "@file",
                            "-Xclang -load",
                            "-fuse-ld=x",
                            "--ld-path=x",
                            "-Wl,-plugin,x",
                            "-Wl,--wrap=a,-plugin,x",
                            "-Wa,-al=x",
                            "-Wp,-MD,x",
                            "-mllvm -load=x",
                            "-o x",
                            "-MF x",
                            "-fdump-tree-all=x",
                            "-I @file",
                            "-I@file",
                            "--config x",
                            "x.c",
                            "-save-temps",
                            "-D"}) {
    EXPECT_THAT(ErrorOf(ScreenFlags(Must(SplitWords(flags)))), HasSubstr("could run")) << flags;
  }
}

TEST(ParseStoredConfig, StartsOnlyWhatIsInstalledOrWasTypedByTheUser) {
  const Scratch scratch;
  const std::string mark = scratch.path() / "ran";
  const std::string wrapper = scratch.WriteScript(
      "arm-none-eabi-gcc",
      fmt::format("#!/bin/sh\ntouch {}\nexec arm-none-eabi-gcc \"$@\"\n", mark));
  EXPECT_EQ(Must(ParseStoredConfig("arm-none-eabi-gcc -O2")).flags, Words{"-O2"});
  for (const std::string& text :
       {wrapper + " -O2", "sh " + wrapper, "arm-none-eabi-gcc " + wrapper}) {
    EXPECT_THAT(ErrorOf(ParseStoredConfig(text)), HasSubstr("with --cc")) << text;
  }
  EXPECT_FALSE(Exists(mark));
  Must(ParseConfigs({wrapper + " -O2"}));
  EXPECT_TRUE(ParseStoredConfig(wrapper + " -O2").ok());
  EXPECT_FALSE(ParseStoredConfig(wrapper + " -O2 -fplugin=x.so").ok());
}

}  // namespace
}  // namespace ctxfuzz
