#include "bench/compilers/meter.h"

#include <gmock/gmock.h>

#include "base/resources.h"
#include "bench/compilers/measure.h"
#include "emu/qemu/qemu.h"
#include "emu/unicorn/open.h"
#include "tests/support.h"

namespace ctxfuzz::bench {
namespace {

const char* const kGcc = "arm-none-eabi-gcc -O2";

// Counts `routine`, which is written with the cycles of each of its instructions in a comment.
Tally Count(const std::string& target_name, const std::string& routine) {
  const Scratch scratch;
  const std::string source = scratch.Write("count.S", R"(
    .syntax unified
    .macro function name
    .global \name
    .type \name, %function
\name:
    .endm
    function cf_boot
    ldr r0, =0x20000000
    bl routine
    bkpt
    .ltorg
    function routine
)" + routine);
  const Target& target = *Must(FindTarget(target_name));
  const Path start = Must(ResourceDirectory()) / "guest/runtime/start.S";
  const Artifact built =
      Must(Build(target, Must(ParseConfig(kGcc)), {.units = {{source}, {start}}}));
  EXPECT_TRUE(built.built()) << built.diagnostics;
  const Image image = Must(Image::Load(built.path));
  const auto machine = Must(OpenMachine(target, image));
  Meter meter(target, image);
  meter.Attach(*machine, nullptr);
  meter.Open();
  EXPECT_EQ(machine->Run(meter, 1000).reason, StopReason::kBreakpoint);
  return meter.tally();
}

const char* const kThumb1 = R"(
    push {r4, r5, lr}   @ M0 4, M3 4
    cpsid i             @ 1, 1
    movs r1, #3         @ 1, 1
1:  ldr r2, [r0]        @ 2, 2, three times
    strb r2, [r0, #4]   @ 2, 2, three times
    subs r1, #1         @ 1, 1, three times
    bne 1b              @ 3 + 3 + 1 on both
    cpsie i             @ 1, 1
    mrs r3, primask     @ 4, 1
    bl 2f               @ 4, 3
    pop {r4, r5, pc}    @ 6, 6
2:  ldm r0!, {r1, r2}   @ 3, 3
    bx lr               @ 3, 3
)";

TEST(Meter, AgreesWithACountByHand) {
  for (const auto& [target, cycles] : {std::pair("cortex-m0", 49), {"cortex-m3", 45}}) {
    const Tally tally = Count(target, kThumb1);
    EXPECT_EQ(tally.instructions, 21);
    EXPECT_EQ(tally.loads, 8);
    EXPECT_EQ(tally.stores, 6);
    EXPECT_EQ(tally.cycles, cycles);
    EXPECT_EQ(tally.masked, 14);
    EXPECT_EQ(tally.handler_stack, 12);
  }
}

TEST(Meter, CountsSkippedInstructionsButNotTheirAccesses) {
  const std::string routine = R"(
    cmp r0, #0          @ 1
    itte eq             @ 1
    ldreq r1, [r0]      @ 1
    streq r1, [r0]      @ 1
    ldrdne r2, r3, [r0] @ 3
    vpush {d8-d9}       @ 5
    vpop {d8-d9}        @ 5
    ldrex r1, [r0]      @ 2
    strex r2, r1, [r0]  @ 2
    mla r1, r1, r1, r1  @ 1
    bx lr               @ 3
)";
  const Tally thumb = Count("cortex-m4f", routine);
  EXPECT_EQ(thumb.instructions, 11);
  EXPECT_EQ(thumb.cycles, 25);
  const Tally arm = Count("cortex-a9", routine);
  EXPECT_EQ(arm.instructions, 10) << "ARM state has no IT";
  EXPECT_EQ(arm.cycles, 0);
  for (const Tally& tally : {thumb, arm}) {
    EXPECT_EQ(tally.loads, 7);
    EXPECT_EQ(tally.stores, 5);
  }
}

TEST(Meter, ChargesForEnteringAndLeavingAHandler) {
  const Tally tally = Count("cortex-m3", R"(
    svc #0              @ 12
    bx lr               @ 3
    function SVC_Handler
    bx lr               @ 3 + 10
)");
  EXPECT_EQ(tally.instructions, 3);
  EXPECT_EQ(tally.cycles, 28);
  EXPECT_EQ(tally.stores, 0);
  EXPECT_EQ(tally.handler_stack, 32);
}

// QEMU logs each instruction that it runs at an address of the kernel's. Two lengths of run differ
// by whole switches.
TEST(Meter, AgreesWithQemuOnASwitchThroughPendSv) {
  const Target& target = *Must(FindTarget("cortex-m3"));
  const Config config = Must(ParseConfig(kGcc));
  KernelUnderTest kernel = ReferenceKernel(true);
  kernel.own = {.units = {{SourcePath("guest/ports/preemptive_v7m.S")}}};
  Report report;
  Progress progress;
  const Measurement measured =
      Must(Measure(kernel, {{&target, config}}, {&AllScenarios()[0]}, {}, report, progress));

  kernel.own.link_flags = {"-Wl,--wrap=cf_boot"};
  const auto on_qemu = [&](int switches) {
    const std::string source =
        fmt::format("#define SWITCHES {}\n{}", switches, *FindResource("guest/bench/standalone.c"));
    const KernelBuild build =
        Must(BuildKernel(kernel, target, config, {source, {"__wrap_cf_boot"}}));
    std::vector<uint32_t> addresses;
    for (const Symbol& function : build.image->symbols()) {
      if (!function.is_function || !IsUnderTest(function)) continue;
      for (uint32_t at = 0; at < function.size; at += 2) addresses.push_back(function.address + at);
    }
    QemuRun run = Must(RunOnQemu(target, build.artifact.path, Seconds(60), addresses));
    EXPECT_EQ(run.status, 0);
    // It starts an instruction again, and logs it again, on finding that it touches a device.
    const auto same = [](const auto& a, const auto& b) { return a.values == b.values; };
    return static_cast<double>(std::unique(run.probes.begin(), run.probes.end(), same) -
                               run.probes.begin());
  };
  const double each = (on_qemu(30) - on_qemu(10)) / 20;
  EXPECT_GT(each, 50);
  // The program for QEMU has the binding's cf_yield inlined in its own loop.
  const Score& score = measured.results.entries[0].scores[0];
  EXPECT_EQ(*score.Figure("instructions") - score.by_function.at("cf_yield"), each);
}

}  // namespace
}  // namespace ctxfuzz::bench
