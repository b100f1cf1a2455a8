// Loads and stores next to each other, which compilers pair up, merge, vectorise and pipeline. All
// go through one union, so that any width may read what another wrote.
#include <algorithm>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

using L = uint64_t;

struct Lane {
  char member;
  const char* type;
  uint32_t bytes;
};

constexpr Lane kLanes[] = {{'w', "u32", 4},
                           {'b', "unsigned char", 1},
                           {'h', "unsigned short", 2},
                           {'d', "unsigned long long", 8}};

// Declares a pointer to the union, whose target the compiler cannot know.
std::string Open(Writer& w) {
  w.prelude.Add(
      Prelude::Role::kOwn,
      fmt::format("union store {{ unsigned char b[{}]; unsigned short h[{}]; u32 w[{}]; "
                  "unsigned long long d[{}]; }} store = {{\"{}\"}}, *volatile where = "
                  "&store;",
                  kStoreBytes, kStoreBytes / 2, kStoreBytes / 4, kStoreBytes / 8, kStoreText));
  const std::string name = w.Fresh("q");
  w.Line(fmt::format("union store *{} = where;", name));
  return name;
}

L Load(const Writer& w, uint32_t offset, uint32_t bytes) {
  L value = 0;
  for (uint32_t i = bytes; i-- > 0;) value = value << 8 | w.model.store.at(offset + i);
  return value;
}

void Store(Writer& w, uint32_t offset, uint32_t bytes, L value) {
  for (uint32_t i = 0; i < bytes; ++i) w.model.store.at(offset + i) = value >> 8 * i & 0xff;
}

// An element as a u32. `index` gives the text, and the value, of its subscript.
Value Element(const Writer& w, const std::string& pointer, const Lane& lane, const Value& index) {
  const L value = Load(w, index.value * lane.bytes, lane.bytes);
  const std::string text = fmt::format("{}->{}[{}]", pointer, lane.member, index.text);
  if (lane.bytes < 8) return {"(u32)" + text, static_cast<uint32_t>(value)};
  return {fmt::format("(u32)({0} >> 32 ^ {0})", text), static_cast<uint32_t>(value >> 32 ^ value)};
}

Value Number(uint32_t value) { return {std::to_string(value), value}; }

// Reads the words at both ends of what was written, and those just outside.
void ReadBack(Writer& w, Random& random, uint32_t offset, uint32_t bytes) {
  const uint32_t first = offset / 4;
  const uint32_t last = (offset + bytes - 1) / 4;
  const uint32_t beyond = std::min(last + 1, kStoreBytes / 4 - 1);
  const auto word = [&](uint32_t index) { return static_cast<uint32_t>(Load(w, 4 * index, 4)); };
  w.Line(w.Accumulate(random, {fmt::format("where->w[{}] + 3 * where->w[{}] + 5 * where->w[{}]",
                                           first, last, beyond),
                               word(first) + 3 * word(last) + 5 * word(beyond)}));
}

// As in saving or restoring a context.
void WriteNeighbours(Writer& w, const Statement& statement, Random& random) {
  const Lane& lane = kLanes[statement.amount & 3];
  const std::string pointer = Open(w);
  const uint32_t count = 2 + (statement.amount >> 4);
  const uint32_t first = random.Below(kStoreBytes / 8 - count);
  const bool downwards = random.Percent(30);
  Words parts;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t index = first + (downwards ? count - 1 - i : i);
    const size_t variable = w.PickInteger(random);
    const Value value = random.Percent(25) ? Number(random.Below(300)) : w.Integer(variable);
    if (Bit(statement, 2) && (!Bit(statement, 3) || random.Percent(50))) {
      Store(w, index * lane.bytes, lane.bytes, value.value);
      parts.push_back(fmt::format("{}->{}[{}] = {};", pointer, lane.member, index, value.text));
    } else {
      const Value element = Element(w, pointer, lane, Number(index));
      w.model.integers[variable] ^= element.value;
      parts.push_back(fmt::format("v{} ^= {};", variable, element.text));
    }
  }
  w.Line(Join(parts, " "));
  if (Bit(statement, 2)) ReadBack(w, random, first * lane.bytes, count * lane.bytes);
}

