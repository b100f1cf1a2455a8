// `ctxfuzz prove`: correct ports are proved, faulty ones refuted, and no other is either.
#include <gmock/gmock.h>

#include "base/hash.h"
#include "base/process.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

Invocation Prove(const Scratch& scratch, Words arguments) {
  arguments.insert(arguments.begin(), {"prove", "--json", "--jobs", "1"});
  return Ctxfuzz(scratch, arguments);
}

Invocation ProveText(const Scratch& scratch, const std::string& name, const std::string& text,
                     const std::string& target = "cortex-m3") {
  return Prove(scratch, {"--port", scratch.Write(name, text), "--target", target, "--cc", kGccO2,
                         "--time", "3s"});
}

std::string StackFrameWith(const std::string& line, const std::string& instead) {
  const std::string text = Must(ReadFile(SourcePath("corpus/ports/stack-frame.S")));
  EXPECT_THAT(text, HasSubstr(line));
  return ReplaceAll(text, line, instead);
}

class BuiltInPortsOn : public testing::TestWithParam<const char*> {};

TEST_P(BuiltInPortsOn, AreProvedAndCvc5Agrees) {
  for (const Words& contract : {Words{}, Words{"--cooperative"}}) {
    const Scratch scratch;
    Words arguments = {"--target", GetParam(), "--cc", kGccO2};
    Append(arguments, contract);
    const Invocation run = Prove(scratch, arguments);
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    const nlohmann::json proof = run.Json()["proofs"][0];
    EXPECT_EQ(proof["result"], "proved");
    EXPECT_THAT(proof["statement"].dump(), HasSubstr("switched out and later in"));
    EXPECT_THAT(proof["assumptions"].dump(), HasSubstr("Stacks overlap nothing"));
    const Path folder = scratch.path() / proof["path"].get<std::string>();
    const auto record = nlohmann::json::parse(Must(ReadFile(folder / "proof.json")));
    EXPECT_EQ(record["image_xxh128"], HexHash(Must(ReadFile(folder / "image.elf"))));

    Words expected;
    for (const std::string& line : SplitLines(Must(ReadFile(folder / "queries.smt2")))) {
      if (line.starts_with("(set-info :status "))
        expected.push_back(Contains(line, "unsat") ? "unsat" : "sat");
    }
    EXPECT_EQ(expected.size(), record["queries"]);
    EXPECT_TRUE(HasWord(expected, "sat") && HasWord(expected, "unsat"));
    const ProcessResult second =
        Must(RunProcess({"cvc5", "--incremental", folder / "queries.smt2"}, {}));
    EXPECT_EQ(SplitLines(second.out), expected) << second.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Proofs, BuiltInPortsOn,
                         testing::Values("cortex-m0", "cortex-m3", "cortex-m4f", "cortex-m7",
                                         "cortex-m33", "cortex-r5", "cortex-a9", "cortex-a15",
                                         "arm926"));

TEST(Proofs, PortsWithKnownAnswersGetThem) {
  for (const Words& row : ReadTable("corpus/ports/expected.tsv")) {
    const Invocation run = Prove(Scratch(), {"--port", SourcePath("corpus/ports") / row[0],
                                             "--target", row[1], "--cc", kGccO2});
    ASSERT_EQ(run.status, row[2] == "clean" ? 0 : 1) << row[0] << run.out << run.err;
    if (run.status == 1) {
      EXPECT_EQ(run.Json()["findings"][0]["kind"], row[2]) << row[0];
    }
  }
}

TEST(Proofs, NoPlantedFaultOfAPortIsProved) {
  for (const char* fault : {"switch-id-wraps", "switch-to-self", "switch-writes-caller-stack",
                            "entry-misaligned", "frame-padding-dropped", "no-clrex",
                            "high-fp-registers-not-saved", "r12-kept-across-call"}) {
    const Invocation run = Prove(Scratch(), {"--fault", fault});
    EXPECT_EQ(run.status, 1) << fault << run.out << run.err;
  }
}

TEST(Proofs, AFaultThatTakesExactValuesIsRefutedByThemAndReplays) {
  for (const char* fault :
       {"proof-hashed-register", "proof-related-registers", "proof-float-and-integer"}) {
    const Scratch scratch;
    const Invocation run = Prove(scratch, {"--fault", fault});
    ASSERT_EQ(run.status, 1) << fault << run.out << run.err;
    EXPECT_EQ(run.Json()["proofs"][0]["refuted_by"], "the solver's values");
    const Path folder = scratch.path() / run.Json()["findings"][0]["path"].get<std::string>();
    EXPECT_THAT(Must(ReadFile(folder / "sequence.txt")), HasSubstr("\n  hold "));
    EXPECT_EQ(Ctxfuzz(scratch, {"replay", folder}).status, 1) << fault;
  }
}

TEST(Proofs, ARelationWithSpIsRefuted) {
  const Invocation run = ProveText(Scratch(), "port.S",
                                   StackFrameWith("    push {r4-r11, lr}",
                                                  "    add r2, sp, #0x123\n    cmp r2, r7\n    it "
                                                  "eq\n    moveq r8, #0\n    push {r4-r11, lr}"));
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_EQ(run.Json()["proofs"][0]["refuted_by"], "the solver's values");
}

TEST(Proofs, WhatIsNotModelledIsNeitherProvedNorRefuted) {
  const std::pair<std::string, std::string> cases[] = {
      {"    revsh r3, r3", "not modelled, or the core lacks it, at port.S:16  revsh r3, r3"},
      {"    ubfx r3, r4, #0, #6\n1:  subs r3, #1\n    bpl 1b", "a loop on unknown values"}};
  for (const auto& [lines, obstacle] : cases) {
    const Invocation run =
        ProveText(Scratch(), "port.S",
                  StackFrameWith("    push {r4-r11, lr}", lines + "\n    push {r4-r11, lr}"));
    EXPECT_EQ(run.status, 3) << run.out << run.err;
    EXPECT_THAT(run.Json()["proofs"][0]["obstacle"].get<std::string>(), HasSubstr(obstacle));
    EXPECT_EQ(run.Json()["proofs"][0]["result"], "neither");
  }
  const Invocation late = Prove(Scratch(), {"--cc", kGccO2, "--time", "0.001s"});
  EXPECT_EQ(late.status, 3);
  EXPECT_THAT(late.out, HasSubstr("time limit"));
}

TEST(Proofs, APoolThatIsTooSmallIsNotProved) {
  EXPECT_NE(ProveText(Scratch(), "port.S", StackFrameWith(".space 128", ".space 64")).status, 0);
}

TEST(Proofs, APortMayKeepItsOwnPointerToTheRunningTask) {
  const Invocation run = ProveText(Scratch(), "port.c", R"(
#include <stdint.h>
static struct Slot { uint32_t *sp; } slots[32];
__attribute__((used)) struct Slot *running = slots;
__attribute__((used)) struct Slot *slotOf(uint32_t id) { return &slots[id]; }
void ctxInit(uint32_t tid, void (*entry)(void), void *stack_top) {
  slots[tid].sp = (uint32_t *)stack_top - 10;
  slots[tid].sp[9] = (uint32_t)entry;
}
__attribute__((naked)) void ctxSwitch(uint32_t oldtid, uint32_t newtid) {
  __asm__("push {r3-r11, lr}; ldr r4, =running; ldr r2, [r4]; str sp, [r2]; mov r0, r1\n"
          "bl slotOf; str r0, [r4]; ldr sp, [r0]; pop {r3-r11, pc}");
})");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

Invocation ProveControlBlocks(const std::string& storage, const std::string& fault,
                              const char* target = "cortex-m3") {
  return Prove(Scratch(), {"--port", SourcePath("tests/data/control_blocks.c"), "--target", target,
                           "--cc", kGccO2, "-DSTORAGE=" + storage, "-DFAULT=" + fault});
}

TEST(Proofs, ContextsMayBeReachedThroughPointers) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"HEAP", "cortex-a9", "malloc succeeds"},
      {"ZEROED_HEAP", "cortex-m3", "malloc succeeds"},
      {"STACK_TOP", "cortex-m4f", "leaves alone its stack above"},
      {"CONSTANT_TABLE", "cortex-m3", "Only the port's routines"},
      {"VARIABLE_TABLE", "arm926", "Only the port's routines"}};
  for (const auto& [storage, target, assumption] : cases) {
    const Invocation run = ProveControlBlocks(storage, "NONE", target);
    ASSERT_EQ(run.status, 0) << storage << run.out << run.err;
    EXPECT_THAT(run.Json()["proofs"][0]["assumptions"].dump(), HasSubstr(assumption));
  }
}

