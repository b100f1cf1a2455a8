#include "toolchain/build.h"

#include <gmock/gmock.h>

#include "emu/debug/image.h"
#include "tests/support.h"
#include "toolchain/libraries.h"
#include "toolchain/matrix.h"

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kEntry = "void Reset_Handler(void) { for (;;) {} }\n";

const Target& M3() { return *Must(FindTarget("cortex-m3")); }

Artifact BuildWith(std::string_view cc, const Recipe& recipe) {
  return Must(Build(M3(), Must(ParseConfig(cc)), recipe));
}

TEST(Build, EveryCompilerLinksTheCLibraryWithAndWithoutLto) {
  const Scratch scratch;
  const Recipe recipe = {.units = {{scratch.Write("a b.C", R"(
      #include <limits.h>
      #include <stdint.h>
      #include <string.h>
      enum small { kOne };
      _Static_assert(sizeof(enum small) == 1, "one enum ABI");
      volatile uint64_t a = UINT_MAX, b;
      char* volatile text;
      void kept(void) {}
      void Reset_Handler(void) { for (;;) a = a / b + strlen(text); })")}},
                         .keep = {"kept"}};
  for (const char* name : {"cortex-m0", "cortex-m4f", "cortex-a9", "arm926"}) {
    const Target& target = *Must(FindTarget(name));
    const MatrixAxes axes = {.level = false, .instruction_set = false, .float_abi = false};
    for (const Config& config : FullMatrix(target, InstalledCompilers(), axes)) {
      const Artifact image = Must(Build(target, config, recipe));
      EXPECT_TRUE(image.built()) << name << " " << config.label << "\n" << image.diagnostics;
      if (!image.built()) continue;
      EXPECT_TRUE(Must(Image::Load(image.path)).Find("kept")) << config.label;
    }
  }
}

TEST(Build, WhatClangOutlinesIsNoExternalFunction) {
  const Scratch scratch;
  const Recipe recipe = {.units = {{scratch.Write("a.c", R"(
      volatile int a, b, c;
      #define F(name, k) void name(void) { c = k; a = b + 1; b = a ^ c; c = a * b; a = c - b; }
      F(f, 1) F(g, 2) F(h, 3)
      void Reset_Handler(void) { for (;;) {} })")}},
                         .keep = {"f", "g", "h"}};
  const Image image = Must(Image::Load(BuildWith("clang-19 -Oz", recipe).path));
  ASSERT_TRUE(image.Find("OUTLINED_FUNCTION_0"));
  EXPECT_THAT(image.ExternalCFunctions(), testing::Contains(image.Find("f")->address));
  EXPECT_THAT(image.ExternalCFunctions(),
              testing::Not(testing::Contains(image.Find("OUTLINED_FUNCTION_0")->address)));
}

TEST(Build, TheLibrariesMatchTheFloatAbi) {
  const Target& target = *Must(FindTarget("cortex-m4f"));
  const Compiler gcc = Must(ProbeCompiler({"arm-none-eabi-gcc"}));
  const auto folder = [&](const Words& flags) {
    return Must(FindLibraries(target, MakeConfig(gcc, flags))).libc_folder.string();
  };
  EXPECT_THAT(folder({}), HasSubstr("v7e-m+fp/hard"));
  EXPECT_THAT(folder({"-mfloat-abi=softfp"}), HasSubstr("v7e-m+fp/softfp"));
  EXPECT_THAT(folder({"-mfloat-abi=soft"}), HasSubstr("v7e-m/nofp"));
}

TEST(Build, TheLibrariesUseNoMoreOfTheFpuThanTheFlagsName) {
  const Compiler gcc = Must(ProbeCompiler({"arm-none-eabi-gcc"}));
  const auto folder = [&](const char* target, const Words& flags) {
    return Must(FindLibraries(*Must(FindTarget(target)), MakeConfig(gcc, flags)))
        .libc_folder.string();
  };
  EXPECT_THAT(folder("cortex-a9", {}), HasSubstr("v7-a+simd/hard"));
  EXPECT_THAT(folder("cortex-a9", {"-mfpu=vfpv3"}), HasSubstr("v7-a+fp/hard"));
  EXPECT_THAT(folder("cortex-a15", {"-mfpu=vfpv4-d16"}), HasSubstr("v7-a+fp/hard"));
  EXPECT_THAT(folder("cortex-m7", {"-mfpu=fpv5-sp-d16"}), HasSubstr("v7e-m+fp/hard"));
}

TEST(Build, AChangedHeaderIsNoticedAndAnUnchangedOneIsNot) {
  const Scratch scratch;
  const std::string header = scratch.Write("my include/value.h", "int value = 1;");
  const std::string source = scratch.Write("a.c", "#include <stdint.h>\n#include \"value.h\"\n");
  const Unit unit = {"a.c", {"-Imy include"}, scratch.path()};
  const Config gcc = Must(ParseConfig("arm-none-eabi-gcc"));
  const Artifact first = Must(Compile(M3(), gcc, {}, unit));
  const Artifact second = Must(Compile(M3(), gcc, {}, unit));
  EXPECT_EQ(first.path, second.path);
  EXPECT_THAT(first.dependencies, ElementsAre(ElementsAre(source, header)));
  EXPECT_EQ(second.dependencies, first.dependencies);
  scratch.Write(header, "int value = 2;");
  EXPECT_NE(Must(Compile(M3(), gcc, {}, unit)).path, first.path);
}

TEST(Build, AssemblyBuildsHoweverItWasSaved) {
  const Scratch scratch;
  scratch.Write("count.h", "#define COUNT 4\r\n");
  // Clang's assembler knows neither .func nor the divided syntax.
  const std::string text =
      "\xef\xbb\xbf#include \"count.h\"\r\n.thumb\r\n.global Reset_Handler\r\n.func f\r\n"
      "Reset_Handler:\r\n  mov r0, #COUNT\r\n.endfunc\r\n";
  for (const Compiler& compiler : InstalledCompilers()) {
    for (const char* name : {"port.S", "port.s", "PORT.ASM"}) {
      const Artifact image = BuildWith(compiler.name, {.units = {{scratch.Write(name, text)}}});
      EXPECT_TRUE(image.built()) << compiler.name << " " << image.diagnostics;
    }
  }
}

TEST(Build, ARejectionNamesTheUnitAndTheError) {
  const Scratch scratch;
  const Unit bad = {scratch.Write("bad.c", "int x = ; /* internal compiler error: no */\n")};
  for (const Compiler& compiler : InstalledCompilers()) {
    const Artifact image =
        BuildWith(compiler.name, {.units = {{scratch.Write("a.c", kEntry)}, bad}});
    EXPECT_EQ(image.status, BuildStatus::kRejected) << compiler.name;
    EXPECT_EQ(image.unit, 1U);
    EXPECT_THAT(image.Reason(), HasSubstr("bad.c:1:9: error: expected expression"));
  }
}

TEST(Build, AMissingFunctionIsNamedByTheLink) {
  const Scratch scratch;
  const Unit unit = {scratch.Write("a.c", "void lost(void); void Reset_Handler(void) { lost(); }")};
  const Artifact image = BuildWith("arm-none-eabi-gcc", {.units = {unit}});
  EXPECT_EQ(image.unit, std::nullopt);
  EXPECT_THAT(image.Reason(), HasSubstr("lost"));
}

TEST(Build, ACompilerThatCrashesHangsOrEatsMemoryIsToldApart) {
  const Scratch scratch;
  const Recipe recipe = {.units = {{scratch.Write("a.c", kEntry)}}, .time_limit = Seconds(1)};
  const auto status_of = [&](const std::string& name, std::string_view action) {
    const std::string script = fmt::format(
        "#!/bin/sh\ncase \"$*\" in *-dM*) exec arm-none-eabi-gcc \"$@\";; esac\n{}\n", action);
    return BuildWith(scratch.WriteScript(name, script), recipe).status;
  };
  EXPECT_EQ(status_of("crashes", "kill -SEGV $$"), BuildStatus::kCrashed);
  EXPECT_EQ(status_of("hangs", "sleep 100"), BuildStatus::kTimedOut);
  EXPECT_EQ(status_of("eats", "echo 'cc1: out of memory' >&2; exit 1"), BuildStatus::kOutOfMemory);
  EXPECT_EQ(status_of("works", "exec arm-none-eabi-gcc \"$@\""), BuildStatus::kBuilt);
}

TEST(Build, FilesThatCannotBeCompiledAreErrors) {
  const Scratch scratch;
  const Config gcc = Must(ParseConfig("arm-none-eabi-gcc"));
  const auto error = [&](const Path& path) {
    return ErrorOf(Build(M3(), gcc, {.units = {{path}}}));
  };
  EXPECT_THAT(error("absent.c"), HasSubstr("absent.c': No such file"));
  EXPECT_THAT(error(scratch.Write("a.txt", "")), HasSubstr("neither C"));
  EXPECT_THAT(error(scratch.Write("a.c", "\xff\xfe")), HasSubstr("UTF-16"));
}

}  // namespace
}  // namespace ctxfuzz
