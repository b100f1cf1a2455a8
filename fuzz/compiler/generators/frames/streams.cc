// Loops as signal processing has them, for the vectorisers: strides, gathers, predicates,
// saturation and reductions. Source and destination are two objects, so no check of their addresses
// stands in a vectoriser's way.
#include <algorithm>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

constexpr uint32_t kStreamWords = 80;
constexpr uint32_t kMostTurns = 18;  // At a stride of 4, they stay within the words.
constexpr uint32_t kMultiplier = 1664525;
constexpr uint32_t kIncrement = 1013904223;

// The bits of an amount. Each that is clear gives the plainest choice.
enum StreamBit : uint8_t {
  kStores,
  kReduces,
  kGuarded,
  kScattered,
  kMixedWidths,
  kKnownCount,
  kSecondOperator,
  kOtherLoop,
  kNarrowA,
  kNarrowB,
  kStreamBits
};

// A vectoriser has code of its own for each of these, so they tell its bugs apart.
constexpr std::pair<StreamBit, const char*> kStreamFeatures[] = {
    {kStores, "stream store"}, {kGuarded, "stream guard"}, {kScattered, "stream stride"}};

struct Sample {
  const char* member;
  uint32_t bytes;
  bool is_signed;
};

constexpr Sample kSamples[] = {
    {"w", 4, false}, {"sh", 2, true}, {"h", 2, false}, {"sb", 1, true}, {"b", 1, false}};

int32_t AsInt(uint32_t value) { return static_cast<int32_t>(value); }

class Stream {
 public:
  explicit Stream(uint32_t seed) {
    for (uint32_t& word : words_) word = seed = seed * kMultiplier + kIncrement;
  }

  uint32_t Get(const Sample& sample, uint32_t index) const {
    const uint32_t spare = 32 - 8 * sample.bytes;
    const uint32_t offset = index * sample.bytes;
    const uint32_t top = words_.at(offset / 4) >> 8 * (offset % 4) << spare;
    return sample.is_signed ? AsInt(top) >> spare : top >> spare;
  }

  void Set(const Sample& sample, uint32_t index, uint32_t value) {
    const uint32_t offset = index * sample.bytes;
    const uint32_t mask = ~0U >> (32 - 8 * sample.bytes) << 8 * (offset % 4);
    uint32_t& word = words_.at(offset / 4);
    word = (word & ~mask) | (value << 8 * (offset % 4) & mask);
  }

  uint32_t Sum() const {
    uint32_t sum = 0;
    for (const uint32_t word : words_) sum = sum * 31 + word;
    return sum;
  }

 private:
  std::array<uint32_t, kStreamWords> words_{};
};

struct SampleOperator {
  const char* text;  // Of u32 operands {0} and {1}.
  uint32_t (*model)(uint32_t a, uint32_t b);
};

// What vector units have instructions for.
constexpr SampleOperator kSampleOperators[] = {
    {"({} + {})", [](uint32_t a, uint32_t b) { return a + b; }},
    {"({} * {})", [](uint32_t a, uint32_t b) { return a * b; }},
    {"({} - {} * 3)", [](uint32_t a, uint32_t b) { return a - b * 3; }},
    {"(({} + {}) >> 1)", [](uint32_t a, uint32_t b) { return (a + b) >> 1; }},
    {"(u32)((int)({} - {}) >> 1)",
     [](uint32_t a, uint32_t b) -> uint32_t { return AsInt(a - b) >> 1; }},
    {"(u32)((int)({} * {}) >> 7)",
     [](uint32_t a, uint32_t b) -> uint32_t { return AsInt(a * b) >> 7; }},
    {"({} * {} >> 16)", [](uint32_t a, uint32_t b) { return a * b >> 16; }},
    {"({} << ({} & 7))", [](uint32_t a, uint32_t b) { return a << (b & 7); }},
    {"(u32)((int){} >> ({} & 7))",
     [](uint32_t a, uint32_t b) -> uint32_t { return AsInt(a) >> (b & 7); }},
    {"((int){0} > (int){1} ? {0} - {1} : {1} - {0})",
     [](uint32_t a, uint32_t b) { return AsInt(a) > AsInt(b) ? a - b : b - a; }},
    {"((int)({0} + {1}) > 32767 ? 32767 : (int)({0} + {1}) < -32768 ? -32768u : {0} + {1})",
     [](uint32_t a, uint32_t b) -> uint32_t { return std::clamp(AsInt(a + b), -32768, 32767); }},
    {"({0} + {1} > 255 ? 255 : {0} + {1})",
     [](uint32_t a, uint32_t b) { return std::min(a + b, 255U); }},
    {"({0} & 1 ? {0} : ~{1})", [](uint32_t a, uint32_t b) { return (a & 1) != 0 ? a : ~b; }},
    {"(u32)(int)((float)(short){} * (float)(signed char){} + 1)",
     [](uint32_t a, uint32_t b) -> uint32_t {
       return static_cast<int16_t>(a) * static_cast<int8_t>(b) + 1;
     }},
    {"({0} + ((float)(short){0} < (float)(short){1}))",
     [](uint32_t a, uint32_t b) {
       return a + (static_cast<int16_t>(a) < static_cast<int16_t>(b) ? 1 : 0);
     }},
};