TEST(Proofs, ContextsThatOverlapAreRefuted) {
  const std::pair<const char*, const char*> cases[] = {
      {"HEAP", "TOO_SMALL"},      {"HEAP", "SHARED"},      {"HEAP", "BOOT_TASK_WRITTEN"},
      {"STACK_TOP", "TOO_SMALL"}, {"STACK_TOP", "SHARED"}, {"CONSTANT_TABLE", "SHARED"}};
  for (const auto& [storage, fault] : cases) {
    const Invocation run = ProveControlBlocks(storage, fault);
    EXPECT_EQ(run.status, 1) << storage << " " << fault << run.out << run.err;
  }
}

TEST(Proofs, EachBuildIsRefutedByARunOfItsOwn) {
  const Scratch scratch;
  const Invocation run = Prove(scratch, {"--port", SourcePath("corpus/ports/stack-frame.S"), "--cc",
                                         kGccO2, "--target", "cortex-m3,cortex-m4f,cortex-m7"});
  Words results;
  const nlohmann::json report = run.Json();
  for (const auto& proof : report["proofs"]) results.push_back(proof["result"]);
  EXPECT_THAT(results, testing::ElementsAre("proved", "refuted", "refuted")) << run.out << run.err;
  for (const auto& finding : report["findings"]) {
    const Invocation again = Ctxfuzz(scratch, {"replay", finding["path"], "--json"});
    EXPECT_EQ(again.Json()["findings"][0]["target"], finding["target"]);
  }
}

