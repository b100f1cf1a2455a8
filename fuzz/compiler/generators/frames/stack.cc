// Objects on the stack. Each is filled where it is declared and read when its block ends, which
// for most is just before the epilogue releases it.
#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

// In words, at the edges of the offsets that loads and `sub sp` can encode.
constexpr int kLengths[] = {1,   2,   3,   4,   7,    31,   64,   126,
                            129, 255, 260, 509, 1023, 1030, 2100, 17000};
constexpr int kAlignments[] = {8, 16, 32, 64, 256, 1024, 4096, 16};

// The bits of an amount.
enum : uint8_t { kInline = 0, kLastWord = 1, kSizeShift = 2, kAlignmentShift = 6 };

// Gives both ends of `name` a value. The callee returns the address, to check its alignment.
void Fill(Writer& w, const Statement& statement, Random& random, const std::string& declaration,
          const std::string& name, const Value& length, uint32_t alignment) {
  const Value number = w.AnyInteger(random);
  std::string fill;
  if (Bit(statement, kInline)) {
    fill = fmt::format(
        R"({0}[{1} - 1] = {2}; {0}[0] = {2}; __asm__ volatile("" :: "r"({0}) : "memory");)", name,
        length.text, number.text);
  } else {
    w.prelude.Add(
        Prelude::Role::kHelper,
        fmt::format(
            R"({} u32 fill(u32 *p, u32 n, u32 v) {{ p[n - 1] = v; p[0] = v; __asm__("" : "+r"(p)); return (u32)p; }})",
            kOpaque));
    fill = w.Accumulate(
        random,
        {fmt::format("fill({}, {}, {}) & {}", name, length.text, number.text, alignment - 1), 0});
  }
  w.Line(declaration + " " + fill);
  const std::string index = Bit(statement, kLastWord) ? length.text + " - 1" : "0";
  w.KeepAlive({fmt::format("{}[{}]", name, index), number.value});
}

int LengthOf(Writer& w, const Statement& statement) {
  const int length = kLengths[statement.amount >> kSizeShift & 15];
  if (length > 100) w.features.insert("large-frame");
  return length;
}

void WriteArray(Writer& w, const Statement& statement, Random& random) {
  const std::string name = w.Fresh("a");
  const int length = LengthOf(w, statement);
  Fill(w, statement, random, fmt::format("u32 {}[{}];", name, length), name,
       {std::to_string(length)}, 4);
}

void WriteAlignedArray(Writer& w, const Statement& statement, Random& random) {
  const std::string name = w.Fresh("a");
  const int length = LengthOf(w, statement);
  const int alignment = kAlignments[statement.amount >> kAlignmentShift];
  Fill(w, statement, random,
       fmt::format("u32 {}[{}] __attribute__((aligned({})));", name, length, alignment), name,
       {std::to_string(length)}, alignment);
}

void WriteVariableArray(Writer& w, const Statement& statement, Random& random) {
  const std::string name = w.Fresh("a");
  const std::string length = w.Fresh("n");
  const std::string count =
      fmt::format("u32 {} = ({} & 15) + 1;", length, w.AnyInteger(random).text);
  const bool aligned = Bit(statement, kSizeShift) && Bit(statement, kSizeShift + 1);
  if (aligned) w.features.insert("aligned");
  const std::string declaration =
      Bit(statement, kSizeShift + 2)
          ? fmt::format("u32 *{} = __builtin_alloca_with_align(4 * {}, {});", name, length,
                        aligned ? 256 : 32)
          : fmt::format("u32 {}[{}]{};", name, length,
                        aligned ? " __attribute__((aligned(32)))" : "");
  Fill(w, statement, random, count + " " + declaration, name, {length}, aligned ? 32 : 4);
}

void WriteVolatileLocal(Writer& w, const Statement& statement, Random& random) {
  const Type type = {static_cast<Scalar>(w.function.handler ? 0 : statement.amount)};
  const std::string name = w.Fresh("t");
  const Value number = w.AnyInteger(random);
  w.Line(fmt::format("volatile {} {} = {};", TypeName(type, w.prelude), name,
                     MakeText(type, number.text, w.prelude)));
  w.KeepAlive({DigestText(type, name), Digest(type, number.value)});
}

// A copy between structs becomes a load-multiple, a loop or a call.
void WriteCopy(Writer& w, const Statement& statement, Random& random) {
  if (statement.callee.parameters.empty()) return;
  const Type& type = statement.callee.parameters.back();
  NoteFeatures({.parameters = {type}}, w.features);
  const std::string type_name = TypeName(type, w.prelude);
  const std::string from = w.Fresh("t");
  const std::string to = w.Fresh("t");
  const Value number = w.AnyInteger(random);
  w.Line(fmt::format(
      R"({0} {1} = {2}; __asm__("" : "+m"({1})); {0} {3} = {1}; __asm__("" : "+m"({3}));)",
      type_name, from, MakeText(type, number.text, w.prelude), to));
  w.KeepAlive({DigestText(type, to), Digest(type, number.value)});
}

// Has the prologue save every register that calls preserve.
void WriteSaveAll(Writer& w, const Statement&, Random&) { w.Line("__builtin_unwind_init();"); }

void WriteFrameAddress(Writer& w, const Statement&, Random&) {
  w.Line(R"(__asm__ volatile("" :: "r"(__builtin_frame_address(0)));)");
}

constexpr StatementKind kStackKinds[] = {
    {"array", WriteArray, 9, 0, kAlignmentShift},
    {"aligned", WriteAlignedArray, 6, 0, kAlignmentShift + 3},
    {"vla", WriteVariableArray, 8, kVariableLength, kSizeShift + 3},
    {"volatile-local", WriteVolatileLocal, 4, 0, 3},
    {"copy", WriteCopy, 3, kHasCallee},
    {"save-all", WriteSaveAll, 1, kNotInHandler},
    {"frame-address", WriteFrameAddress, 1},
};

}  // namespace

std::span<const StatementKind> StackStatements() { return kStackKinds; }

}  // namespace ctxfuzz::programs::frames
