// Arithmetic is here to use registers, flags and literal pools, and to call the compiler's helpers.
#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

template <typename T>
struct Operator {
  const char* text;  // Of operands {0} and {1}.
  T (*model)(T a, T b);
};

using U = uint32_t;
using L = uint64_t;

constexpr int32_t Signed(U a) { return static_cast<int32_t>(a); }

constexpr Operator<U> kOperators[] = {
    {"({} + {})", [](U a, U b) { return a + b; }},
    {"({} - {})", [](U a, U b) { return a - b; }},
    {"({} * {})", [](U a, U b) { return a * b; }},
    {"({} ^ {})", [](U a, U b) { return a ^ b; }},
    {"({} | {})", [](U a, U b) { return a | b; }},
    {"({} & ~{})", [](U a, U b) { return a & ~b; }},
    {"({} << ({} & 31))", [](U a, U b) { return a << (b & 31); }},
    {"({} >> ({} & 31))", [](U a, U b) { return a >> (b & 31); }},
    {"(u32)((int){} >> ({} & 31))", [](U a, U b) -> U { return Signed(a) >> (b & 31); }},
    {"({0} >> ({1} & 31) | {0} << (-{1} & 31))",
     [](U a, U b) { return std::rotr(a, Signed(b & 31)); }},
    {"({} / ({} | 1))", [](U a, U b) { return a / (b | 1); }},
    {"(u32)((int){} % (int)({} >> 1 | 1))",
     [](U a, U b) -> U { return Signed(a) % Signed(b >> 1 | 1); }},
    {"({0} > {1} ? {0} : {1})", [](U a, U b) { return std::max(a, b); }},
    {"((int){0} < (int){1} ? {0} : {1})",
     [](U a, U b) -> U { return std::min(Signed(a), Signed(b)); }},
    {"({0} + {1} < {0} ? ~0u : {0} + {1})", [](U a, U b) { return a + b < a ? ~0U : a + b; }},
    {"({0} + ({0} < {1}))", [](U a, U b) { return a + (a < b ? 1 : 0); }},
    {"((int){0} < -128 ? -128u : (int){0} > 127 ? 127u : {0})",
     [](U a, U) -> U { return std::clamp(Signed(a), -128, 127); }},
    {"(u32)((unsigned long long){} * {} >> 32)", [](U a, U b) -> U { return L{a} * b >> 32; }},
    {"((u32)((short){} * (short){}))",
     [](U a, U b) -> U { return static_cast<int16_t>(a) * static_cast<int16_t>(b); }},
    {"({} + (signed char){})", [](U a, U b) { return a + static_cast<int8_t>(b); }},
    {"(({} & 0xffff) | {} << 16)", [](U a, U b) { return (a & 0xffff) | b << 16; }},
    {"((u32)__builtin_bswap32({}) + {})", [](U a, U b) { return __builtin_bswap32(a) + b; }},
    {"(__builtin_clz({} | 1) + {})", [](U a, U b) { return std::countl_zero(a | 1) + b; }},
    {"({0} + __builtin_mul_overflow({0}, {1}, &(u32){{0}}))",
     [](U a, U b) { return a + (L{a} * b >> 32 != 0 ? 1 : 0); }},
    {"({0} - __builtin_sub_overflow((int){0}, (int){1}, &(int){{0}}))",
     [](U a, U b) { return a - (int64_t{Signed(a)} - Signed(b) != Signed(a - b) ? 1 : 0); }},
    {"({0} ^ __builtin_add_overflow((int){0}, (int){1}, &(int){{0}}))",
     [](U a, U b) { return a ^ (int64_t{Signed(a)} + Signed(b) != Signed(a + b) ? 1 : 0); }},
    {"({0} + __builtin_add_overflow({0}, {1}, &(u32){{0}}))",
     [](U a, U b) { return a + (a + b < a ? 1 : 0); }},
    {"({0} > {1} ? {0} - {1} : {1} - {0})", [](U a, U b) { return a > b ? a - b : b - a; }},
    {"({0} > {1} ? {0} - {1} : 0)", [](U a, U b) { return a > b ? a - b : 0; }},
    {"((int){0} < 0 ? -{0} : {0})", [](U a, U) { return Signed(a) < 0 ? -a : a; }},
    {"((int){0} < 0 ? 0 : (int){0} > 255 ? 255u : {0})",
     [](U a, U) -> U { return std::clamp(Signed(a), 0, 255); }},
    {"(({} & ~0xff0u) | ({} << 4 & 0xff0))",
     [](U a, U b) { return (a & ~0xff0U) | (b << 4 & 0xff0); }},
    {"({} - ((int)({} << 9) >> 20))", [](U a, U b) { return a - (Signed(b << 9) >> 20); }},
    {"(u32)((long long)(int){} * (int){} >> 32)",
     [](U a, U b) -> U { return int64_t{Signed(a)} * Signed(b) >> 32; }},
    {"(u32)((long long)(int){} * (short){} >> 16)",
     [](U a, U b) -> U { return int64_t{Signed(a)} * static_cast<int16_t>(b) >> 16; }},
    {"({} + (short)__builtin_bswap16({}))",
     [](U a, U b) { return a + static_cast<int16_t>(__builtin_bswap16(b)); }},
    {"({} - __builtin_ctz({} | 0x80000000))",
     [](U a, U b) { return a - std::countr_zero(b | 0x80000000); }},
    {"({} + __builtin_popcount({}))", [](U a, U b) { return a + std::popcount(b); }},
    {"({} + (int){} % 8)", [](U a, U b) { return a + Signed(b) % 8; }},
    {"(({} + {} + 1) >> 1)", [](U a, U b) { return (a + b + 1) >> 1; }},
    {"({0} & -(u32)((int){0} <= (int){1}))",
     [](U a, U b) { return Signed(a) <= Signed(b) ? a : 0; }},
};