TEST(Proofs, ARecordHasAllThatFormat1Had) {
  const Scratch scratch;
  const Invocation run = Prove(scratch, {"--target", "cortex-m3", "--cc", kGccO2});
  const Path folder = scratch.path() / run.Json()["proofs"][0]["path"].get<std::string>();
  const auto record = nlohmann::json::parse(Must(ReadFile(folder / "proof.json")));
  const auto sample = nlohmann::json::parse(Must(ReadFile(SourcePath("tests/data/proof-1.json"))));
  for (const auto& [key, value] : sample.items())
    EXPECT_EQ(record.at(key).type(), value.type()) << key;
  EXPECT_EQ(record["format"], sample["format"]);
}

TEST(Proofs, AKernelsHandlerIsProvedWithItsChoiceUnknown) {
  const Path example = SourcePath("docs/examples/minirtos");
  const Scratch scratch;
  const std::string kernel = scratch.Write(
      "kernel.c", ReplaceAll(Must(ReadFile(example / "kernel.c")), "static struct task *current;",
                             "__attribute__((used)) struct task *current;") +
                      "void os_pick(void) { os_switch(current != NULL ? current->sp : NULL); }\n");
  const std::string handler = R"(
    .syntax unified
    .thumb
    .global PendSV_Handler
    .type PendSV_Handler, %function
PendSV_Handler:
    ldr r3, =current
    ldr r1, [r3]
    cbz r1, 1f
    mrs r0, psp
    stmdb r0!, {r4-r11}
    str r0, [r1]
1:  mov r4, r3
    bl os_pick
    ldr r1, [r4]
    ldr r0, [r1]
    ldmia r0!, {r4-r11}
    msr psp, r0
    mvn lr, #2
    bx lr
)";
  const auto prove = [&](const std::string& port, const Words& more) {
    Words arguments = {"--api",    example / "binding.c",
                       "--source", kernel,
                       "--source", scratch.Write("port.S", port),
                       "-I",       example,
                       "--target", "cortex-m3",
                       "--cc",     kGccO2};
    Append(arguments, more);
    return Prove(scratch, arguments);
  };
  const Words symbols = {"--current", "current", "--next", "os_pick"};
  const Invocation correct = prove(handler, symbols);
  EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
  const Invocation faulty = prove(ReplaceAll(handler, "{r4-r11}", "{r4-r10, r12}"), symbols);
  ASSERT_EQ(faulty.status, 1) << faulty.out << faulty.err;
  EXPECT_EQ(faulty.Json()["findings"][0]["registers"], nlohmann::json({"r11"}));
  const Invocation unknown = prove(handler, {});
  EXPECT_EQ(unknown.status, 3);
  EXPECT_THAT(unknown.out, HasSubstr("Give --current and --next"));
}

TEST(Proofs, ACampaignShowsProvedBesideFuzzed) {
  const Scratch scratch;
  scratch.Write("ctxfuzz.toml", "[[switch]]\ntargets = [\"cortex-m3\"]\n");
  const Invocation run = Ctxfuzz(scratch, {"run", "ctxfuzz.toml", "--runs", "200", "--cc", kGccO2,
                                           "--out", "night", "--json"});
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  const nlohmann::json search = run.Json()["searches"][0];
  EXPECT_EQ(search["proofs"]["proved"], 1);
  EXPECT_GT(search["operations"], 0);
  EXPECT_EQ(Ctxfuzz(scratch, {"merge", "night", "--out", "all"}).status, 0);
  for (const char* folder : {"night/proofs", "all/proofs"})
    EXPECT_FALSE(
        std::filesystem::is_empty(scratch.path() / folder / search["name"].get<std::string>()));
  EXPECT_THAT(Must(ReadFile(scratch.path() / "night/report.html")), HasSubstr("proved in 1 build"));
}

}  // namespace
}  // namespace ctxfuzz
