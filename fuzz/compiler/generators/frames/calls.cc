// Calls and returns. A callee is a "sink": it digests all its arguments into its result, so one
// that arrives wrong shows.
#include <algorithm>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

using Role = Prelude::Role;

// The bits of a call's amount.
enum : uint8_t {
  kIndirect,
  kForward,
  kSameSignature,
  kChainA,
  kChainB,
  kSumUp,
  kLocal,
  kMustTailA,
  kMustTailB,
  kMustTailC,
  kMarkedA,
  kMarkedB,
  kCallBits
};

// The compiler may look into a local one, change its convention, and trust it to leave registers.
std::string DeclareSink(const Signature& signature, bool local, const std::string& attribute,
                        Prelude& prelude) {
  std::string sum = "7";
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    sum = fmt::format("{} * 31 + {}", i == 0 ? sum : "(" + sum + ")",
                      DigestText(ParameterType(signature, i), fmt::format("p{}", i)));
  }
  // It overwrites what a call may, and so that the call cannot be dropped or merged.
  const char* overwrite = R"(__asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12");)";
  std::string head = Declarator(signature, "@", prelude);
  if (!attribute.empty()) head = fmt::format("__attribute__(({})) {}", attribute, head);
  const std::string fetch = FetchVariadic(signature, prelude);
  return prelude.Declare(local ? Role::kOwn : Role::kHelper, "sink",
                         fmt::format("{} {} {{ {}u32 h = {}; {} return {}; }}",
                                     local ? "static __attribute__((noinline))" : kOpaque, head,
                                     fetch, sum, local ? R"(__asm__ volatile("");)" : overwrite,
                                     MakeText(signature.result, "h", prelude)));
}

// Each changes how a callee is reached.
std::string CalleeAttribute(Writer& w, const Statement& statement, bool local) {
  if (!Bit(statement, kMarkedA) || !Bit(statement, kMarkedB)) return "";
  Words choices = {"long_call", local ? "cold" : "weak", "section(\".text.far\")"};
  if ((statement.kind->traits & kExits) == 0) choices.emplace_back("returns_twice");
  if (w.dialect.both_sets)
    choices.emplace_back(w.dialect.arm ? "target(\"thumb\")" : "target(\"arm\")");
  const std::string& attribute = choices[statement.seed % choices.size()];
  w.features.insert("callee " + attribute);
  return attribute;
}

// One of the function's own parameters of this type, searching from a random place.
std::optional<size_t> OwnParameter(const Writer& w, const Type& type, Random& random) {
  const size_t count = w.function.signature.parameters.size();
  const size_t start = random.Below(std::max<size_t>(count, 1));
  for (size_t i = 0; i < count; ++i) {
    if (ParameterType(w.function.signature, (start + i) % count) == type)
      return (start + i) % count;
  }
  return std::nullopt;
}

// The text of the call, and the number that its result is made from.
Value Call(Writer& w, const Statement& statement, const Signature& signature, Random& random,
           std::optional<Value> first) {
  NoteFeatures(signature, w.features);
  const bool local = Bit(statement, kLocal) && !Bit(statement, kIndirect);
  if (local) w.features.insert("local-callee");
  std::string callee =
      DeclareSink(signature, local, CalleeAttribute(w, statement, local), w.prelude);
  if (Bit(statement, kIndirect)) {
    w.features.insert("indirect");
    callee = w.prelude.Declare(Role::kOwn, "to",
                               fmt::format("__typeof__({0}) *volatile @ = {0};", callee));
  }
  Words arguments;
  uint32_t sum = 7;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const Type type = ParameterType(signature, i);
    const std::optional<size_t> own = OwnParameter(w, type, random);
    Value number = w.AnyInteger(random);
    if (own && Bit(statement, kForward)) {
      number = ArgumentNumber({"", w.input}, *own);
      arguments.push_back(fmt::format("p{}", *own));
    } else {
      if (first) number = *std::exchange(first, std::nullopt);
      arguments.push_back(MakeText(type, number.text, w.prelude));
    }
    sum = sum * 31 + Digest(type, number.value);
  }
  std::string text = fmt::format("{}({})", callee, Join(arguments, ", "));
  // With four arguments and a chain no register is left for the address of a tail call, and GCC
  // then never ends, which is too dear to find again and again.
  Features features;
  NoteFeatures(signature, features);
  const bool crowded = (features.contains("four-arguments") || features.contains("struct-result") ||
                        arguments.size() > 1) &&
                       (statement.kind->traits & kExits) != 0;
  if (Bit(statement, kChainA) && Bit(statement, kChainB) && Bit(statement, kIndirect) && !crowded) {
    w.features.insert("static-chain");
    text = fmt::format("__builtin_call_with_static_chain({}, (void *)v0)", text);
  }
  return {text, sum};
}