constexpr Operator<L> kLongOperators[] = {
    {"{} + {}", [](L a, L b) { return a + b; }},
    {"{} - {}", [](L a, L b) { return a - b; }},
    {"{} * {}", [](L a, L b) { return a * b; }},
    {"{} << ({} & 63)", [](L a, L b) { return a << (b & 63); }},
    {"(long long){} >> ({} & 63)",
     [](L a, L b) -> L { return static_cast<int64_t>(a) >> (b & 63); }},
    {"{} / ({} | 1)", [](L a, L b) { return a / (b | 1); }},
    {"{0} < {1} ? {0} + 1 : {1}", [](L a, L b) { return a < b ? a + 1 : b; }},
    {"(long long){0} > (long long){1} ? {0} : ~{1}",
     [](L a, L b) { return static_cast<int64_t>(a) > static_cast<int64_t>(b) ? a : ~b; }},
    {"{} >> ({} & 63)", [](L a, L b) { return a >> (b & 63); }},
    {"{0} + (unsigned long long)(u32){0} * (u32){1}",
     [](L a, L b) { return a + (a & 0xffffffff) * (b & 0xffffffff); }},
    {"{0} + __builtin_add_overflow({0}, {1}, &(unsigned long long){{0}})",
     [](L a, L b) { return a + (a + b < a ? 1 : 0); }},
    {"{0} ^ __builtin_sub_overflow((long long){0}, (long long){1}, &(long long){{0}})",
     [](L a, L b) { return a ^ ((a ^ b) & (a ^ (a - b))) >> 63; }},
    {"{0} - ({0} <= {1})", [](L a, L b) { return a - (a <= b ? 1 : 0); }},
    {"-{} & ~{}", [](L a, L b) { return -a & ~b; }},
    {"({} << 32) + ({} >> 33)", [](L a, L b) { return (a << 32) + (b >> 33); }},
    {"({} >> 7) ^ ({} << 1)", [](L a, L b) { return (a >> 7) ^ (b << 1); }},
    {"((long long){} >> 31) - ({} << 41)",
     [](L a, L b) { return (static_cast<int64_t>(a) >> 31) - (b << 41); }},
};