// Of a size that is known, so that it may be done in line.
void WriteBlock(Writer& w, const Statement& statement, Random& random) {
  constexpr uint32_t kHalf = kStoreBytes / 2;
  const std::string pointer = Open(w);
  const uint32_t step = Bit(statement, 0) ? 1 : 4;
  const uint32_t size = random.Between(1, kHalf - 12);
  const uint32_t from = random.Below(12) / step * step;
  const uint32_t to = random.Below(12) / step * step + (Bit(statement, 1) ? 0 : kHalf);
  const Value filler = random.Percent(50) ? w.AnyInteger(random) : Number(random.Below(2) * 0xa5);
  const auto before = w.model.store;
  for (uint32_t i = 0; i < size; ++i)
    w.model.store[to + i] = Bit(statement, 2) ? filler.value & 0xff : before[from + i];
  const char* copy = Bit(statement, 1) ? "move" : "cpy";
  w.Line(fmt::format(
      "__builtin_mem{}({}->b + {}, {}, {});", Bit(statement, 2) ? "set" : copy, pointer, to,
      Bit(statement, 2) ? filler.text : fmt::format("{}->b + {}", pointer, from), size));
  ReadBack(w, random, to, size);
}

// As in reading the header of a packet.
void WriteUnaligned(Writer& w, const Statement& statement, Random& random) {
  const Lane& lane = kLanes[statement.amount & 3];
  const std::string type = w.prelude.Declare(
      Prelude::Role::kType, "packet",
      fmt::format("struct __attribute__((packed, may_alias)) @ {{ {} a, b; }};", lane.type));
  const std::string pointer = Open(w);
  const uint32_t offset = random.Below(kStoreBytes - 16);
  const std::string packet = fmt::format("((struct {} *)({}->b + {}))", type, pointer, offset);
  const Value value = w.AnyInteger(random);
  const L sum = Load(w, offset, lane.bytes) + value.value;
  if (Bit(statement, 2)) {
    Store(w, offset + lane.bytes, lane.bytes, sum);
    w.Line(fmt::format("{0}->b = {0}->a + {1};", packet, value.text));
    return ReadBack(w, random, offset + lane.bytes, lane.bytes);
  }
  const L both = Load(w, offset, lane.bytes) ^ Load(w, offset + lane.bytes, lane.bytes) >> 3;
  w.Line(w.Accumulate(random,
                      {fmt::format("{0}->a ^ {0}->b >> 3", packet), static_cast<uint32_t>(both)}));
}

// A symbol plus an offset, at the edges of what relocations can hold.
void WriteAddress(Writer& w, const Statement&, Random& random) {
  constexpr uint32_t kOffsets[] = {1, 255, 256, 4095, 0x7fff, 0x8000, 0xffff, 0x10000, 0x1234567};
  const uint32_t offset = random.Pick(kOffsets) * (random.Percent(30) ? ~0U : 1U);
  const std::string pointer = Open(w);
  const std::string name = w.Fresh("t");
  w.Line(fmt::format(R"(u32 {0} = (u32)&store + {1:#x}u; __asm__("" : "+r"({0}));)", name, offset));
  w.KeepAlive({fmt::format("({} - (u32){})", name, pointer), offset});
}

