// Writes one function as C, and at the same time runs it for one input. Every statement does both
// in one place, so that its text and its meaning cannot drift apart. The text never depends on the
// input.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/text.h"
#include "fuzz/compiler/generators/frames/types.h"

namespace ctxfuzz::programs::frames {

// A u32 expression without side effects, and its value at this point of the run.
struct Value {
  std::string text;
  uint32_t value = 0;
};

// The volatile scalars device0 to device3, whose accesses are counted.
constexpr size_t kDevices = 4;

struct DeviceCounts {
  std::array<uint32_t, kDevices> reads{};
  std::array<uint32_t, kDevices> writes{};
};

// How a call of the function ends.
struct Outcome {
  uint32_t number = 0;  // What its result is made from.
  uint32_t global_register = 0;
  DeviceCounts counts;
};

// The memory that statements load from and store to, and what it starts with.
constexpr uint32_t kStoreBytes = 128;
constexpr std::string_view kStoreText =
    "Pack my box with five dozen liquor jugs; 0123456789 + SPHINX OF BLACK QUARTZ, JUDGE MY VOW. "
    "How vexingly quick daft zebras jump";
static_assert(kStoreText.size() < kStoreBytes);

struct Model {
  std::array<uint8_t, kStoreBytes> store{};
  std::array<uint32_t, kMaxIntegers> integers{};
  std::array<uint64_t, kMaxLongs> longs{};
  std::array<uint32_t, kMaxReals> reals{};
  std::array<uint64_t, kDevices> devices{};
  std::array<uint64_t, 4> atomics{};
  std::array<uint32_t, 4> fields{};
  std::array<uint32_t, 4> thread_locals{};
  std::vector<uint32_t> list;
  uint32_t global_register = 0;
  DeviceCounts counts;
  std::optional<Outcome> outcome;  // Set by the first return that is reached.
};

// What the caller makes argument `index` from, given the input.
Value ArgumentNumber(const Value& input, size_t index);

class Writer {
 public:
  Writer(const Function& function, const Dialect& dialect, Prelude& prelude, uint32_t input);

  // The statements between the function's braces.
  void WriteBody();

  void Line(const std::string& text);
  // A name that is new in this function.
  std::string Fresh(std::string_view prefix) { return fmt::format("{}{}", prefix, ++serial_); }

  // The statements of a block that `opening` starts and `closing` ends, run `times` times.
  void Block(const std::string& opening, const std::vector<Statement>& body, uint32_t times,
             const std::string& closing = "}");

  // One of the integer variables.
  size_t PickInteger(Random& random) const { return random.Below(function.integers); }
  Value Integer(size_t index) const { return {fmt::format("v{}", index), model.integers[index]}; }
  Value AnyInteger(Random& random) const { return Integer(PickInteger(random)); }
  // Adds to one, and returns the statement that does so.
  std::string Accumulate(Random& random, const Value& value);

  // Has the end of the enclosing block use `value`, which must not change until then.
  void KeepAlive(Value value) { kept_.push_back(std::move(value)); }
  // A sum of all that is live.
  Value Everything() const;

  // Whether this function may be Thumb-1 code, by the flags or by an attribute of its own.
  bool MayBeThumb1() const;

  // Notes that the function ends here, if it has not ended before.
  void Return(uint32_t number);

  const Function& function;
  const Dialect& dialect;
  Prelude& prelude;
  const uint32_t input;
  Model model;
  Features features;
  Words lines;

 private:
  void Write(const Statement& statement);
  void WriteStatements();
  void WriteNested();
  void DeclareVariables();
  Value Initial(size_t index);

  std::vector<Value> kept_;
  int serial_ = 0;
  int depth_ = 1;
};

}  // namespace ctxfuzz::programs::frames