struct Reduction {
  const char* type;
  int bits;
  const char* text;  // Updates {0} with the turn's result {1} and its first operand {2}.
  uint64_t (*model)(uint64_t total, uint32_t value, uint32_t first);
};

constexpr auto kSum = [](uint64_t t, uint32_t v, uint32_t) { return t + v; };
constexpr auto kLeast = [](uint64_t t, uint32_t v, uint32_t) { return std::min<uint64_t>(t, v); };

constexpr Reduction kReductions[] = {
    {"u32", 32, "{0} += {1};", kSum},
    {"unsigned short", 16, "{0} += {1};", kSum},
    {"unsigned char", 8, "{0} += {1};", kSum},
    {"unsigned long long", 64, "{0} += {1};", kSum},
    {"u32", 32, "{0} += {1} * {2};",
     [](uint64_t t, uint32_t v, uint32_t a) { return t + uint64_t{v} * a; }},
    {"unsigned long long", 64, "{0} += (long long)(int){1} * (int){2};",
     [](uint64_t t, uint32_t v, uint32_t a) { return t + int64_t{AsInt(v)} * AsInt(a); }},
    {"u32", 32, "{0} ^= {1};", [](uint64_t t, uint32_t v, uint32_t) { return t ^ v; }},
    {"u32", 32, "{0} = {0} * ({1} | 1);",
     [](uint64_t t, uint32_t v, uint32_t) { return t * (v | 1); }},
    {"u32", 32, "if ({1} < {0}) {0} = {1};", kLeast},
    {"unsigned char", 8, "if ({1} < {0}) {0} = {1};", kLeast},
    {"u32", 32, "if ((int){1} > (int){0}) {0} = {1};",
     [](uint64_t t, uint32_t v, uint32_t) -> uint64_t { return AsInt(v) > AsInt(t) ? v : t; }},
    {"u32", 32, "{0} += {1} > {2};",
     [](uint64_t t, uint32_t v, uint32_t a) { return t + (v > a ? 1 : 0); }},
    {"u32", 32, "{0} = {1};", [](uint64_t, uint32_t v, uint32_t) -> uint64_t { return v; }},
};

constexpr SampleOperator kGuards[] = {
    {"{} > {}", [](uint32_t a, uint32_t b) -> uint32_t { return a > b; }},
    {"(int){} <= (int){}", [](uint32_t a, uint32_t b) -> uint32_t { return AsInt(a) <= AsInt(b); }},
    {"({} ^ {}) & 8", [](uint32_t a, uint32_t b) { return (a ^ b) & 8; }},
    {"({} & 4) && (int){} < 9",
     [](uint32_t a, uint32_t b) -> uint32_t { return (a & 4) != 0 && AsInt(b) < 9; }},
};

Value Use(const SampleOperator& op, const Value& a, const Value& b) {
  return {fmt::format(fmt::runtime(op.text), a.text, b.text), op.model(a.value, b.value)};
}