void WriteCall(Writer& w, const Statement& statement, Random& random) {
  const Type& type = statement.callee.result;
  const Value call = Call(w, statement, statement.callee, random, std::nullopt);
  const std::string name = w.Fresh("r");
  const std::string declaration =
      fmt::format("{} {} = {};", TypeName(type, w.prelude), name, call.text);
  const Value digest = {DigestText(type, name), Digest(type, call.value)};
  if (Bit(statement, kSumUp)) {
    w.Line(declaration);
    w.KeepAlive(digest);
  } else {
    w.Line(declaration + " " + w.Accumulate(random, digest));
  }
}

void WriteReturn(Writer& w, const Statement&, Random&) {
  const Value sum = w.Everything();
  const Type& type = w.function.signature.result;
  if (w.function.handler) {
    w.Line(fmt::format("handled = {}; return;", sum.text));
  } else if (type == Type()) {
    w.Line(fmt::format("return {};", sum.text));
  } else {
    const std::string name = w.Fresh("h");
    w.Line(fmt::format("u32 {} = {}; return {};", name, sum.text, MakeText(type, name, w.prelude)));
  }
  w.Return(sum.value);
}

// Clang can be told to make a tail call, to a function of the caller's own type. It says that it
// cannot with variadic arguments, or in Thumb-1.
std::string ReturnKeyword(Writer& w, const Statement& statement) {
  const Function& function = w.function;
  const bool wanted =
      Bit(statement, kMustTailA) && Bit(statement, kMustTailB) && Bit(statement, kMustTailC);
  if (!wanted || !Bit(statement, kSameSignature) || Bit(statement, kChainA) || w.dialect.gcc ||
      w.MayBeThumb1() || HasWord(function.attributes, kSecureEntry) ||
      function.signature.named != 0 || w.features.contains("vla"))
    return "return";
  w.features.insert("musttail");
  w.prelude.Add(Role::kOwn,
                "#ifndef __clang__\n#define MUSTTAIL\n#else\n"
                "#define MUSTTAIL __attribute__((musttail))\n#endif");
  return "MUSTTAIL return";
}

void WriteTailCall(Writer& w, const Statement& statement, Random& random) {
  if (w.function.handler) {
    w.prelude.Add(Role::kOwn, fmt::format("{} void handle(u32 h) {{ handled = h; }}", kOpaque));
    const Value sum = w.Everything();
    w.Line(fmt::format("handle({}); return;", sum.text));
    return w.Return(sum.value);
  }
  Signature signature = Bit(statement, kSameSignature) ? w.function.signature : statement.callee;
  signature.result = w.function.signature.result;
  std::optional<Value> first;
  std::string before;
  if (Bit(statement, kSumUp)) {
    const Value sum = w.Everything();
    first = {w.Fresh("h"), sum.value};
    before = fmt::format("u32 {} = {}; ", first->text, sum.text);
  }
  const Value call = Call(w, statement, signature, random, first);
  w.Line(fmt::format("{}{} {};", before, ReturnKeyword(w, statement), call.text));
  w.Return(call.value);
}

// The caller lies in the same few megabytes of code. No other value in a register does.
void WriteReturnAddress(Writer& w, const Statement&, Random& random) {
  if (w.function.handler) return;
  w.prelude.Add(Role::kOwn, "int main();");
  w.Line(w.Accumulate(random,
                      {"(u32)__builtin_return_address(0) - (u32)main + 0x400000 < 0x800000", 1}));
}

// A path that is never taken, and needs no epilogue.
void WritePanic(Writer& w, const Statement& statement, Random& random) {
  w.prelude.Add(Role::kOwn, "volatile u32 broken;");
  std::string panic = "__builtin_trap()";
  if (Bit(statement, 0)) {
    w.prelude.Add(
        Role::kOwn,
        fmt::format("{} __attribute__((noreturn)) void panic(u32 why) {{ for (;;) broken = why; }}",
                    kOpaque));
    panic = fmt::format("panic({})", w.AnyInteger(random).text);
  }
  w.Line(fmt::format("if (broken) {};", panic));
}

constexpr StatementKind kCallsKinds[] = {
    {"return", WriteReturn, 10, kExits},
    {"tail-call", WriteTailCall, 12, kExits | kHasCallee, kCallBits},
    {"call", WriteCall, 22, kHasCallee, kCallBits},
    {"return-address", WriteReturnAddress, 3},
    {"panic", WritePanic, 3, 0, 1},
};

}  // namespace

std::span<const StatementKind> CallStatements() { return kCallsKinds; }

const StatementKind* ReturnStatement() { return &kCallsKinds[0]; }

const StatementKind* CallStatement() { return &kCallsKinds[2]; }

}  // namespace ctxfuzz::programs::frames
