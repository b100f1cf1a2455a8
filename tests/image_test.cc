// `kernel --image`, on the reference kernel in a firmware with its own start-up code.
#include <gmock/gmock.h>

#include "base/process.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class OwnImage : public testing::Test {
 protected:
  OwnImage() {
    EXPECT_EQ(Ctxfuzz(scratch_, {"init"}).status, 0);
    std::filesystem::copy(SourcePath("guest"), scratch_.path() / "guest",
                          std::filesystem::copy_options::recursive);
    std::filesystem::copy(SourcePath("tests/data/firmware"), scratch_.path());
  }

  void Run(const std::string& command) {
    const ProcessResult result =
        Must(RunProcess(Must(SplitWords(command)), {.directory = scratch_.path()}));
    ASSERT_TRUE(result.succeeded()) << command << "\n" << result.out << result.err;
  }

  static std::string KernelFiles() {
    return " -DKERNEL_PREEMPTIVE=1 -DCF_PARTS=0 -Iguest/kernel -Ictxfuzz guest/kernel/arch.S "
           "guest/kernel/curtid.c guest/kernel/sched.c guest/kernel/task.c guest/kernel/wait.c "
           "guest/kernel/sync.c ";
  }

  void Link(const std::string& more = "", const std::string& guest_files = kGuestFiles) {
    Run(kGccO2 + kM4 +
        " -g -nostartfiles -ffunction-sections -fdata-sections -Wl,--gc-sections -Tcortex_m.ld" +
        KernelFiles() + "guest/ports/preemptive_v7m.S cortex_m.c " + guest_files +
        " -o 'my firmware.elf' " + more);
  }

  Invocation Fuzz(Words more = {}, const std::string& image = "my firmware.elf") {
    more.insert(more.begin(), {"kernel", "--image", image, "--runs", "300", "--seed", "1", "--jobs",
                               "1", "--json"});
    return Ctxfuzz(scratch_, more);
  }

  static std::string Gaps(const Invocation& run) { return run.Json()["evidence"]["gaps"].dump(); }

  inline static const std::string kM4 =
      " -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard";
  inline static const std::string kGuestFiles =
      "ctxfuzz/ctxfuzz_image.c guest/bindings/reference.c";
  Scratch scratch_;
};

TEST_F(OwnImage, GetsThroughItsStartUpCodeAndListsEachGuess) {
  for (const char* level : {"-O0", "-O2"}) {
    Link(level);
    const Invocation run = Fuzz();
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_GT(run.Json()["stats"]["operations"], 1000);
    EXPECT_THAT(Gaps(run),
                AllOf(HasSubstr("0x40007000 goes from 0x0 to 0x10, for main"),
                      HasSubstr("0x40021000 goes from 0x10000 to 0x30000"),
                      HasSubstr("0x40021000 goes from 0x1030000 to 0x3030000, for wait_for"),
                      HasSubstr("0x40021004 goes from 0x3 to 0xf"),
                      HasSubstr("0x30000000 to 0x300fffff is taken for RAM")));
  }
}

TEST_F(OwnImage, AFindingReplaysFromTheImageAloneAndIsGoneOnceThatIsMended) {
  const Path port = scratch_.path() / "guest/ports/preemptive_v7m.S";
  const std::string good = Must(ReadFile(port));
  scratch_.Write(port,
                 ReplaceAll(good, "msr psp, r0\n    bx lr", "msr psp, r0\n mov r9, r0\n bx lr"));
  Link("-DSLEEPS");
  const Invocation run = Fuzz({"--skip", "sleep_on_timer"});
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const nlohmann::json finding = run.Json()["findings"][0];
  EXPECT_EQ(finding["registers"], nlohmann::json({"r9"}));
  const std::string folder = scratch_.path() / "moved";
  std::filesystem::rename(scratch_.path() / finding["path"].get<std::string>(), folder);
  scratch_.Write(port, good);
  Link("-DSLEEPS");
  EXPECT_EQ(Ctxfuzz(scratch_, {"replay", folder}).status, 0);
  EXPECT_EQ(Ctxfuzz(scratch_, {"replay", folder, "--stored"}).status, 1);
  const Invocation refused = Ctxfuzz(scratch_, {"replay", folder, "--stored", "--application=app"});
  EXPECT_THAT(refused.out + refused.err, HasSubstr("this is of an --image"));
  std::filesystem::remove_all(scratch_.path() / "guest");
  std::filesystem::remove(scratch_.path() / "my firmware.elf");
  const Invocation replay = Ctxfuzz(scratch_, {"replay", folder, "--json"});
  EXPECT_EQ(replay.status, 1) << replay.err;
  EXPECT_EQ(replay.Json()["findings"][0]["signature"], finding["signature"]);
}

