// Each patch is read back by the disassembler.
#include "fuzz/kernel/sensitivity/patches.h"

#include <gmock/gmock.h>

#include "arch/it_block.h"
#include "emu/debug/disassemble.h"
#include "fuzz/kernel/sensitivity/mutations.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

using Halfwords = std::vector<uint16_t>;
using Patcher = std::optional<CodePatch> (*)(const ThumbInstruction&);

const Target& CortexM3() { return *Must(FindTarget("cortex-m3")); }

Image ImageOfHalfwords(const Halfwords& halfwords) {
  std::vector<uint8_t> bytes;
  for (const uint16_t half : halfwords)
    bytes.insert(bytes.end(), {static_cast<uint8_t>(half), static_cast<uint8_t>(half >> 8)});
  return Image::FromCode(bytes, 1);
}

std::optional<Image> Patched(Patcher patcher, const Halfwords& halfwords) {
  const Image image = ImageOfHalfwords(halfwords);
  const std::optional<CodePatch> patch = patcher(DecodeThumb(CortexM3(), image, 0, 2).at(0));
  return patch ? std::optional(Mutated(image, {*patch})) : std::nullopt;
}

std::string TextAfter(Patcher patcher, const Halfwords& halfwords) {
  const std::optional<Image> image = Patched(patcher, halfwords);
  return image ? Disassemble(CortexM3(), *image, 0).text : "none";
}

TEST(Patches, EachBranchGetsTheOppositeAndTheNeighbouringCondition) {
  const std::array<const char*, 3> rows[] = {
      {"eq", "ne", ""},   {"ne", "eq", ""},   {"hs", "lo", "hi"}, {"lo", "hs", "ls"},
      {"mi", "pl", ""},   {"pl", "mi", ""},   {"vs", "vc", ""},   {"vc", "vs", ""},
      {"hi", "ls", "hs"}, {"ls", "hi", "lo"}, {"ge", "lt", "gt"}, {"lt", "ge", "le"},
      {"gt", "le", "ge"}, {"le", "gt", "lt"}};
  for (size_t code = 0; code < std::size(rows); ++code) {
    const auto [own, opposite, neighbour] = rows[code];
    const std::pair<Halfwords, const char*> forms[] = {
        {{static_cast<uint16_t>(0xd00e | code << 8)}, " #0x20"},
        {{static_cast<uint16_t>(0xf000 | code << 6), 0x81fe}, ".w #0x400"}};
    for (const auto& [branch, rest] : forms) {
      ASSERT_EQ(Disassemble(CortexM3(), ImageOfHalfwords(branch), 0).text,
                fmt::format("b{}{}", own, rest));
      EXPECT_EQ(TextAfter(InvertCondition, branch), fmt::format("b{}{}", opposite, rest));
      EXPECT_EQ(TextAfter(MoveBound, branch),
                *neighbour == '\0' ? "none" : fmt::format("b{}{}", neighbour, rest));
    }
  }
}

TEST(Patches, CbzAndCbnzTradePlaces) {
  EXPECT_EQ(TextAfter(InvertCondition, {0xb173}), "cbnz r3, #0x20");
  EXPECT_EQ(TextAfter(InvertCondition, {0xbb03}), "cbz r3, #0x44");
  EXPECT_EQ(TextAfter(MoveBound, {0xb173}), "none");
}

TEST(Patches, EachInstructionOfAnItBlockGetsTheOppositeCondition) {
  for (uint16_t state = 1; state < 0xe0; ++state) {
    if (ItLength(state) == 0) continue;
    const uint8_t after =
        Patched(InvertCondition, {static_cast<uint16_t>(0xbf00 | state)})->Bytes(0, 1)[0];
    ASSERT_EQ(ItLength(after), ItLength(state));
    for (int i = 0; i < ItLength(state); ++i)
      EXPECT_EQ(ItAdvance(after, i) >> 4, (ItAdvance(state, i) >> 4) ^ 1) << state;
  }
  EXPECT_EQ(TextAfter(MoveBound, {0xbfac}), "ite gt");
  EXPECT_EQ(TextAfter(MoveBound, {0xbf35}), "itete ls");
}

TEST(Patches, WhatOnlyLooksConditionalIsLeftAlone) {
  // UDF, SVC, NOP, WFI, B, MSR, DSB, B.W, BL and IT AL.
  for (const Halfwords& code : std::vector<Halfwords>{{0xde00},
                                                      {0xdf00},
                                                      {0xbf00},
                                                      {0xbf30},
                                                      {0xe7fe},
                                                      {0xf383, 0x8811},
                                                      {0xf3bf, 0x8f4f},
                                                      {0xf000, 0xb800},
                                                      {0xf000, 0xf800},
                                                      {0xbfe8}}) {
    EXPECT_EQ(TextAfter(InvertCondition, code), "none") << code[0];
    EXPECT_EQ(TextAfter(MoveBound, code), "none") << code[0];
  }
}

TEST(Patches, ANopFillsItsPlaceWithWhatTheCoreHas) {
  const auto text = [](const char* core, uint32_t size) {
    const Target& target = *Must(FindTarget(core));
    const Image image = Image::FromCode(Nop(target, true, size), 1);
    Words lines;
    for (const ThumbInstruction& instruction : DecodeThumb(target, image, 0, size))
      lines.push_back(Disassemble(target, image, instruction.address).text);
    return Join(lines, "; ");
  };
  EXPECT_EQ(text("cortex-m3", 2), "mov r8, r8");
  EXPECT_EQ(text("cortex-m3", 4), "nop.w");
  EXPECT_EQ(text("cortex-m0", 4), "mov r8, r8; mov r8, r8");
}

}  // namespace
}  // namespace ctxfuzz
