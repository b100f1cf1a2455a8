#include "fuzz/compiler/generators/frames/render.h"

#include <algorithm>

namespace ctxfuzz::programs::frames {
namespace {

using Role = Prelude::Role;

struct ExceptionRow {
  const char* name;
  int mode;    // IRQ mode stands in for those that bank the same registers.
  int offset;  // Of lr from the return address.
};

// In the order of Exception.
constexpr ExceptionRow kExceptions[] = {
    {"IRQ", 0xd2, 4}, {"FIQ", 0xd1, 4}, {"SWI", 0xd2, 0}, {"ABORT", 0xd2, 4}};

const ExceptionRow& ExceptionOf(const Function& function) {
  return kExceptions[static_cast<size_t>(function.exception)];
}

// A Cortex-M calls a handler as C does. Another core enters it in another mode, and it must give
// back every register. The nop keeps lr from ever looking like that of a call.
std::string DeclareHandlerCaller(const Function& function, const Dialect& dialect,
                                 Prelude& prelude) {
  prelude.Add(Role::kOwn, "u32 handled;");
  std::string body = "((void (*)(void))f)(); return handled;";
  if (!dialect.microcontroller) {
    body = fmt::format(
        R"(register u32 a __asm__("r0") = x, b __asm__("r1") = x, c __asm__("r2") = x, )"
        R"(d __asm__("r3") = x, e __asm__("r12") = x, g __asm__("r5") = (u32)f; )"
        R"(__asm__ volatile("mrs r4, cpsr\nmsr cpsr_c, #{:#x}\nmsr spsr_cxsf, r4\nadr lr, 1f + {}\n)"
        R"(bx r5\nnop\n1:" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e) : )"
        R"("r"(g) : "r4", "lr", "cc", "memory"); return handled + a + b + c + d + e - 5 * x;)",
        ExceptionOf(function).mode, ExceptionOf(function).offset);
  }
  const char* in_arm =
      dialect.microcontroller || dialect.arm ? "" : R"( __attribute__((target("arm"))))";
  return prelude.Declare(Role::kOwn, "call",
                         fmt::format("{}{} u32 @(void *f, u32 x) {{ {} }}", kOpaque, in_arm, body));
}

// A caller makes the arguments from x, and digests the result.
std::string DeclareCaller(const Function& function, const Dialect& dialect, Prelude& prelude) {
  if (function.handler) return DeclareHandlerCaller(function, dialect, prelude);
  const Signature& signature = function.signature;
  Words arguments;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    arguments.push_back(
        MakeText(ParameterType(signature, i), ArgumentNumber({"x"}, i).text, prelude));
  }
  const std::string type = FunctionTypeName(signature, prelude);
  std::string body = fmt::format("{} r = (({} *)f)({}); ", TypeName(signature.result, prelude),
                                 type, Join(arguments, ", "));
  std::string result = DigestText(signature.result, "r");
  if (dialect.global_register != 0) {
    body = "u32 old = current; current = x; " + body + "x = current; current = old; ";
    result += " + x";
  }
  return prelude.Declare(
      dialect.global_register != 0 ? Role::kOwn : Role::kHelper, "call",
      fmt::format("{} u32 @(void *f, u32 x) {{ {}return {}; }}", kOpaque, body, result));
}

uint32_t Expected(const Function& function, const Dialect& dialect, const Outcome& outcome) {
  if (function.handler) return outcome.number;
  return Digest(function.signature.result, outcome.number) +
         (dialect.global_register != 0 ? outcome.global_register : 0);
}

std::string Head(const Function& function, const Dialect& dialect, size_t index, Prelude& prelude) {
  Words attributes = function.attributes;
  if (function.handler) {
    attributes.push_back(dialect.microcontroller
                             ? "interrupt"
                             : fmt::format("interrupt(\"{}\")", ExceptionOf(function).name));
  }
  const std::string name = fmt::format("f{}", index);
  return fmt::format(
      "{} {}{} {{", kOpaque,
      attributes.empty() ? "" : "__attribute__((" + Join(attributes, ", ") + ")) ",
      function.handler ? "void " + name + "(void)" : Declarator(function.signature, name, prelude));
}

Features AllFeatures(const Writer& writer) {
  Features features = writer.features;
  for (const std::string& attribute : writer.function.attributes)
    features.insert({attribute, attribute.substr(0, attribute.find('('))});
  if (writer.function.handler) features.insert("interrupt");
  if (writer.function.handler && writer.function.exception != Exception::kIrq)
    features.insert(ExceptionOf(writer.function).name);
  if (writer.dialect.global_register != 0) features.insert("reserved-register");
  return features;
}

}  // namespace

Features FeaturesOf(const Function& function, const Dialect& dialect) {
  Prelude prelude;
  Writer writer(function, dialect, prelude, 0);
  writer.WriteBody();
  return AllFeatures(writer);
}

Rendering Render(const Suite& suite) {
  const Dialect& dialect = suite.dialect;
  Rendering rendering;
  Prelude prelude;
  prelude.Add(Role::kType, "typedef unsigned u32;");
  if (dialect.global_register != 0) {
    prelude.Add(Role::kOwn,
                fmt::format("register u32 current __asm__(\"r{}\");", dialect.global_register));
  }
  Words lines;
  Words callers;
  for (const Function& function : suite.functions) {
    rendering.first_lines.push_back(lines.size());
    lines.push_back(Head(function, dialect, callers.size(), prelude));
    callers.push_back(DeclareCaller(function, dialect, prelude));
    Writer writer(function, dialect, prelude, 0);
    writer.WriteBody();
    Append(lines, writer.lines);
    lines.emplace_back("}");
    rendering.features.push_back(AllFeatures(writer));
  }
  rendering.first_lines.push_back(lines.size());

  if (suite.tests.size() > 1) {
    lines.emplace_back(
        "const struct test { u32 (*call)(void *, u32); void *f; u32 x, want; } tests[] = {");
  }
  for (const Test& test : suite.tests) {
    const Function& function = suite.functions[test.function];
    Writer writer(function, dialect, prelude, test.input);
    writer.WriteBody();
    rendering.counts.push_back(writer.model.outcome->counts);
    const char* format = suite.tests.size() > 1
                             ? "  {{{}, f{}, {:#x}, {:#x}}},"
                             : "int main() {{ return {}(f{}, {:#x}) != {:#x}; }}";
    lines.push_back(fmt::format(fmt::runtime(format), callers[test.function], test.function,
                                test.input, Expected(function, dialect, *writer.model.outcome)));
  }
  if (suite.tests.size() > 1) {
    Append(lines, {"};",
                   "int main(int i, char **unused) { return tests[i].call(tests[i].f, tests[i].x) "
                   "!= tests[i].want; }"});
  }

  const std::string top = suite.split ? prelude.WithoutHelpers() : prelude.Whole();
  for (size_t& line : rendering.first_lines) line += std::ranges::count(top, '\n') + 1;
  rendering.files.push_back({"program.c", top + Join(lines, "\n") + "\n"});
  if (suite.split) rendering.files.push_back({"partner.c", prelude.Helpers()});
  return rendering;
}

}  // namespace ctxfuzz::programs::frames
