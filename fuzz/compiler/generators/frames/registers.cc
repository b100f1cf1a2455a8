// Inline assembly that really overwrites the registers it names, so that a prologue which forgets
// one is caught.
#include <algorithm>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

// Not r6, r7 or r11, each of which some compiler may use to point at the frame.
constexpr int kNameable[] = {4, 5, 8, 9, 10, 12, kLr, 0, 1, 2, 3};

bool MayName(const Writer& w, int number) {
  return (w.dialect.reserved >> number & 1) == 0 &&
         (number == 0 || number != w.dialect.global_register);
}

void WriteClobber(Writer& w, const Statement& statement, Random&) {
  Words code;
  Words names;
  for (int bit = 0; bit < static_cast<int>(std::size(kNameable)); ++bit) {
    if (!Bit(statement, bit) || !MayName(w, kNameable[bit])) continue;
    code.push_back(fmt::format("mov {}, sp", RegisterName(kNameable[bit])));
    names.push_back(fmt::format("\"{}\"", RegisterName(kNameable[bit])));
  }
  names.emplace_back("\"memory\"");
  w.Line(fmt::format(R"(__asm__ volatile("{}" ::: {});)", Join(code, "\\n"), Join(names, ", ")));
}

void WriteFloatClobber(Writer& w, const Statement& statement, Random& random) {
  Words code;
  Words names;
  for (int bit = 0; bit < 8 && w.dialect.fpu; ++bit) {
    if (!Bit(statement, bit)) continue;
    code.push_back(fmt::format("vmov d{}, %0, %0", 8 + bit));
    names.push_back(fmt::format("\"d{}\"", 8 + bit));
  }
  if (code.empty()) return;
  w.Line(fmt::format(R"(__asm__ volatile("{}" :: "r"({}) : {});)", Join(code, "\\n"),
                     w.AnyInteger(random).text, Join(names, ", ")));
}

// As in a system call stub. Nothing may come between the declarations and the asm.
void WriteRegisterVariables(Writer& w, const Statement& statement, Random& random) {
  std::string before;
  std::string after;
  Words operands;
  std::vector<Value> values;
  for (int bit = 0; bit < static_cast<int>(std::size(kNameable)) && operands.size() < 4; ++bit) {
    if (!Bit(statement, bit) || !MayName(w, kNameable[bit])) continue;
    const std::string name = RegisterName(kNameable[bit]) + "_";
    const Value value = w.AnyInteger(random);
    before += fmt::format(R"(register u32 {} __asm__("{}") = {}; )", name,
                          RegisterName(kNameable[bit]), value.text);
    operands.push_back(fmt::format(R"("+r"({}))", name));
    values.push_back({name, value.value});
  }
  if (operands.empty()) return;
  for (const Value& value : values) after += " " + w.Accumulate(random, value);
  w.Line(
      fmt::format(R"({{ {}__asm__ volatile("" : {});{} }})", before, Join(operands, ", "), after));
}

// Makes a value opaque, and wants it in a register or in memory at this point.
void WriteOperand(Writer& w, const Statement& statement, Random& random) {
  std::string operand =
      fmt::format(R"("+{}"({}))", Bit(statement, 0) ? "m" : "r", w.AnyInteger(random).text);
  if (Bit(statement, 1) && w.function.longs != 0) {
    operand += fmt::format(R"(, "+r"(w{}))", random.Below(w.function.longs));
  }
  w.Line(fmt::format(R"(__asm__ volatile("" : {} :: "cc");)", operand));
}

// Wants as many variables in registers at once as every level can find room for.
void WriteManyOperands(Writer& w, const Statement& statement, Random&) {
  Words operands;
  for (int i = 0; i < std::min(w.function.integers, w.MayBeThumb1() ? 4 : 8); ++i)
    operands.push_back(fmt::format(R"x("+{}"(v{}))x", Bit(statement, 0) ? "&r" : "r", i));
  w.Line(fmt::format(R"(__asm__ volatile("" : {});)", Join(operands, ", ")));
}

// Stores the halves of a pair of registers, at addresses that the compiler chooses.
void WritePairOperand(Writer& w, const Statement&, Random& random) {
  const std::string name = w.Fresh("t");
  const Value number = w.AnyInteger(random);
  const uint64_t pair = number.value * uint64_t{0x700000005};
  w.Line(fmt::format(R"(u32 {0}[2]; __asm__("str %Q2, %0\nstr %R2, %1" : "=m"({0}[0]), )"
                     R"("=m"({0}[1]) : "{1}"({2} * 0x700000005ull));)",
                     name, w.MayBeThumb1() ? "l" : "r", number.text));
  w.KeepAlive(
      {fmt::format("({0}[0] + 3 * {0}[1])", name), static_cast<uint32_t>(pair + 3 * (pair >> 32))});
}

