#include "fuzz/compiler/generators/frames/types.h"

#include <algorithm>

#include "base/text.h"

namespace ctxfuzz::programs::frames {
namespace {

using Role = Prelude::Role;

struct ScalarRow {
  const char* name;
  const char* definition;
  const char* make;    // With $ for the number.
  const char* digest;  // With $ for the value.
  uint32_t (*model)(uint32_t number);
  int words;
};

// In the order of Scalar. Floating-point values are small whole numbers, and so exact.
constexpr ScalarRow kScalars[] = {
    {"u32", nullptr, "$", "$", [](uint32_t n) { return n; }, 1},
    {"u64", "typedef unsigned long long u64;", "(u64)($) * 0x300000001", "(u32)($ >> 32 ^ $)",
     [](uint32_t n) { return (n * 3) ^ n; }, 2},
    {"double", nullptr, "(double)(($) & 0xffff)", "(u32)$", [](uint32_t n) { return n & 0xffff; },
     2},
    {"float", nullptr, "(float)(($) & 0xfff)", "(u32)$", [](uint32_t n) { return n & 0xfff; }, 1},
    {"signed char", nullptr, "(signed char)($)", "(u32)$",
     [](uint32_t n) { return static_cast<uint32_t>(static_cast<int8_t>(n)); }, 1},
    {"unsigned short", nullptr, "(unsigned short)($)", "(u32)$",
     [](uint32_t n) { return n & 0xffff; }, 1},
    {"_Bool", nullptr, "(_Bool)(($) & 4)", "(u32)$", [](uint32_t n) { return n >> 2 & 1; }, 1},
    {"V2", "typedef u32 V2 __attribute__((vector_size(8)));", "(V2){$, ~($)}", "($[0] - $[1])",
     [](uint32_t n) { return n - ~n; }, 2},
    {"V4", "typedef u32 V4 __attribute__((vector_size(16)));", "(V4){$, 1, 2, ~($)}",
     "($[0] + $[2] - $[3])", [](uint32_t n) { return n + 2 - ~n; }, 4},
    {"_Complex float", nullptr, "((($) & 0xff) + 3.0fi)", "(u32)(__real__ $ + 2 * __imag__ $)",
     [](uint32_t n) { return (n & 0xff) + 6; }, 2},
    {"_Complex double", nullptr, "((($) & 0xfff) + 5.0i)", "(u32)(__real__ $ + 2 * __imag__ $)",
     [](uint32_t n) { return (n & 0xfff) + 10; }, 4},
    {"VF", "typedef float VF __attribute__((vector_size(8)));", "(VF){($) & 0xff, 9}",
     "(u32)($[0] + 2 * $[1])", [](uint32_t n) { return (n & 0xff) + 18; }, 2},
    {"Half", "#ifdef __FLT16_MAX__\ntypedef _Float16 Half;\n#else\ntypedef float Half;\n#endif",
     "(Half)(($) & 0x3ff)", "(u32)$", [](uint32_t n) { return n & 0x3ff; }, 1},
    {"Wide",
     "#if __BITINT_MAXWIDTH__ > 99\ntypedef unsigned _BitInt(99) Wide;\n#else\ntypedef unsigned "
     "long long Wide;\n#endif",
     "((Wide)($) << (8 * sizeof(Wide) - 61) | 5)",
     "((u32)($ >> (8 * sizeof(Wide) - 61)) + ((u32)$ & 7))", [](uint32_t n) { return n + 5; }, 4},
};

const ScalarRow& RowOf(Scalar scalar) { return kScalars[static_cast<size_t>(scalar)]; }

std::string ScalarName(Scalar scalar, Prelude& prelude) {
  if (RowOf(scalar).definition != nullptr) prelude.Add(Role::kType, RowOf(scalar).definition);
  return RowOf(scalar).name;
}

std::string Aligned(int alignment) {
  return alignment == 0 ? "" : fmt::format(" __attribute__((aligned({})))", alignment);
}

// The parts of a struct that hold a value: each field, and both ends of an array.
struct Member {
  std::string designator;
  Field field;
};

std::vector<Member> MembersOf(const Type& type) {
  std::vector<Member> members;
  for (size_t i = 0; i < (type.is_union ? 1 : type.fields.size()); ++i) {
    const Field& field = type.fields[i];
    const std::string name = fmt::format(".{:c}", static_cast<char>('a' + i));
    members.push_back({field.elements == 0 ? name : name + "[0]", field});
    if (field.elements > 1)
      members.push_back({fmt::format("{}[{}]", name, field.elements - 1), field});
  }
  return members;
}

int WordsOf(const Type& type) {
  int words = type.fields.empty() ? RowOf(type.scalar).words : 0;
  for (const Field& field : type.fields)
    words += RowOf(field.scalar).words * std::max(1, field.elements);
  return words;
}

}  // namespace

std::string TypeName(const Type& type, Prelude& prelude) {
  if (type.fields.empty()) return ScalarName(type.scalar, prelude);
  const std::string keyword = type.is_union ? "union " : "struct ";
  std::string text = keyword + "@ {";
  char name = 'a';
  for (const Field& field : type.fields) {
    text += fmt::format(" {} {}", ScalarName(field.scalar, prelude), name++);
    if (field.elements != 0) text += fmt::format("[{}]", field.elements);
    if (field.bits != 0) text += fmt::format(" : {}", field.bits);
    text += Aligned(field.alignment) + ";";
    if (type.gap && name == 'b') text += " int : 0;";
  }
  text += " }" + Aligned(type.alignment);
  if (type.reversed) text += R"( __attribute__((scalar_storage_order("big-endian"))))";
  text += type.packed ? " __attribute__((packed));" : ";";
  return keyword + prelude.Declare(Role::kType, "s", text);
}

std::string MakeText(const Type& type, const std::string& number, Prelude& prelude) {
  const std::string name = TypeName(type, prelude);
  if (type.fields.empty()) return ReplaceAll(RowOf(type.scalar).make, "$", number);
  Words parts;
  for (const Member& member : MembersOf(type)) {
    const std::string own = parts.empty() ? number : fmt::format("{} + {}", number, parts.size());
    parts.push_back(member.designator + " = " + MakeText({member.field.scalar}, own, prelude));
  }
  return fmt::format("({}){{{}}}", name, Join(parts, ", "));
}

std::string DigestText(const Type& type, const std::string& name) {
  if (type.fields.empty()) return ReplaceAll(RowOf(type.scalar).digest, "$", name);
  Words parts;
  for (const Member& member : MembersOf(type)) {
    const Type part = member.field.bits != 0 ? Type() : Type{member.field.scalar};
    parts.push_back(
        fmt::format("{}u * {}", 2 * parts.size() + 3, DigestText(part, name + member.designator)));
  }
  return "(" + Join(parts, " + ") + ")";
}

uint32_t Digest(const Type& type, uint32_t number) {
  if (type.fields.empty()) return RowOf(type.scalar).model(number);
  uint32_t digest = 0;
  uint32_t index = 0;
  for (const Member& member : MembersOf(type)) {
    uint32_t value = Digest({member.field.scalar}, number + index);
    if (member.field.bits != 0) value = (number + index) & ((1U << member.field.bits) - 1);
    digest += (2 * index++ + 3) * value;
  }
  return digest;
}

bool IsVariadic(const Signature& signature, size_t parameter) {
  return signature.named != 0 && parameter >= signature.named;
}

Type ParameterType(const Signature& signature, size_t parameter) {
  const Type& type = signature.parameters[parameter];
  // va_start needs the last named parameter to be of a promoted type too.
  const bool last = parameter + 1 == signature.parameters.size();
  const bool promoted = IsVariadic(signature, parameter + 1) || (signature.named != 0 && last);
  if (!promoted || !type.fields.empty()) return type;
  if (type.scalar == Scalar::kFloat) return {Scalar::kDouble};
  return RowOf(type.scalar).words == 1 ? Type() : type;
}

std::string Declarator(const Signature& signature, const std::string& name, Prelude& prelude) {
  Words parameters;
  for (size_t i = 0; i < signature.parameters.size() && !IsVariadic(signature, i); ++i) {
    parameters.push_back(fmt::format("{} p{}", TypeName(ParameterType(signature, i), prelude), i));
  }
  if (signature.named != 0 && !parameters.empty()) parameters.emplace_back("...");
  const char* convention = signature.swift ? "__attribute__((swiftcall)) " : "";
  if (signature.base_pcs) convention = R"(__attribute__((pcs("aapcs"))) )";
  return fmt::format("{}{} {}({})", convention, TypeName(signature.result, prelude), name,
                     parameters.empty() ? "void" : Join(parameters, ", "));
}

std::string FunctionTypeName(const Signature& signature, Prelude& prelude) {
  return prelude.Declare(Role::kType, "F", "typedef " + Declarator(signature, "@", prelude) + ";");
}

std::string FetchVariadic(const Signature& signature, Prelude& prelude) {
  if (!IsVariadic(signature, signature.parameters.size() - 1) || signature.parameters.empty())
    return "";
  std::string text =
      fmt::format("__builtin_va_list ap; __builtin_va_start(ap, p{}); ", signature.named - 1);
  for (size_t i = signature.named; i < signature.parameters.size(); ++i) {
    text += fmt::format("{0} p{1} = __builtin_va_arg(ap, {0}); ",
                        TypeName(ParameterType(signature, i), prelude), i);
  }
  return text + "__builtin_va_end(ap); ";
}

void NoteFeatures(const Signature& signature, Features& features) {
  int words = 0;
  for (const Type& type : signature.parameters) {
    words += WordsOf(type);
    if (!type.fields.empty()) features.insert("struct");
  }
  if (words >= 4) features.insert("four-arguments");
  if (words > 4) features.insert("stack-arguments");
  if (signature.named != 0 && words != 0) features.insert("varargs");
  if (signature.base_pcs) features.insert("pcs");
  if (signature.swift) features.insert("swiftcall");
  if (!signature.result.fields.empty()) features.insert("struct-result");

  std::vector<Type> types = signature.parameters;
  types.push_back(signature.result);
  for (const Type& type : types) {
    if (type.packed) features.insert("packed");
    if (type.alignment != 0) features.insert("aligned-struct");
    if (type.is_union) features.insert("union");
    if (type.reversed) features.insert("big-endian");
    if (type.gap) features.insert("empty-bit-field");
    std::vector<Field> fields = type.fields;
    if (fields.empty()) fields.push_back({type.scalar});
    for (const Field& field : fields) {
      if (field.alignment != 0) features.insert("aligned-struct");
      if (field.bits != 0) features.insert("bit-field-argument");
      if (field.scalar == Scalar::kHalf) features.insert("half");
      if (field.scalar == Scalar::kWide) features.insert("bit-precise");
      if (field.scalar == Scalar::kVector8 || field.scalar == Scalar::kVector16 ||
          field.scalar == Scalar::kFloatVector)
        features.insert("vector");
      if (field.scalar == Scalar::kFloat || field.scalar == Scalar::kDouble ||
          field.scalar == Scalar::kComplex || field.scalar == Scalar::kComplexDouble) {
        features.insert("real");
      }
    }
  }
}

}  // namespace ctxfuzz::programs::frames
