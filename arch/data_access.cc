// From the encodings in the ARMv7-M Architecture Reference Manual, chapters A5 and A6.
#include "arch/data_access.h"

#include <bit>

#include "arch/registers.h"

namespace ctxfuzz {
namespace {

constexpr int32_t BitsAt(uint32_t bits, int first, int width) {
  return static_cast<int32_t>(bits >> first & ((1U << width) - 1));
}

DataAccess AccessAt(int size, bool store, int base, int32_t offset) {
  return {static_cast<uint16_t>(size), store, static_cast<uint8_t>(base), offset};
}

DataAccess Indexed(DataAccess access, int index, int shift) {
  access.index = static_cast<uint8_t>(index);
  access.shift = static_cast<uint8_t>(shift);
  return access;
}

DataAccess OfNarrow(uint32_t bits) {
  const bool store = BitsAt(bits, 11, 1) == 0;
  const int base = BitsAt(bits, 3, 3);
  switch (bits >> 12) {
    case 0x4:
      return store ? DataAccess() : AccessAt(4, false, kPc, 4 * BitsAt(bits, 0, 8));
    case 0x5: {
      constexpr int kSizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
      const int operation = BitsAt(bits, 9, 3);
      return Indexed(AccessAt(kSizes[operation], operation < 3, base, 0), BitsAt(bits, 6, 3), 0);
    }
    case 0x6:
      return AccessAt(4, store, base, 4 * BitsAt(bits, 6, 5));
    case 0x7:
      return AccessAt(1, store, base, BitsAt(bits, 6, 5));
    case 0x8:
      return AccessAt(2, store, base, 2 * BitsAt(bits, 6, 5));
    case 0x9:
      return AccessAt(4, store, kSp, 4 * BitsAt(bits, 0, 8));
    case 0xb: {
      const int size = (bits & 0x0600) == 0x0400 ? 4 * std::popcount(bits & 0x1ff) : 0;
      return AccessAt(size, store, kSp, store ? -size : 0);
    }
    case 0xc:
      return AccessAt(4 * std::popcount(bits & 0xff), store, BitsAt(bits, 8, 3), 0);
    default:
      return {};
  }
}

DataAccess OfSingle(uint32_t bits, bool store, int base) {
  const int size = 1 << BitsAt(bits, 21, 2);
  // PLD and PLI never fault.
  if (!store && size < 4 && BitsAt(bits, 12, 4) == kPc) return {};
  const int32_t wide = BitsAt(bits, 0, 12);
  if (BitsAt(bits, 23, 1) != 0) return AccessAt(size, store, base, wide);
  if (base == kPc) return AccessAt(size, store, base, -wide);
  if (BitsAt(bits, 11, 1) == 0)
    return Indexed(AccessAt(size, store, base, 0), BitsAt(bits, 0, 4), BitsAt(bits, 4, 2));
  const int32_t offset = BitsAt(bits, 9, 1) != 0 ? BitsAt(bits, 0, 8) : -BitsAt(bits, 0, 8);
  DataAccess access = AccessAt(size, store, base, BitsAt(bits, 10, 1) != 0 ? offset : 0);
  access.unprivileged = BitsAt(bits, 8, 3) == 6;
  return access;
}

DataAccess OfWide(uint32_t bits) {
  const bool before = BitsAt(bits, 24, 1) != 0;
  const bool up = BitsAt(bits, 23, 1) != 0;
  const bool writes_back = BitsAt(bits, 21, 1) != 0;
  const bool store = BitsAt(bits, 20, 1) == 0;
  const int base = BitsAt(bits, 16, 4);
  const int32_t words = 4 * BitsAt(bits, 0, 8);
  if ((bits & 0xfe000000) == 0xf8000000) return OfSingle(bits, store, base);
  if ((bits & 0xfe400000) == 0xe8000000) {
    const int size = 4 * std::popcount(bits & 0xffff);
    return AccessAt(size, store, base, before ? -size : 0);
  }
  if ((bits & 0xfe000e00) == 0xec000a00 && (before || up)) {
    if (before && !writes_back)
      return AccessAt(4 << BitsAt(bits, 8, 1), store, base, up ? words : -words);
    // An odd count of words leaves the last of them alone, if the registers are doubles.
    return AccessAt(words & ~(4 * BitsAt(bits, 8, 1)), store, base, before ? -words : 0);
  }
  if ((bits & 0xfe400000) != 0xe8400000) return {};
  if (before || writes_back) return AccessAt(8, store, base, !before ? 0 : up ? words : -words);
  // LDREX and STREX, unless it is TT.
  if (!up) return AccessAt(BitsAt(bits, 12, 4) == kPc ? 0 : 4, store, base, words);
  const int operation = BitsAt(bits, 4, 4);
  // TBB and TBH.
  if (operation < 2)
    return Indexed(AccessAt(1 << operation, false, base, 0), BitsAt(bits, 0, 4), operation);
  return AccessAt(1 << (operation & 3), store, base, 0);
}

}  // namespace

DataAccess DataAccessOf(const Instruction& instruction, uint32_t pc) {
  DataAccess access = instruction.size == 2 ? OfNarrow(instruction.bits) : OfWide(instruction.bits);
  // pc reads 4 ahead. A literal's is rounded down to a word, and a branch table's is not.
  if (access.base == kPc)
    access.offset += 4 - (access.index == DataAccess::kNoIndex ? BitsAt(pc, 0, 2) : 0);
  return access;
}

DataAccess ArmStoreOf(const Instruction& instruction) {
  const uint32_t bits = instruction.bits;
  const auto at = [&](int size, int offset) {
    return AccessAt(size, true, BitsAt(bits, 16, 4),
                    BitsAt(bits, 24, 1) * (BitsAt(bits, 23, 1) != 0 ? offset : -offset));
  };
  // SRS, and the stores of Advanced SIMD.
  if (bits >> 28 == 0xf)
    return {.store = (bits & 0x0e500000) == 0x08400000 || (bits & 0x0f300000) == 0x04000000};
  if (BitsAt(bits, 20, 1) != 0) return {};
  if ((bits & 0x0e000000) == 0x04000000)
    return at(BitsAt(bits, 22, 1) != 0 ? 1 : 4, BitsAt(bits, 0, 12));
  // STRH and STRD.
  const bool extra = (bits & 0x0e0000b0) == 0x000000b0;
  if (extra && BitsAt(bits, 22, 1) != 0)
    return at(BitsAt(bits, 6, 1) != 0 ? 8 : 2, BitsAt(bits, 8, 4) << 4 | BitsAt(bits, 0, 4));
  if ((bits & 0x0f900ff0) == 0x01800f90) return at(ExclusiveStoreOf(instruction).size, 0);
  const int group = BitsAt(bits, 25, 3);
  return {.store = extra || group == 4 || group == 6 || (group == 3 && BitsAt(bits, 4, 1) == 0)};
}

ExclusiveStore ExclusiveStoreOf(const Instruction& instruction) {
  const uint32_t bits = instruction.bits;
  const int base = BitsAt(bits, 16, 4);
  if (!instruction.thumb) {
    constexpr uint8_t kSizes[] = {4, 8, 1, 2};
    const int value = BitsAt(bits, 0, 4);
    return {BitsAt(bits, 12, 4), value, value | 1, base, 0, kSizes[BitsAt(bits, 21, 2)]};
  }
  if (BitsAt(bits, 23, 1) == 0)
    return {BitsAt(bits, 8, 4), BitsAt(bits, 12, 4), 0, base, 4 * (bits & 0xff), 4};
  const auto size = static_cast<uint8_t>(1 << BitsAt(bits, 4, 2));
  return {BitsAt(bits, 0, 4), BitsAt(bits, 12, 4), BitsAt(bits, 8, 4), base, 0, size};
}

}  // namespace ctxfuzz