constexpr Operator<U> kComparisons[] = {
    {"{} < {}", [](U a, U b) -> U { return a < b; }},
    {"(int){} >= (int){}", [](U a, U b) -> U { return Signed(a) >= Signed(b); }},
    {"({} & 3) == ({} & 3)", [](U a, U b) -> U { return (a & 3) == (b & 3); }},
    {"{} >> ({} & 15) & 1", [](U a, U b) { return a >> (b & 15) & 1; }},
    {"{} != {}", [](U a, U b) -> U { return a != b; }},
    {"({0} > {1} && (int){0} > 9)", [](U a, U b) -> U { return a > b && Signed(a) > 9; }},
    {"({0} == {1} || {0} & 2)", [](U a, U b) -> U { return a == b || (a & 2) != 0; }},
    {"(int)({} + {}) < 0", [](U a, U b) -> U { return Signed(a + b) < 0; }},
};

// At the edges of what the instruction sets can encode.
constexpr U kConstants[] = {0,       1,          2,          4,          7,
                            8,       31,         255,        256,        4095,
                            4096,    0xffff,     0x10000,    0xff00ff,   0xff00,
                            0x3fc00, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff};

Value Constant(Random& random) {
  const U value = random.Percent(50) ? random.Pick(kConstants) : random.Word();
  return {fmt::format("{:#x}u", value), value};
}

Value Apply(const Operator<U>& op, const Value& a, const Value& b) {
  return {fmt::format(fmt::runtime(op.text), a.text, b.text), op.model(a.value, b.value)};
}

void WriteInteger(Writer& w, const Statement& statement, Random& random) {
  const size_t index = w.PickInteger(random);
  const Value value = Expression(w, random, 1 + std::popcount(statement.amount));
  w.model.integers[index] ^= value.value;
  w.Line(fmt::format("v{} ^= {};", index, value.text));
}

void WriteLong(Writer& w, const Statement& statement, Random& random) {
  if (w.function.longs == 0) return WriteInteger(w, statement, random);
  const Operator<L>& op = random.Pick(kLongOperators);
  const size_t index = random.Below(w.function.longs);
  const size_t other = random.Below(w.function.longs);
  const Value integer = w.AnyInteger(random);
  std::pair<std::string, L> operand = {"(unsigned long long)" + integer.text, integer.value};
  if (Bit(statement, 0)) operand = {fmt::format("w{}", other), w.model.longs[other]};
  if (Bit(statement, 1)) {
    const L constant = L{random.Pick(kConstants)} << 32 | random.Pick(kConstants);
    operand = {fmt::format("{:#x}ull", constant), constant};
  }
  const std::string name = fmt::format("w{}", index);
  w.model.longs[index] = op.model(w.model.longs[index], operand.second);
  w.Line(fmt::format("{} = {};", name, fmt::format(fmt::runtime(op.text), name, operand.first)));
}

// A statement adds less than 2^12, and runs too few times for a float to become inexact.
void WriteReal(Writer& w, const Statement& statement, Random& random) {
  if (w.function.reals == 0) return WriteInteger(w, statement, random);
  const size_t to = random.Below(w.function.reals);
  const size_t from = random.Below(w.function.reals);
  auto& reals = w.model.reals;
  if (Bit(statement, 0)) {
    reals[to] = std::max(reals[to], reals[from]) - std::min(reals[to], reals[from]);
    w.Line(fmt::format("x{0} = x{0} > x{1} ? x{0} - x{1} : x{1} - x{0};", to, from));
  } else {
    const Value integer = w.AnyInteger(random);
    const U factor = random.Between(1, 63);
    reals[to] = reals[from] + (integer.value & 63) * factor;
    w.Line(fmt::format("x{} = x{} + ({} & 63) * {}.0f;", to, from, integer.text, factor));
  }
}