Value Subscript(const Statement& statement, Random& random, const Stream& from, const Value& i) {
  const uint32_t choice = random.Below(8);
  const uint32_t offset = random.Below(4);
  if (!Bit(statement, kScattered) || choice < 2) return i;
  if (choice == 2) return {fmt::format("{} + {}", i.text, offset), i.value + offset};
  if (choice == 3) return {fmt::format("{} - {}", kMostTurns, i.text), kMostTurns - i.value};
  if (choice == 4)
    return {fmt::format("from.b[{}] & 63", i.text), from.Get(kSamples[4], i.value) & 63};
  const uint32_t stride = choice - 3;
  return {fmt::format("{} * {} + {}", stride, i.text, offset), stride * i.value + offset};
}

class StreamLoop {
 public:
  StreamLoop(Writer& w, const Statement& statement, Random& random, uint32_t start)
      : statement_(statement),
        seed_(random.Next()),
        invariant_(w.AnyInteger(random)),
        reduction_(random.Pick(kReductions)),
        name_(w.Fresh("t")),
        from_(start),
        to_(start),
        total_(invariant_.value & Mask()) {}

  std::string DeclareTotal() const {
    return fmt::format("{} {} = {};", reduction_.type, name_, invariant_.text);
  }

  // What the turns so far have left.
  Value Total() const {
    if (reduction_.bits <= 32) return {name_, static_cast<uint32_t>(total_)};
    return {fmt::format("(u32)({0} >> 32 ^ {0})", name_),
            static_cast<uint32_t>(total_ >> 32 ^ total_)};
  }
  uint32_t StoredSum() const { return to_.Sum(); }

  // Runs turn `index`, and returns the text of any turn.
  std::string Turn(uint32_t index) {
    Random random(seed_);
    const Value i = {"i", index};
    const Value first = Load(random, i);
    const Value others[] = {Load(random, i), Load(random, i), invariant_, i, {"77u", 77}};
    const Value& second = random.Pick(others);
    const Value a = {"a", first.value};
    const Value b = {"b", second.value};
    Value result = Use(random.Pick(kSampleOperators), a, b);
    const Value general = Combine(random, {"c", result.value}, b);
    std::string text =
        fmt::format("u32 a = {}, b = {}, c = {};", first.text, second.text, result.text);
    if (Bit(statement_, kSecondOperator)) {
      text += fmt::format(" c = {};", general.text);
      result = general;
    }
    const Value guard = Use(random.Pick(kGuards), a, b);
    const bool acts = !Bit(statement_, kGuarded) || guard.value != 0;
    const std::string actions = Act(random, i, result.value, first.value, acts);
    if (!Bit(statement_, kGuarded)) return text + actions;
    return fmt::format("{} if ({}) {{{} }}", text, guard.text, actions);
  }

 private:
  uint64_t Mask() const { return ~uint64_t{0} >> (64 - reduction_.bits); }

  const Sample& PickSample(Random& random) const {
    const Sample& any = random.Pick(kSamples);
    const uint32_t narrow = statement_.amount >> kNarrowA & 3;
    if (Bit(statement_, kMixedWidths)) return any;
    return kSamples[narrow == 0 ? 0 : 1 + (narrow + statement_.seed) % 4];
  }

  Value Load(Random& random, const Value& i) const {
    const Sample& sample = PickSample(random);
    const Value index = Subscript(statement_, random, from_, i);
    return {fmt::format("from.{}[{}]", sample.member, index.text), from_.Get(sample, index.value)};
  }

  std::string Act(Random& random, const Value& i, uint32_t result, uint32_t first, bool acts) {
    const Sample& sample = PickSample(random);
    const Value index = Subscript(statement_, random, from_, i);
    const bool adds = random.Percent(25);
    const bool pairs = random.Percent(20) && Bit(statement_, kScattered);
    std::string text;
    if (Bit(statement_, kStores) && pairs) {
      text = fmt::format(" to.{0}[2 * i] = c; to.{0}[2 * i + 1] = a;", sample.member);
      if (acts) to_.Set(sample, 2 * i.value, result);
      if (acts) to_.Set(sample, 2 * i.value + 1, first);
    } else if (Bit(statement_, kStores)) {
      text = fmt::format(" to.{}[{}] {}= c;", sample.member, index.text, adds ? "+" : "");
      if (acts) to_.Set(sample, index.value, result + (adds ? to_.Get(sample, index.value) : 0));
    }
    if (Bit(statement_, kReduces) || !Bit(statement_, kStores)) {
      text += " " + fmt::format(fmt::runtime(reduction_.text), name_, "c", "a");
      if (acts) total_ = reduction_.model(total_, result, first) & Mask();
    }
    return text;
  }

