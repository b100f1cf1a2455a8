#include "emu/qemu/semihosting.h"

#include <gmock/gmock.h>

#include "emu/qemu/qemu.h"
#include "fuzz/compiler/run/trial.h"
#include "tests/support.h"

namespace ctxfuzz::programs {
namespace {

struct Trap {
  const char* name;
  const char* target;
  const char* instruction_set;
  const char* instruction;
};

constexpr Trap kTraps[] = {{"Bkpt", "cortex-m3", "-mthumb", "bkpt 0xab"},
                           {"ArmSvc", "cortex-a15", "-marm", "svc 0x123456"},
                           {"ThumbSvc", "cortex-a15", "-mthumb", "svc 0xab"},
                           {"ArmHlt", "cortex-a15", "-marm", ".inst 0xe10f0070"},
                           {"ThumbHlt", "cortex-a15", "-mthumb", ".inst.n 0xbabc"}};

// Those of the specification, one that is reserved, and one of those left to users.
constexpr uint32_t kEveryRequest[] = {0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09,
                                      0x0a, 0x0c, 0x0d, 0x0e, 0x0f, 0x10, 0x11, 0x12, 0x13,
                                      0x15, 0x16, 0x18, 0x20, 0x30, 0x31, 0x17, 0x100};

class EachRequest : public testing::TestWithParam<Trap> {
 protected:
  void Build(const char* engine) {
    host_.Write("kept", "precious");
    const Recipe recipe = {.units = {{SourcePath("tests/data/programs/semihosting.c")}},
                           .flags = {fmt::format("-DTRAP=\"{}\"", GetParam().instruction),
                                     fmt::format("-DFOLDER=\"{}\"", host_.path().string()),
                                     GetParam().instruction_set, engine},
                           .cache = false};
    program_ = Must(LoadProgram(*Must(FindTarget(GetParam().target)), recipe));
    trial_ = Must(BuildAndLoad(program_, Must(ParseConfig("arm-none-eabi-gcc -O1"))));
    ASSERT_TRUE(trial_.ran()) << trial_.build.diagnostics;
  }

  void ExpectHostUntouched() const {
    Words names;
    for (const auto& entry : std::filesystem::directory_iterator(host_.path()))
      names.push_back(entry.path().filename());
    ASSERT_EQ(names, Words{"kept"});
    EXPECT_EQ(Must(ReadFile(host_.path() / "kept")), "precious");
  }

  Scratch host_;
  Program program_;
  Trial trial_;
};

TEST_P(EachRequest, OnQemuOnlyPrintsOrExits) {
  ASSERT_NO_FATAL_FAILURE(Build("-DON_QEMU"));
  const std::set<uint32_t> served = {0x02, 0x03, 0x04, 0x05, 0x08, 0x09, 0x0a,
                                     0x0c, 0x13, 0x15, 0x16, 0x18, 0x20};
  const std::map<uint32_t, std::string> prints = {{0x03, "h"}, {0x04, "hello"}, {0x05, "hello"}};
  for (const uint32_t request : kEveryRequest) {
    SCOPED_TRACE(SemihostingName(request));
    const QemuRun run = Must(RunProgramOnQemu(*program_.target, trial_.build.path, Seconds(60),
                                              std::to_string(request)));
    ExpectHostUntouched();
    EXPECT_EQ(run.output, prints.contains(request) ? prints.at(request) : "");
    if (served.contains(request)) {
      EXPECT_EQ(run.refused, "");
      EXPECT_EQ(run.status, request == 0x18 ? 0 : request == 0x20 ? 7 : 5);
    } else {
      EXPECT_THAT(run.refused, testing::HasSubstr(SemihostingName(request)));
    }
  }
}

TEST_P(EachRequest, OnUnicornEndsTheRunAndIsNamed) {
  ASSERT_NO_FATAL_FAILURE(Build("-UON_QEMU"));
  for (const uint32_t request : kEveryRequest) {
    const Execution run = Must(RunAgain(program_, trial_, {.argc = request}));
    EXPECT_EQ(run.refused, SemihostingName(request));
    ExpectHostUntouched();
  }
}

INSTANTIATE_TEST_SUITE_P(Semihosting, EachRequest, testing::ValuesIn(kTraps),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace ctxfuzz::programs
