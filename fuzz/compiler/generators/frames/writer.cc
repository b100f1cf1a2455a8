#include "fuzz/compiler/generators/frames/writer.h"

#include <algorithm>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {

Value ArgumentNumber(const Value& input, size_t index) {
  if (index == 0) return input;
  const auto offset = static_cast<uint32_t>(0x1011 * index);
  return {fmt::format("{} + {:#x}", input.text, offset), input.value + offset};
}

Writer::Writer(const Function& function, const Dialect& dialect, Prelude& prelude, uint32_t input)
    : function(function), dialect(dialect), prelude(prelude), input(input) {
  model.global_register = input;
  std::ranges::copy(kStoreText, model.store.begin());
}

void Writer::Line(const std::string& text) {
  lines.push_back(std::string(2 * static_cast<size_t>(depth_), ' ') + text);
}

// A parameter while they last, and then something that the compiler cannot know or recompute.
Value Writer::Initial(size_t index) {
  const Signature& signature = function.signature;
  if (index < signature.parameters.size()) {
    const Type type = ParameterType(signature, index);
    return {DigestText(type, fmt::format("p{}", index)),
            Digest(type, ArgumentNumber({"", input}, index).value)};
  }
  constexpr uint32_t kUnknown = 0x9e3779b9;
  prelude.Add(Prelude::Role::kOwn, fmt::format("volatile u32 unknown = {:#x};", kUnknown));
  return {fmt::format("unknown + {}", index), kUnknown + static_cast<uint32_t>(index)};
}

void Writer::DeclareVariables() {
  size_t next = 0;
  const auto declare = [&](const std::string& type, int count, const auto& initialise) {
    Words parts;
    for (int i = 0; i < count; ++i) parts.push_back(initialise(i, Initial(next++)));
    if (count != 0) Line(fmt::format("{} {};", type, Join(parts, ", ")));
  };
  declare("u32", function.integers, [&](int i, const Value& from) {
    model.integers[i] = from.value;
    return fmt::format("v{} = {}", i, from.text);
  });
  declare("unsigned long long", function.longs, [&](int i, const Value& from) {
    model.longs[i] = from.value * uint64_t{0x500000003};
    return fmt::format("w{} = ({}) * 0x500000003ull", i, from.text);
  });
  declare(function.reals % 2 == 0 ? "float" : "double", function.reals,
          [&](int i, const Value& from) {
            model.reals[i] = from.value & 1023;
            return fmt::format("x{} = ({}) & 1023", i, from.text);
          });
  // The other parameters are first read at the end, from wherever the prologue left them.
  for (; next < function.signature.parameters.size(); ++next) KeepAlive(Initial(next));
  if (function.longs != 0) features.insert("long");
  if (function.reals != 0) features.insert("real");
}

void Writer::WriteBody() { function.nested ? WriteNested() : WriteStatements(); }

// The inner function reads a variable of the outer one, so it needs its static chain. To Clang it
// is a plain block, so that Clang can still build it for comparison.
void Writer::WriteNested() {
  features.insert("nested");
  Words arguments;
  for (size_t i = 0; i < function.signature.parameters.size(); ++i)
    arguments.push_back(fmt::format("p{}", i));
  prelude.Add(Prelude::Role::kOwn,
              "#ifdef __clang__\n#define GNU(...)\n#else\n#define GNU(...) __VA_ARGS__\n#endif");
  Line(fmt::format("u32 outer = 77; GNU({}{} {}) {{", FetchVariadic(function.signature, prelude),
                   kOpaque, Declarator(function.signature, "inner", prelude)));
  ++depth_;
  KeepAlive({"outer", 77});
  WriteStatements();
  --depth_;
  Line(fmt::format("}} GNU(return inner({});)", Join(arguments, ", ")));
}

void Writer::WriteStatements() {
  const std::string fetch = FetchVariadic(function.signature, prelude);
  if (!fetch.empty()) Line(std::string(Trim(fetch)));
  NoteFeatures(function.signature, features);
  DeclareVariables();
  for (const Statement& statement : function.body) Write(statement);
  Write(function.exit);
}

void Writer::Write(const Statement& statement) {
  Random random(statement.seed);
  features.emplace(statement.kind->name);
  statement.kind->write(*this, statement, random);
}

void Writer::Block(const std::string& opening, const std::vector<Statement>& body, uint32_t times,
                   const std::string& closing) {
  Line(opening);
  ++depth_;
  const Model before = model;
  const auto run = [&] {
    const size_t outer = kept_.size();
    for (const Statement& statement : body) Write(statement);
    for (Random random(0); kept_.size() > outer; kept_.pop_back())
      Line(Accumulate(random, kept_.back()));
  };
  run();
  if (times == 0) model = before;
  const size_t written = lines.size();
  const int serial = serial_;
  for (uint32_t i = 1; i < times; ++i) run();
  lines.resize(written);
  serial_ = serial;
  --depth_;
  Line(closing);
}

std::string Writer::Accumulate(Random& random, const Value& value) {
  const size_t index = PickInteger(random);
  model.integers[index] += value.value;
  return fmt::format("v{} += {};", index, value.text);
}

Value Writer::Everything() const {
  std::vector<Value> terms;
  terms.reserve(function.integers);
  for (int i = 0; i < function.integers; ++i) terms.push_back(Integer(i));
  for (int i = 0; i < function.longs; ++i) {
    terms.push_back({fmt::format("(u32)(w{0} >> 32 ^ w{0})", i),
                     static_cast<uint32_t>(model.longs[i] >> 32 ^ model.longs[i])});
  }
  for (int i = 0; i < function.reals; ++i)
    terms.push_back({fmt::format("(u32)x{}", i), model.reals[i]});
  terms.insert(terms.end(), kept_.begin(), kept_.end());
  // Alternate operators, so that two values in each other's place change the sum.
  Value sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    sum =
        i % 2 == 0
            ? Value{fmt::format("({} ^ {})", sum.text, terms[i].text), sum.value ^ terms[i].value}
            : Value{fmt::format("({} - {})", sum.text, terms[i].text), sum.value - terms[i].value};
  }
  return sum;
}

bool Writer::MayBeThumb1() const {
  return dialect.thumb1 || HasWord(function.attributes, "target(\"thumb\")");
}

void Writer::Return(uint32_t number) {
  if (!model.outcome) model.outcome = {number, model.global_register, model.counts};
}

}  // namespace ctxfuzz::programs::frames
