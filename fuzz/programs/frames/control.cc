// Branches give a function several epilogues, and paths that need no frame at all.
#include "fuzz/programs/frames/statements.h"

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

// Enough cases for a jump table. The last ones share the body.
void WriteSwitch(Writer& w, const Statement& statement, Random& random) {
  constexpr uint32_t kCases = 6;
  const Value selector = w.AnyInteger(random);
  const uint32_t chosen = selector.value & 7;
  std::string opening = fmt::format("switch ({} & 7) {{", selector.text);
  const Model before = w.model;
  Model after = before;
  for (uint32_t i = 0; i < kCases; ++i) {
    opening +=
        fmt::format(" case {}: {} break;", i, w.Accumulate(random, Expression(w, random, 1)));
    if (i == chosen) after = w.model;
    w.model = before;
  }
  w.model = after;
  w.Block(opening + " default: {", statement.body, chosen >= kCases ? 1 : 0, "} }");
}

void WriteComputedGoto(Writer& w, const Statement& statement, Random& random) {
  const Value condition = Condition(w, random);
  const std::string label = w.Fresh("L");
  w.Block(fmt::format("static void *const {0}s[] = {{&&{0}b, &&{0}a}}; goto *{0}s[{1}]; {0}a: {{",
                      label, condition.text),
          statement.body, condition.value, fmt::format("}} {}b:;", label));
}

// An output is only defined on the path that falls through.
void WriteAsmGoto(Writer& w, const Statement& statement, Random& random) {
  const Value condition = Condition(w, random);
  const std::string label = w.Fresh("L");
  const std::string code = fmt::format(R"("cmp %0, #0\n\tbne 1f\n\tb %l[{}]\n1:")", label);
  std::string opening =
      fmt::format(R"(__asm__ goto({} :: "l"({}) : "cc" : {}); {{)", code, condition.text, label);
  if (Bit(statement, 0)) {
    const std::string name = w.Fresh("t");
    opening = fmt::format(
        R"({0} {1} = {{{2}}}; __asm__ volatile goto({3} : "+l"({1}{4}) :: "cc" : {5}); {{ )",
        Bit(statement, 1) ? "struct { u32 a; }" : "u32", name, condition.text, code,
        Bit(statement, 1) ? ".a" : "", label);
    opening += w.Accumulate(random, {name + (Bit(statement, 1) ? ".a" : ""), condition.value});
  }
  w.Block(opening, statement.body, condition.value, fmt::format("}} {}:;", label));
}

constexpr StatementKind kKinds[] = {
    {"if", WriteIf, 14, kHasBody, 1},
    {"loop", WriteLoop, 5, kHasBody, 1},
    {"switch", WriteSwitch, 3, kHasBody},
    {"computed-goto", WriteComputedGoto, 1, kHasBody | kComputedJump},
    {"asm-goto", WriteAsmGoto, 3, kHasBody | kComputedJump, 2},
};

}  // namespace

std::span<const StatementKind> ControlStatements() { return kKinds; }

}  // namespace ctxfuzz::programs::frames
