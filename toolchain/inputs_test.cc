#include "toolchain/inputs.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "tests/support.h"
#include "toolchain/build.h"

namespace ctxfuzz {
namespace {

TEST(ScanForHeaders, FindsANameHoweverItIsSpaced) {
  EXPECT_TRUE(rc::check([] {
    const auto name = *rc::gen::nonEmpty(
        rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab/._ -"))));
    const auto gap = *rc::gen::element<std::string>("", " ", "\t ", "\\\n", "\\\r\n");
    const auto form = *rc::gen::element<std::string>("#~include~\"@\"", "#~include_next~<@>",
                                                     "#if __has_include~(~<@>)");
    const HeaderNames found = ScanForHeaders(ReplaceAll(ReplaceAll(form, "~", gap), "@", name));
    RC_ASSERT(found.names == Words{name} && !found.unbounded && !found.computed);
  }));
}

TEST(ScanForHeaders, KnowsWhatItCannotBound) {
  EXPECT_TRUE(ScanForHeaders("# include CONFIG").computed);
  EXPECT_FALSE(ScanForHeaders("#if defined(__has_include)\n#ifndef __has_include").unbounded);
  for (const char* text : {"#if __has_include(NAME)", ".INCBIN \"x\"", "char* t = __TIME__;"}) {
    EXPECT_TRUE(ScanForHeaders(text).unbounded) << text;
  }
}

TEST(Cache, AFileThatAppearsOrChangesIsNoticed) {
  const struct {
    std::string source, text, flag, file, content;
  } cases[] = {
      {"a.c", "#include \"v.h\"", "-g", "v.h", "int v = 2;"},
      {"a.c", "#include <v.h>", "-g", "early/v.h", "int v = 2;"},
      {"a.c", "#define H <sub/v.h>\n#include H", "-g", "early/sub/v.h", "int v = 2;"},
      {"a.c", "#include <stdint.h>", "-g", "late/stdint.h", "int v = 2;"},
      {"a.c", "", "-includev.h", "v.h", "int v = 2;"},
      {"a.c", "#if __has_include(\"x.h\")\nint x;\n#endif", "-g", "late/x.h", ""},
      {"a.c", "#define X \"x.h\"\n#if __has_include(X)\nint x;\n#endif", "-g", "x.h", ""},
      {"a.c", "__asm__(\".incbin \\\"v.h\\\"\");", "-g", "early/v.h", "other"},
      {"a.s", "here: .include \"outer.inc\"", "-g", "late/inner.inc", ".word 2"},
      {"a.c", "int v = V;", "@flags", "flags", "-DV=2"},
  };
  const Target& target = *Must(FindTarget("cortex-m3"));
  for (const Compiler& compiler : InstalledCompilers()) {
    for (const auto& [source, text, flag, file, content] : cases) {
      const Scratch scratch;
      for (const char* name : {"late/v.h", "late/sub/v.h"}) scratch.Write(name, "int v = 1;");
      scratch.Write("late/outer.inc", ".include \"inner.inc\"\n");
      scratch.Write("late/inner.inc", ".word 1\n");
      scratch.Write("flags", "-DV=1");
      const Unit unit = {
          scratch.Write(source, text + "\n"), {"-Iearly", "-Ilate", flag}, scratch.path()};
      const auto object = [&] {
        return Must(ReadFile(Must(Compile(target, MakeConfig(compiler, {}), {}, unit)).path));
      };
      const std::string before = object();
      scratch.Write(file, content + "\n");
      EXPECT_TRUE(object() != before) << compiler.name << ": " << text;
    }
  }
}

TEST(Cache, AScriptThatALinkerScriptIncludesIsNoticed) {
  const Scratch scratch;
  const std::string included = scratch.Write("value.ld", "value = 1;");
  const Recipe recipe = {
      .units = {{scratch.Write("a.c", "void Reset_Handler(void) {}")}},
      .linker_script = scratch.Write("a.ld", fmt::format("INCLUDE \"{}\"", included))};
  const auto image = [&] {
    const Config gcc = Must(ParseConfig("arm-none-eabi-gcc"));
    return Must(ReadFile(Must(Build(*Must(FindTarget("cortex-m3")), gcc, recipe)).path));
  };
  const std::string before = image();
  scratch.Write(included, "value = 2;");
  EXPECT_TRUE(image() != before);
}

}  // namespace
}  // namespace ctxfuzz