// Comparisons that infinities, NaNs and the two zeros tell apart.
void WriteUnordered(Writer& w, const Statement& statement, Random& random) {
  struct RealTest {
    const char* text;
    bool (*model)(double a, double b);
  };
  static constexpr RealTest kTests[] = {
      {"{} < {}", [](double a, double b) { return a < b; }},
      {"!({} >= {})", [](double a, double b) { return !(a >= b); }},
      {"{} != {}", [](double a, double b) { return a != b; }},
      {"__builtin_isunordered({}, {})", [](double a, double b) { return std::isunordered(a, b); }},
      {"__builtin_islessgreater({}, {})", [](double a, double b) { return a < b || a > b; }},
      {"!__builtin_islessgreater({}, {})", [](double a, double b) { return !(a < b || a > b); }},
      {"{0} <= 0 || {1} > 0", [](double a, double b) { return a <= 0 || b > 0; }},
      {"__builtin_signbit({0} < {1} ? {0} : {1})",
       [](double a, double b) { return std::signbit(a < b ? a : b); }},
      {"({0} >= {1} ? {0} : {1}) == {1}", [](double a, double b) { return (a >= b ? a : b) == b; }},
      {"__builtin_signbit({0} < 0 ? -{0} : {0})",
       [](double a, double) { return std::signbit(a < 0 ? -a : a); }},
  };
  constexpr double kReals[] = {0.0, -0.0, 1, -2.5, HUGE_VAL, -HUGE_VAL, NAN, 1};
  const char* type = Bit(statement, 0) ? "double" : "float";
  const std::string table = w.prelude.Declare(
      Prelude::Role::kOwn, "reals",
      fmt::format(
          R"({} @[] = {{0.0, -0.0, 1, -2.5, __builtin_inf(), -__builtin_inf(), __builtin_nan(""), 1}};)",
          type));
  const Value index = w.AnyInteger(random);
  const Value other = w.AnyInteger(random);
  const std::string a = w.Fresh("z");
  const std::string b = w.Fresh("z");
  const RealTest& test = random.Pick(kTests);
  const bool holds = test.model(kReals[index.value & 7], kReals[index.value >> 3 & 7]);
  const std::string choice =
      fmt::format("({}) ? {} : 9", fmt::format(fmt::runtime(test.text), a, b), other.text);
  w.Line(fmt::format("{0} {1} = {3}[{4} & 7], {2} = {3}[{4} >> 3 & 7]; {5}", type, a, b, table,
                     index.text, w.Accumulate(random, {choice, holds ? other.value : 9})));
}

int32_t Saturate(int64_t value, int bits) {
  const int64_t limit = int64_t{1} << (bits - 1);
  return static_cast<int32_t>(std::clamp(value, -limit, limit - 1));
}

int64_t Low(U a) { return static_cast<int16_t>(a); }
int64_t High(U a) { return Low(a >> 16); }

// With $ for __builtin_arm_.
constexpr Operator<U> kIntrinsics[] = {
    {"$qadd({}, {})", [](U a, U b) -> U { return Saturate(int64_t{Signed(a)} + Signed(b), 32); }},
    {"$qsub({0}, $qadd({1}, {1}))",
     [](U a, U b) -> U {
       return Saturate(int64_t{Signed(a)} - Saturate(int64_t{2} * Signed(b), 32), 32);
     }},
    {"$ssat((int){} >> 9, 20) + {}", [](U a, U b) { return Saturate(Signed(a) >> 9, 20) + b; }},
    {"$usat({} << 3, 31) - {}", [](U a, U b) { return std::max(Signed(a << 3), 0) - b; }},
    {"$smlad({0}, {1}, {0})",
     [](U a, U b) -> U { return Low(a) * Low(b) + High(a) * High(b) + a; }},
    {"$smlaldx({0}, {1}, {0}) >> 8",
     [](U a, U b) -> U { return (Low(a) * High(b) + High(a) * Low(b) + a) >> 8; }},
    {"$uxtab16({}, {})",
     [](U a, U b) { return ((a + (b & 0xff)) & 0xffff) + ((a & ~0xffffU) + (b & 0xff0000)); }},
    // The selection reads flags that the subtraction left.
    {"($usub16({0}, {1}), $sel({0}, {1}))",
     [](U a, U b) { return std::max(a & 0xffff, b & 0xffff) | std::max(a >> 16, b >> 16) << 16; }},
};

