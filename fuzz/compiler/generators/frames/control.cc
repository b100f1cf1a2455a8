// Branches give a function several epilogues, and paths that need no frame at all.
#include "fuzz/compiler/generators/frames/statements.h"
#include "toolchain/config.h"

namespace ctxfuzz::programs::frames {
namespace {

void WriteIf(Writer& w, const Statement& statement, Random& random) {
  const Value condition = Condition(w, random);
  const std::string test =
      Bit(statement, 0) ? fmt::format("__builtin_expect({}, 0)", condition.text) : condition.text;
  w.Block(fmt::format("if ({}) {{", test), statement.body, condition.value);
}

void WriteLoop(Writer& w, const Statement& statement, Random& random) {
  const Value count = w.AnyInteger(random);
  const uint32_t least = Bit(statement, 0) ? 0 : 1;
  w.Block(fmt::format("for (u32 {0} = ({1} & 3) + {2}; {0}; {0}--) {{", w.Fresh("i"), count.text,
                      least),
          statement.body, (count.value & 3) + least);
}

// Enough cases for a jump table. The last values share the body, which comes first or last.
void WriteSwitch(Writer& w, const Statement& statement, Random& random) {
  constexpr uint32_t kCases = 6;
  const Value selector = w.AnyInteger(random);
  const uint32_t chosen = selector.value & 7;
  const std::string opening = fmt::format("switch ({} & 7) {{", selector.text);
  std::string cases;
  const Model before = w.model;
  Model after = before;
  for (uint32_t i = 0; i < kCases; ++i) {
    cases += fmt::format(" case {}: {} break;", i, w.Accumulate(random, Expression(w, random, 1)));
    if (i == chosen) after = w.model;
    w.model = before;
  }
  w.model = after;
  const bool first = Bit(statement, 0);
  w.Block(opening + (first ? "" : cases) + " default: {", statement.body, chosen >= kCases ? 1 : 0,
          first ? "} break;" + cases + " }" : "} }");
}

void WriteComputedGoto(Writer& w, const Statement& statement, Random& random) {
  const Value condition = Condition(w, random);
  const std::string label = w.Fresh("L");
  w.Block(fmt::format("static void *const {0}s[] = {{&&{0}b, &&{0}a}}; goto *{0}s[{1}]; {0}a: {{",
                      label, condition.text),
          statement.body, condition.value, fmt::format("}} {}b:;", label));
}

// The assembly falls through if its operand is "ne" or "eq" to 0, as `stay` says. Thumb-1's `b`
// reaches only 2 KB, and a compiler cannot lengthen a branch in assembly.
std::string AsmGoto(const Writer& w, std::string_view stay, std::string_view operands,
                    std::string_view label) {
  const bool far = w.MayBeThumb1();
  return fmt::format(R"(goto("cmp %0, #0\n\tb{0} 1f\n\t{1} %l[{2}]\n1:" {3} : "cc"{4} : {2});)",
                     stay, far ? "bl" : "b", label, operands, far ? R"(, "lr")" : "");
}

// Older versions of Clang define an output only on the path that falls through.
void WriteAsmGoto(Writer& w, const Statement& statement, Random& random) {
  const Value condition = Condition(w, random);
  const std::string label = w.Fresh("L");
  std::string opening = fmt::format(
      "__asm__ {} {{", AsmGoto(w, "ne", fmt::format(R"(:: "l"({}))", condition.text), label));
  if (Bit(statement, 0)) {
    const std::string name = w.Fresh("t");
    // Rare, since GCC crashes on it and the file must then be built again.
    const bool member = statement.amount == 15;
    const Value output = {name + (member ? ".a" : ""), condition.value};
    opening = fmt::format("{} {} = {{{}}}; __asm__ volatile {} {{ ",
                          member ? "struct { u32 a; }" : "u32", name, condition.text,
                          AsmGoto(w, "ne", fmt::format(R"(: "+l"({}) :)", output.text), label));
    opening += w.Accumulate(random, output);
    if (w.dialect.gcc && Bit(statement, 1)) w.KeepAlive(output);
  }
  w.Block(opening, statement.body, condition.value, fmt::format("}} {}:;", label));
}

// The function that jumps back has overwritten registers that calls preserve. It must be in the
// same instruction set, since ARM and Thumb code keep their frames in different registers.
void WriteLongJump(Writer& w, const Statement&, Random& random) {
  if (!LastFlag(w.function.attributes, {"target("}).empty()) return;
  w.prelude.Add(Prelude::Role::kOwn,
                fmt::format(R"({} void leave(void **to) {{ __asm__ volatile("mov r4, sp; mov r5, )"
                            R"(sp" ::: "r4", "r5"); __builtin_longjmp(to, 1); }})",
                            kOpaque));
  const std::string buffer = w.Fresh("j");
  w.Line(fmt::format("void *{0}[5]; if (!__builtin_setjmp({0})) {{ leave({0}); v0++; }} else {1}",
                     buffer, w.Accumulate(random, {"3", 3})));
}