  const Statement& statement_;
  const uint64_t seed_;
  const Value invariant_;
  const Reduction& reduction_;
  const std::string name_;
  const Stream from_;
  Stream to_;
  uint64_t total_;
};

// The helpers' own loops are kept from the vectorisers, which would only spend time on them.
void DeclareStreams(Prelude& prelude) {
  prelude.Add(Prelude::Role::kOwn,
              fmt::format("union {{ u32 w[{0}]; short sh[{1}]; unsigned short h[{1}]; signed char "
                          "sb[{2}]; unsigned char b[{2}]; }} from, to;",
                          kStreamWords, 2 * kStreamWords, 4 * kStreamWords));
  prelude.Add(Prelude::Role::kOwn,
              fmt::format(R"({} void start(u32 x) {{ for (u32 i = 0; i < {}; i++) {{ __asm__("" : )"
                          R"("+r"(i)); from.w[i] = to.w[i] = x = x * {} + {}; }} }})",
                          kOpaque, kStreamWords, kMultiplier, kIncrement));
}

void WriteStream(Writer& w, const Statement& statement, Random& random) {
  DeclareStreams(w.prelude);
  for (const auto& [bit, name] : kStreamFeatures) {
    if (Bit(statement, bit)) w.features.emplace(name);
  }
  const Value start = w.AnyInteger(random);
  const Value limit = w.AnyInteger(random);
  const uint32_t known = random.Between(2, kMostTurns);
  const uint32_t least = random.Below(kMostTurns - 14);
  Value count = {fmt::format("({} & 15) + {}", limit.text, least), (limit.value & 15) + least};
  // Once the bound is hidden, the loop is no longer unrolled away.
  std::string hide = R"( __asm__("" : "+r"(n));)";
  if (Bit(statement, kKnownCount) && Bit(statement, kOtherLoop) == random.Percent(50)) {
    count = {std::to_string(known), known};
    hide.clear();
  }
  StreamLoop loop(w, statement, random, start.value);
  const std::string turn = StreamLoop(loop).Turn(0);
  const bool downwards = random.Percent(30) && Bit(statement, kOtherLoop);
  for (uint32_t i = 0; i < count.value; ++i) loop.Turn(downwards ? count.value - 1 - i : i);
  const char* head =
      Bit(statement, kOtherLoop) ? "u32 i = 0; i != n; i++" : "int i = 0; i < n; i++";
  w.Line(fmt::format("start({}); {}", start.text, loop.DeclareTotal()));
  w.Line(fmt::format("{{ int n = {};{} for ({}) {{ {} }} }}", count.text, hide,
                     downwards ? "int i = n - 1; i >= 0; i--" : head, turn));
  Value result = loop.Total();
  if (Bit(statement, kStores)) {
    w.prelude.Add(Prelude::Role::kOwn,
                  fmt::format(R"({} u32 stored(void) {{ u32 h = 0; for (u32 i = 0; i < {}; i++) )"
                              R"({{ __asm__("" : "+r"(i)); h = h * 31 + to.w[i]; }} return h; }})",
                              kOpaque, kStreamWords));
    result = {result.text + " + stored()", result.value + loop.StoredSum()};
  }
  w.Line(w.Accumulate(random, result));
}

constexpr StatementKind kStreamKinds[] = {
    {"stream", WriteStream, 3, kNotInHandler | kForVectorUnit, kStreamBits},
};

}  // namespace

std::span<const StatementKind> StreamStatements() { return kStreamKinds; }

}  // namespace ctxfuzz::programs::frames