void WriteIntrinsic(Writer& w, const Statement& statement, Random& random) {
  if (!w.dialect.dsp || w.MayBeThumb1()) return WriteInteger(w, statement, random);
  const Value a = w.AnyInteger(random);
  const Value b = Bit(statement, 0) ? Constant(random) : w.AnyInteger(random);
  const Value result = Apply(random.Pick(kIntrinsics), a, b);
  w.Line(w.Accumulate(random, {ReplaceAll(result.text, "$", "__builtin_arm_"), result.value}));
}

// Between integers and floating point, of values that both hold exactly.
constexpr Operator<U> kConversions[] = {
    {"(u32)(int)((float)(short){} * 16) + {}", [](U a, U b) -> U { return Low(a) * 16 + b; }},
    {"(u32)(int)((double)(int){} / 256) + {}", [](U a, U b) { return Signed(a) / 256 + b; }},
    {"(u32)((float)({} >> 8) / 8) + {}", [](U a, U b) { return (a >> 11) + b; }},
    {"(u32)((long long)((double)(int){} * 4096) >> 16) + {}",
     [](U a, U b) { return (Signed(a) >> 4) + b; }},
    {"(u32)((double)((unsigned long long){} << 20) / 0x1p21) + {}",
     [](U a, U b) { return a / 2 + b; }},
    {"(u32)(int)__builtin_copysignf((short){}, (int){} | 1)",
     [](U a, U b) -> U { return Signed(b) < 0 ? -std::abs(Low(a)) : std::abs(Low(a)); }},
    {"(u32)(int)__builtin_fmax((short){}, (short){})",
     [](U a, U b) -> U { return std::max(Low(a), Low(b)); }},
    {"(u32)(int)__builtin_floorf((short){} / 4.0f) + {}",
     [](U a, U b) -> U { return (Low(a) >> 2) + b; }},
    {"(u32)(int)-((float)(signed char){} * (short){} - 3)",
     [](U a, U b) -> U { return 3 - static_cast<int8_t>(a) * Low(b); }},
};

void WriteConversion(Writer& w, const Statement&, Random& random) {
  const Value a = w.AnyInteger(random);
  const Value b = w.AnyInteger(random);
  w.Line(w.Accumulate(random, Apply(random.Pick(kConversions), a, b)));
}

constexpr StatementKind kArithmeticKinds[] = {
    {"unordered", WriteUnordered, 2, kNotInHandler, 1},
    {"intrinsic", WriteIntrinsic, 2, 0, 1},
    {"conversion", WriteConversion, 2, kUsesFloat},
    {"arithmetic", WriteInteger, 10, 0, 2},
    {"arithmetic", WriteLong, 4, 0, 2},
    {"arithmetic", WriteReal, 3, kUsesFloat, 1},
};

}  // namespace

Value Expression(Writer& writer, Random& random, int depth) {
  if (depth == 0) return writer.AnyInteger(random);
  const Operator<U>& op = random.Pick(kOperators);
  const Value left = Expression(writer, random, depth - 1);
  return Apply(op, left,
               random.Percent(45) ? Constant(random) : Expression(writer, random, depth / 2));
}

Value Combine(Random& random, const Value& a, const Value& b) {
  return Apply(random.Pick(kOperators), a, b);
}

Value Condition(Writer& writer, Random& random) {
  const Operator<U>& op = random.Pick(kComparisons);
  const Value left = writer.AnyInteger(random);
  const Value right = writer.AnyInteger(random);
  const Value constant = Constant(random);
  return Apply(op, left, right.text == left.text || random.Percent(50) ? constant : right);
}

std::span<const StatementKind> ArithmeticStatements() { return kArithmeticKinds; }

}  // namespace ctxfuzz::programs::frames