// Only GCC takes a result from the flags.
void WriteFlagOutput(Writer& w, const Statement&, Random& random) {
  if (!w.dialect.gcc || w.MayBeThumb1()) return;
  const Value a = w.AnyInteger(random);
  const Value b = w.AnyInteger(random);
  const bool less = static_cast<int32_t>(a.value) < static_cast<int32_t>(b.value);
  const bool negative = (a.value - b.value) >> 31 != 0;
  const std::pair<const char*, bool> conditions[] = {{"eq", a.value == b.value},
                                                     {"hs", a.value >= b.value},
                                                     {"hi", a.value > b.value},
                                                     {"lt", less},
                                                     {"le", less || a.value == b.value},
                                                     {"mi", negative},
                                                     {"vs", less != negative}};
  const auto [condition, holds] = random.Pick(conditions);
  const std::string name = w.Fresh("t");
  w.Line(fmt::format(R"(u32 {0}; __asm__("cmp %1, %2" : "=@cc{1}"({0}) : "r"({2}), "r"({3}));)",
                     name, condition, a.text, b.text));
  w.KeepAlive({name, holds ? 1U : 0U});
}

// Ties a floating-point variable to a register of either bank.
void WriteRealOperand(Writer& w, const Statement& statement, Random& random) {
  if (w.function.reals == 0) return;
  const bool single = w.function.reals % 2 == 0;
  const char* bank = single ? "t" : "w";
  w.Line(fmt::format(R"(__asm__ volatile("" : "+{}"(x{}));)", Bit(statement, 0) ? "r" : bank,
                     random.Below(w.function.reals)));
}

void WriteGlobalRegister(Writer& w, const Statement&, Random& random) {
  if (w.dialect.global_register == 0 || w.function.handler) return;
  const Value value = w.AnyInteger(random);
  w.model.global_register += value.value;
  w.Line(fmt::format("current += {};", value.text));
}

// Instructions that only take up room, so that branches and literal pools near their limits.
void WritePadding(Writer& w, const Statement& statement, Random& random) {
  const int count =
      (Bit(statement, 0) ? 900 : 100) + random.Between(0, Bit(statement, 0) ? 140 : 40);
  // Compilers reckon the size of inline assembly by counting its lines.
  w.prelude.Add(Prelude::Role::kOwn, R"(#define TEN(x) x x x x x x x x x x)");
  std::string code;
  for (int i = 0; i < count / 100; ++i) code += R"(TEN(TEN("nop\n")) )";
  for (int i = 0; i < count / 10 % 10; ++i) code += R"(TEN("nop\n") )";
  for (int i = 0; i < count % 10; ++i) code += R"("nop\n" )";
  w.Line(fmt::format("__asm__ volatile({});", Trim(code)));
}

// The same with code whose size the compiler knows exactly, and with a constant for each store.
void WriteFiller(Writer& w, const Statement& statement, Random& random) {
  w.prelude.Add(Prelude::Role::kOwn,
                "volatile u32 port[1];\n#define PUT() *port = __COUNTER__ * 0x1020305u;\n"
                "#define PUT8() PUT() PUT() PUT() PUT() PUT() PUT() PUT() PUT()");
  const int count = random.Between(8, 40) +
                    (Bit(statement, 0) && Bit(statement, 1) ? random.Between(60, 240) : 0);
  Words code(count / 8, "PUT8()");
  code.insert(code.end(), count % 8, "PUT()");
  w.Line(Join(code, " "));
}

constexpr StatementKind kRegistersKinds[] = {
    {"clobber", WriteClobber, 12, 0, std::size(kNameable)},
    {"float-clobber", WriteFloatClobber, 5, kUsesFloat, 8},
    {"register-variable", WriteRegisterVariables, 5, 0, std::size(kNameable)},
    {"asm-operand", WriteOperand, 3, 0, 2},
    {"asm-operand", WriteRealOperand, 1, kUsesFloat, 1},
    {"asm-operand", WriteManyOperands, 2, 0, 1},
    {"asm-pair", WritePairOperand, 2},
    {"flag-output", WriteFlagOutput, 1},
    {"global-register", WriteGlobalRegister, 2},
    // An asm goto's own branch might not reach across these.
    {"padding", WritePadding, 2, kVariableLength, 1},
    {"filler", WriteFiller, 2, kVariableLength, 2},
};

}  // namespace

std::span<const StatementKind> RegisterStatements() { return kRegistersKinds; }

}  // namespace ctxfuzz::programs::frames