// A loop that maps or sums elements. Its source and destination may overlap.
void WriteSweep(Writer& w, const Statement& statement, Random& random) {
  const Lane& source = kLanes[statement.amount & 3];
  const Lane& target = Bit(statement, 2) ? random.Pick(kLanes) : source;
  const uint32_t room = kStoreBytes / std::max(source.bytes, target.bytes);
  const std::string pointer = Open(w);
  const std::string counter = w.Fresh("i");
  const std::string total = w.Fresh("t");
  const Value limit = w.AnyInteger(random);
  const Value operand = w.AnyInteger(random);
  const uint32_t mask = room / 2 - 1;
  const Value count = Bit(statement, 3)
                          ? Number(1 + random.Below(room / 2))
                          : Value{fmt::format("({} & {})", limit.text, mask), limit.value & mask};
  const uint32_t shift = random.Percent(50) ? room / 2 : random.Below(4);
  const bool pairwise = random.Percent(50);
  const uint64_t seed = random.Next();
  const auto turn = [&](uint32_t i) {
    Random choices(seed);
    const Value next = Element(w, pointer, source, {counter + " + 1", i + 1});
    return Combine(choices, Element(w, pointer, source, {counter, i}), pairwise ? next : operand);
  };
  uint32_t sum = 0;
  for (uint32_t i = 0; i < count.value; ++i) {
    const uint32_t value = turn(i).value;
    sum += value;
    if (Bit(statement, 4)) Store(w, (i + shift) * target.bytes, target.bytes, value);
  }
  const std::string place =
      Bit(statement, 4) ? fmt::format("{}->{}[{} + {}] =", pointer, target.member, counter, shift)
                        : total + " +=";
  w.Line(fmt::format("u32 {0} = 0; for (u32 {1} = 0; {1} < {2}; {1}++) {3} {4};", total, counter,
                     count.text, place, turn(0).text));
  if (Bit(statement, 4)) return ReadBack(w, random, shift * target.bytes, room / 4 * target.bytes);
  w.Line(w.Accumulate(random, {total, sum}));
}

struct LaneOperator {
  const char* text;  // Of vectors {0} and {1}, of type {2}.
  L (*model)(L a, L b);
};

constexpr LaneOperator kLaneOperators[] = {
    {"{0} + {1}", [](L a, L b) { return a + b; }},
    {"{0} * {1} - {0}", [](L a, L b) { return a * b - a; }},
    {"{0} & ~{1}", [](L a, L b) { return a & ~b; }},
    {"{0} >> ({1} & 7)", [](L a, L b) { return a >> (b & 7); }},
    {"{0} << 3 | {1} >> 5", [](L a, L b) { return a << 3 | b >> 5; }},
    {"{0} / ({1} | 1)", [](L a, L b) { return a / (b | 1); }},
    {"({2})({0} > {1}) & {0}", [](L a, L b) { return a > b ? a : 0; }},
    {"({2})({0} == {1}) - {1}", [](L a, L b) { return (a == b ? ~L{0} : 0) - b; }},
};

std::string LanesType(Writer& w, const Lane& lane, uint32_t count) {
  return w.prelude.Declare(
      Prelude::Role::kType, "Lanes",
      fmt::format("typedef {} @ __attribute__((vector_size({})));", lane.type, count * lane.bytes));
}

// The result stays live, in a NEON register or in several others, until its block ends.
void WriteVector(Writer& w, const Statement& statement, Random& random) {
  constexpr uint32_t kSizes[] = {16, 8, 32, 16};
  const Lane& lane = kLanes[statement.amount & 3];
  const uint32_t size = kSizes[statement.amount >> 2 & 3];
  const uint32_t count = size / lane.bytes;
  const std::string type = LanesType(w, lane, count);
  const std::string pointer = Open(w);
  const std::string a = w.Fresh("y");
  const std::string b = w.Fresh("y");
  const uint32_t offsets[] = {4 * random.Below(8), 4 * random.Below(16)};
  const LaneOperator& op = random.Pick(kLaneOperators);
  const Value inserted = w.AnyInteger(random);
  const uint32_t place = random.Below(count);
  const L mask = ~L{0} >> (64 - 8 * lane.bytes);
  const auto result = [&](uint32_t i) {
    const L left = Load(w, offsets[0] + i * lane.bytes, lane.bytes);
    const L right = Load(w, offsets[1] + i * lane.bytes, lane.bytes);
    return static_cast<uint32_t>(op.model(left, i == place ? inserted.value & mask : right) & mask);
  };
  w.Line(fmt::format(
      "{0} {1}, {2}; __builtin_memcpy(&{1}, {3}->b + {4}, {6}); __builtin_memcpy(&{2}, {3}->b + "
      "{5}, {6}); {2}[{7}] = {8}; {1} = {9};",
      type, a, b, pointer, offsets[0], offsets[1], size, place, inserted.text,
      fmt::format(fmt::runtime(op.text), a, b, type)));
  const Value any = Bit(statement, 4) ? w.AnyInteger(random) : Number(place);
  const std::string index = w.Fresh("i");
  w.Line(fmt::format("u32 {} = {} % {};", index, any.text, count));
  w.KeepAlive({fmt::format("((u32){0}[{1}] + 3 * (u32){0}[{2}])", a, index, count - 1),
               result(any.value % count) + 3 * result(count - 1)});
}