// Each turn of a loop that `asm goto` closes goes through the assembly.
void WriteAsmLoop(Writer& w, const Statement& statement, Random& random) {
  const Value count = w.AnyInteger(random);
  const std::string label = w.Fresh("L");
  const std::string left = w.Fresh("i");
  w.features.insert("asm-goto");
  w.Block(fmt::format("u32 {} = ({} & 3) + 1; {}: {{", left, count.text, label), statement.body,
          (count.value & 3) + 1,
          "} __asm__ " + AsmGoto(w, "eq", fmt::format(R"(:: "l"(--{}))", left), label));
}

// A loop with two entries, which the passes for ordinary loops must leave alone.
void WriteTangle(Writer& w, const Statement& statement, Random& random) {
  const Value condition = Condition(w, random);
  const Value count = w.AnyInteger(random);
  const std::string label = w.Fresh("L");
  const std::string left = w.Fresh("i");
  const std::string skipped = w.Fresh("t");
  const uint32_t turns = (count.value & 3) + 1;
  w.Block(
      fmt::format("u32 {0} = ({1} & 3) + 1, {2} = 0; if ({3}) goto {4}; do {{ {2} += 3; {4}: {{",
                  left, count.text, skipped, condition.text, label),
      statement.body, turns, fmt::format("}} }} while (--{});", left));
  w.KeepAlive({skipped, 3 * (turns - (condition.value != 0 ? 1 : 0))});
}

// A nested function does not inherit the instruction set, so the same holds for it.
void WriteNonLocalGoto(Writer& w, const Statement&, Random& random) {
  if (!w.dialect.gcc || !LastFlag(w.function.attributes, {"target("}).empty()) return;
  const Value condition = Condition(w, random);
  const std::string label = w.Fresh("L");
  w.Line(fmt::format(
      "{{ __label__ {0}; {1} void to{0}(u32 c) {{ if (c) goto {0}; }} to{0}({2}); {3} {0}:; }}",
      label, kOpaque, condition.text, w.Accumulate(random, {"5", condition.value != 0 ? 0U : 5U})));
}

constexpr StatementKind kControlKinds[] = {
    {"long-jump", WriteLongJump, 20, kJumpsOut},
    {"non-local-goto", WriteNonLocalGoto, 10, kJumpsOut},
    {"if", WriteIf, 14, kHasBody, 1},
    {"loop", WriteLoop, 5, kHasBody, 1},
    {"switch", WriteSwitch, 4, kHasBody, 1},
    {"computed-goto", WriteComputedGoto, 2, kHasBody | kComputedJump},
    {"asm-loop", WriteAsmLoop, 2, kHasBody | kComputedJump},
    {"tangle", WriteTangle, 2, kHasBody},
    {"asm-goto", WriteAsmGoto, 3, kHasBody | kComputedJump, 4},
};

}  // namespace

std::span<const StatementKind> ControlStatements() { return kControlKinds; }

}  // namespace ctxfuzz::programs::frames