TEST_F(OwnImage, WhatCannotBeGuessedIsNamedAndCanBePinnedOrSkipped) {
  Link("-DCHECKS_ID -DSLEEPS");
  const Invocation stuck = Fuzz();
  EXPECT_EQ(stuck.status, 2);
  EXPECT_THAT(stuck.err,
              AllOf(HasSubstr("never calls cf_run"), HasSubstr("0x1fff7000"), HasSubstr("--pin")));
  EXPECT_THAT(Fuzz({"--pin", "0x1FFF7000=0x12345678"}).err,
              HasSubstr("a change of timer_ticks in sleep_on_timer"));
  EXPECT_THAT(Fuzz({"--skip", "sleep_on_timr"}).err, HasSubstr("The nearest is sleep_on_timer"));
  scratch_.Write("night.toml",
                 "compilers = [\"arm-none-eabi-gcc\"]\n[[kernel]]\nimage = \"my firmware.elf\"\n"
                 "pin = [\"0x1fff7000=0x12345678\"]\nskip = [\"sleep_on_timer\"]\n");
  const Invocation night =
      Ctxfuzz(scratch_, {"run", "night.toml", "--time", "2s", "--jobs", "1", "--json"});
  EXPECT_EQ(night.status, 0) << night.out << night.err;
  EXPECT_THAT(night.out, HasSubstr("skipped, and return 0: sleep_on_timer"));
}

TEST_F(OwnImage, TheGuestFilesNeedNoGnuExtension) {
  const std::string strict = "clang-19 --target=arm-none-eabi" + kM4 +
                             " -O2 -g -fshort-enums -ffreestanding -std=c99 -pedantic-errors "
                             "-fgnuc-version=0 -Werror -Wall"
                             " -DKERNEL_PREEMPTIVE=1 -DCF_PARTS=0 -Iguest/kernel -Ictxfuzz -c ";
  Run(strict + "ctxfuzz/ctxfuzz_image.c");
  Run(strict + "guest/bindings/reference.c");
  Link("-Wl,--no-gc-sections", "ctxfuzz_image.o reference.o");
  const Invocation run = Fuzz();
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(OwnImage, TheCMakeSnippetKeepsTheBindingUnderLto) {
  scratch_.Write("ctxfuzz_binding.c", "#include \"guest/bindings/reference.c\"\n");
  scratch_.Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C ASM)
file(GLOB kernel guest/kernel/*.c guest/kernel/arch.S guest/ports/preemptive_v6m.S)
add_executable(firmware.elf cortex_m.c ${kernel})
set(flags -mcpu=cortex-m0plus -mthumb -Os -flto -ffunction-sections)
target_compile_options(firmware.elf PRIVATE ${flags} -DKERNEL_PREEMPTIVE=1 -DCF_PARTS=0)
target_include_directories(firmware.elf PRIVATE guest/kernel)
target_link_options(firmware.elf PRIVATE ${flags} -nostartfiles -Wl,--gc-sections -T${CMAKE_SOURCE_DIR}/cortex_m.ld)
include(ctxfuzz/ctxfuzz.cmake)
ctxfuzz_add_to(firmware.elf)
)");
  Run("cmake -GNinja -B build");
  Run("cmake --build build");
  const Invocation run = Fuzz({}, "build/firmware.elf");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(run.Json()["evidence"]["operations"]["mutex_lock"], 0);
}

TEST_F(OwnImage, ACortexAWithItsMmuAndCachesOnRuns) {
  Run(kGccO2 +
      " -mcpu=cortex-a9 -mfpu=vfpv3 -mfloat-abi=hard -g -nostartfiles -Tcortex_a.ld "
      "-DKERNEL_GIC=1" +
      KernelFiles() +
      "guest/ports/preemptive_gic.S cortex_a.S ctxfuzz/ctxfuzz_image.c "
      "guest/bindings/reference_gic.c -o a.elf");
  const Invocation run = Fuzz({}, "a.elf");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(Gaps(run), HasSubstr("0xf800010c goes from 0x0 to 0x8"));
}

TEST_F(OwnImage, AFileThatCannotRunGetsAMessageThatSaysWhatToDo) {
  Link();
  const std::string whole = Must(ReadFile(scratch_.path() / "my firmware.elf"));
  scratch_.Write("short.elf", whole.substr(0, whole.size() - 100));
  scratch_.Write("head.elf", whole.substr(0, 40));
  scratch_.Write("firmware.hex", ":00000001FF\n");
  scratch_.Write("empty.c", "void cf_run(void) {}\nvoid SysTick_Handler(void) {}\n");
  Run("arm-none-eabi-strip 'my firmware.elf' -o stripped.elf");
  Run(kGcc + " -c empty.c");
  Link("-o bare.elf", "empty.c");
  const std::pair<std::string, const char*> cases[] = {
      {"short.elf", "is cut short. Give the whole ELF file"},
      {"head.elf", "Give the whole ELF file"},
      {"firmware.hex", "no .bin or .hex"},
      {ProgramPath(), "not a little-endian 32-bit ARM"},
      {"stripped.elf", "Link without -s"},
      {"empty.o", "no object file"},
      {"bare.elf", "`ctxfuzz init` writes them"},
      {"absent.elf", "absent.elf"}};
  for (const auto& [file, message] : cases) {
    const Invocation run = Fuzz({}, file);
    EXPECT_EQ(run.status, 2) << file;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  EXPECT_THAT(Fuzz({"--cc", kGcc}).err, HasSubstr("cannot go with --cc"));
  EXPECT_THAT(Fuzz({"--target", "cortex-a9"}).err, HasSubstr("Leave --target out"));
  EXPECT_THAT(Fuzz({"--pin", "0x20000000=1"}).err, HasSubstr("no peripheral"));
}

}  // namespace
}  // namespace ctxfuzz