// Picks lanes of two vectors, mostly as one NEON instruction nearly could, and converts them.
void WriteShuffle(Writer& w, const Statement& statement, Random& random) {
  using Order = uint32_t (*)(uint32_t lane, uint32_t lanes, uint32_t k);
  constexpr Order kOrders[] = {
      [](uint32_t i, uint32_t, uint32_t k) { return i + k; },
      [](uint32_t i, uint32_t, uint32_t k) { return i ^ k; },
      [](uint32_t i, uint32_t, uint32_t k) { return 2 * i + k % 2; },
      [](uint32_t i, uint32_t n, uint32_t k) { return i / 2 + i % 2 * n + k % 2 * n / 2; },
      [](uint32_t i, uint32_t n, uint32_t k) { return (i & ~1U) + i % 2 * n + k % 2; },
      [](uint32_t, uint32_t, uint32_t k) { return k; }};
  const Lane& source = kLanes[statement.amount & 3];
  const Lane& target = Bit(statement, 2) ? kLanes[statement.seed % 4] : source;
  const uint32_t count =
      std::min(32 / target.bytes, std::max(2U, (Bit(statement, 3) ? 8 : 16) / source.bytes));
  const std::string from = LanesType(w, source, count);
  const std::string to = LanesType(w, target, count);
  const std::string pointer = Open(w);
  const std::string name = w.Fresh("y");
  const Order order = random.Pick(kOrders);
  const uint32_t k = random.Below(2 * size_t{count});
  const uint32_t odd = random.Below(count);
  const uint32_t stray = random.Below(2 * size_t{count});
  constexpr uint32_t kHalf = kStoreBytes / 2;
  Words lanes;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t lane = Bit(statement, 4) && i == odd ? stray : order(i, count, k) % (2 * count);
    lanes.push_back(fmt::format("{}[{}][{}]", name, lane / count, lane % count));
    Store(w, kHalf + i * target.bytes, target.bytes, Load(w, lane * source.bytes, source.bytes));
  }
  w.Line(
      fmt::format("{0} {1}[2]; __builtin_memcpy({1}, {2}, sizeof {1}); {3} {1}c = "
                  "__builtin_convertvector((({0}){{{4}}}), {3}); "
                  "__builtin_memcpy({2}->b + {5}, &{1}c, sizeof {1}c);",
                  from, name, pointer, to, Join(lanes, ", "), kHalf));
  for (uint32_t i = 0; i < count * target.bytes; i += 8) ReadBack(w, random, kHalf + i, 8);
}

constexpr StatementKind kMemoryKinds[] = {
    {"address", WriteAddress, 2},
    {"lanes", WriteShuffle, 1, kNotInHandler | kForVectorUnit, 5},
    {"neighbours", WriteNeighbours, 5, 0, 6},
    {"block", WriteBlock, 3, 0, 3},
    {"unaligned", WriteUnaligned, 2, 0, 3},
    {"sweep", WriteSweep, 4, 0, 5},
    {"lanes", WriteVector, 4, kNotInHandler, 5},
};

}  // namespace

std::span<const StatementKind> MemoryStatements() { return kMemoryKinds; }

}  // namespace ctxfuzz::programs::frames
