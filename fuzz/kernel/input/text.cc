#include "fuzz/kernel/input/text.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <iterator>
#include <span>
#include <sstream>

#include "base/spelling.h"

namespace ctxfuzz {
namespace {

constexpr int kSequenceFormat = 2;

// A word that stands for a number.
struct Alias {
  std::string_view word;
  int64_t number;
};

// One `key=value` of a line, tied to where the value is kept. A flag has `high` 1, and needs no
// value.
struct Field {
  std::string_view key;
  int64_t low;
  int64_t high;
  std::function<int64_t()> get;
  std::function<void(int64_t)> set;
  std::vector<Alias> aliases{};
  bool hex = false;
  bool required = false;  // It may then be given without its key, in order.
  Selector* selector = nullptr;
  std::vector<Alias> selectors{};  // With the largest number that each takes.
};

template <typename T>
Field Bind(std::string_view key, T& place, int64_t high, std::vector<Alias> aliases = {}) {
  return {key,
          0,
          high,
          [&place] { return static_cast<int64_t>(place); },
          [&place](int64_t number) { place = static_cast<T>(number); },
          std::move(aliases)};
}

Field Hex(Field field) {
  field.hex = true;
  return field;
}

Field Required(Field field) {
  field.required = true;
  return field;
}

struct SelectorRow {
  Selector selector;
  std::string_view word;
};
constexpr SelectorRow kSelectorRows[] = {
    {Selector::kLevel, "level"}, {Selector::kScale, "scale"}, {Selector::kSuspended, "suspended"}};

std::optional<Field> FieldOf(Parameter parameter, Argument& argument) {
  const ParameterRow& row = RowOf(parameter);
  if (row.key.empty()) return std::nullopt;
  Field field = Bind(row.key, argument.value, row.high);
  field.low = row.low;
  field.required = parameter != Parameter::kMutexToUnlock;
  field.selector = &argument.by;
  for (std::string_view words = row.words; !words.empty(); field.high = -1) {
    const std::string_view word = words.substr(0, words.find(' '));
    field.aliases.push_back({word, std::ssize(field.aliases)});
    words.remove_prefix(std::min(word.size() + 1, words.size()));
  }
  if (parameter == Parameter::kTask || parameter == Parameter::kSuspendedTask) {
    field.selectors = {{"suspended", UINT8_MAX}};
  } else if (parameter == Parameter::kTimeout) {
    field.aliases = {{"forever", kForever}};
  } else if (parameter == Parameter::kPriority) {
    field.low = INT16_MIN;
    field.high = INT16_MAX;
    field.selectors = {{"level", 3}, {"scale", 63}};
  }
  return field;
}

// A handler never waits, so it need not give a timeout.
std::vector<Field> FieldsOf(Action& action, std::vector<Field> others = {},
                            bool in_handler = false) {
  std::vector<Field> fields;
  for (int i = 0; i < kMaxParameters; ++i) {
    const Parameter parameter = OperationOf(action.code).parameters[i];
    if (auto field = FieldOf(parameter, action.arguments[i])) {
      field->required &= !in_handler || parameter != Parameter::kTimeout;
      fields.push_back(*std::move(field));
    }
  }
  std::ranges::move(others, std::back_inserter(fields));
  return fields;
}

std::vector<Field> FieldsOf(Step& step) {
  if (step.is_loop()) {
    Field length = Required(Bind("last", step.loop_length, UINT8_MAX));
    length.low = 1;
    return {length, Required(Bind("times", step.laps, kMaxLaps))};
  }
  return FieldsOf(
      step.action,
      {Bind("core", step.core, kMaxCores - 1), Bind("overlaps", step.overlaps, 1),
       Bind("integer_only", step.integer_only, 1), Bind("trim", step.stack_trim, 31),
       Bind("padded", step.padded, 1), Bind("depth", step.depth, UINT16_MAX),
       Bind("hold", step.values, -1, {{"tags", 0}, {"literal", 1}, {"edges", 2}, {"random", 3}}),
       Bind("half", step.half, -1, {{"low", 0}, {"high", 1}, {"both", 2}}),
       Hex(Bind("mask", step.mask, UINT16_MAX)), Hex(Bind("value", step.value, UINT32_MAX))});
}

std::vector<Field> FieldsOf(Interrupt& interrupt) {
  std::vector<Field> others = {
      Bind("after", interrupt.after, Interrupt::kAtRest - 1, {{"rest", Interrupt::kAtRest}}),
      Bind("fpu", interrupt.uses_fpu, 1)};
  if (interrupt.line != Line::kTick) {
    others.push_back(Bind("core", interrupt.core, kMaxCores - 1));
    others.push_back(Bind("line", interrupt.line, -1, {{"low", 0}, {"high", 1}}));
  }
  if (!interrupt.CallsKernel()) {
    others.back().aliases.push_back({"urgent", 2});
    others.push_back(Bind("again", interrupt.again, 63));
  }
  return FieldsOf(interrupt.action, others, true);
}

std::vector<Field> FieldsOf(Clock& clock) {
  return {Required(Bind("ticks", clock.ticks, UINT8_MAX)), Bind("signed", clock.is_signed, 1)};
}

std::vector<Field> FieldsOf(Swap& swap) {
  return {Required(Bind("core", swap.core, kMaxCores - 1)),
          Required(Bind("after", swap.after, UINT32_MAX)), Bind("from", swap.from, kMaxCores - 1)};
}

bool IsFlag(const Field& field) { return field.high == 1 && !field.required; }

// Leaves out what is zero, unless `always` is its key.
template <typename T>
std::string FormatFields(T copy, std::string_view always = "") {
  std::string text;
  for (const Field& field : FieldsOf(copy)) {
    const int64_t number = field.get();
    if (number == 0 && !field.required && field.key != always) continue;
    text += fmt::format(" {}", field.key);
    const auto alias = std::ranges::find(field.aliases, number, &Alias::number);
    if (field.selector != nullptr && *field.selector != Selector::kExact) {
      text += fmt::format(
          "={}:{}", std::ranges::find(kSelectorRows, *field.selector, &SelectorRow::selector)->word,
          number);
    } else if (alias != field.aliases.end()) {
      text += fmt::format("={}", alias->word);
    } else if (!IsFlag(field)) {
      text += field.hex ? fmt::format("={:#x}", number) : fmt::format("={}", number);
    }
  }
  return text;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, hex ? 16 : 10);
  return error == std::errc() && rest == text.end() ? std::optional(number) : std::nullopt;
}

Status SetField(const Field& field, std::string_view value) {
  if (const auto alias = std::ranges::find(field.aliases, value, &Alias::word);
      alias != field.aliases.end()) {
    field.set(alias->number);
    return Ok();
  }
  const size_t colon = value.find(':');
  const auto selector = std::ranges::find(field.selectors, value.substr(0, colon), &Alias::word);
  const bool selects = colon != std::string_view::npos && selector != field.selectors.end();
  const std::optional<int64_t> number = ParseInteger(selects ? value.substr(colon + 1) : value);
  if (number && *number >= (selects ? 0 : field.low) &&
      *number <= (selects ? selector->number : field.high)) {
    field.set(*number);
    if (selects)
      *field.selector =
          std::ranges::find(kSelectorRows, selector->word, &SelectorRow::word)->selector;
    return Ok();
  }
  Words choices;
  if (field.high >= 0) choices.push_back(fmt::format("{} to {}", field.low, field.high));
  for (const Alias& alias : field.aliases) choices.emplace_back(alias.word);
  for (const Alias& other : field.selectors)
    choices.push_back(fmt::format("{0}:0 to {0}:{1}", other.word, other.number));
  return Fail("{} takes {}, not '{}'", field.key, Join(choices, ", or "), value);
}

Status SetFields(const std::vector<Field>& fields, std::span<const std::string> words) {
  std::vector<bool> given(fields.size());
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    auto field = std::ranges::find(fields, word.substr(0, equals), &Field::key);
    std::string value = equals == std::string::npos ? "1" : word.substr(equals + 1);
    if (equals == std::string::npos && (field == fields.end() || !IsFlag(*field))) {
      field = std::ranges::find_if(
          fields, [&](const Field& f) { return f.required && !given[&f - fields.data()]; });
      value = word;
    }
    if (field == fields.end()) {
      Words keys;
      for (const Field& other : fields) keys.emplace_back(other.key);
      return Fail("'{}' is not understood here. {}", word,
                  Suggestion(word.substr(0, equals), keys));
    }
    if (given[field - fields.begin()]) return Fail("{} is given twice", field->key);
    given[field - fields.begin()] = true;
    RETURN_IF_ERROR(SetField(*field, value));
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].required && !given[i]) return Fail("{}= is missing", fields[i].key);
  }
  return Ok();
}

Result<Opcode> FindOperation(const std::string& name, bool from_handler) {
  Words names;
  for (const Operation& operation : kOperations) {
    const bool allowed = !(from_handler ? operation.from_handler : operation.from_task).empty();
    if (operation.name == name && allowed) return operation.code;
    if (operation.name == name) {
      if (operation.from_task.empty() && operation.from_handler.empty())
        return Fail("{} is something that the kernel does by itself", name);
      return Fail("{} cannot be called from {}", name,
                  from_handler ? "a handler" : "a task. Put `interrupt` before it, below a step");
    }
    if (allowed) names.emplace_back(operation.name);
  }
  if (!from_handler) Append(names, {"interrupt", "repeat", "clock", "swap", "hold"});
  return Fail("'{}' is not an operation. {}", name, Suggestion(name, names));
}

Status ParseInterrupt(std::span<const std::string> words, Sequence& sequence) {
  if (sequence.steps.empty() || sequence.steps.back().is_loop()) {
    return Fail("an interrupt belongs to the step above it, and there is none");
  }
  auto& interrupts = sequence.steps.back().interrupts;
  Interrupt* interrupt = std::ranges::find_if_not(interrupts, &Interrupt::operator bool);
  if (interrupt == interrupts.end())
    return Fail("a step has at most {} interrupts", interrupts.size());
  *interrupt = {.line = Line::kLow, .after = Interrupt::kAtRest};
  if (!words.empty() && !Contains(words[0], "=") && words[0] != "fpu") {
    ASSIGN_OR_RETURN(interrupt->action.code, FindOperation(words[0], true));
    if (interrupt->action.code == Opcode::kTick) interrupt->line = Line::kTick;
    words = words.subspan(1);
  }
  return SetFields(FieldsOf(*interrupt), words);
}

// One that leaves the core as it is does nothing.
Status ParseSwap(std::span<const std::string> words, Sequence& sequence) {
  const auto step = std::find_if(sequence.steps.rbegin(), sequence.steps.rend(),
                                 [](const Step& other) { return !other.is_loop(); });
  const bool has_step = step != sequence.steps.rend();
  Swap swap = {.from = has_step ? step->core : Core{}};
  RETURN_IF_ERROR(SetFields(FieldsOf(swap), words));
  if (!swap) return Ok();
  if (!has_step) return Fail("a swap belongs to the step above it, and there is none");
  Swap* const free = std::ranges::find_if_not(step->swaps, &Swap::operator bool);
  if (free == step->swaps.end()) return Fail("a step has at most {} swaps", step->swaps.size());
  *free = swap;
  return Ok();
}

Status ParseHeldValues(std::span<const std::string> words, Sequence& sequence) {
  if (sequence.steps.empty() || sequence.steps.back().is_loop())
    return Fail("`hold` belongs to the step above it, and there is none");
  auto& held = sequence.steps.back().held;
  for (const std::string& word : words) {
    const Words sides = Split(word, '=');
    HeldValue named = {0};
    while (named.word < 32 && named.name() != sides[0]) ++named.word;
    if (sides.size() != 2 || named.word == 32 || (named.word > 11 && named.word < 16))
      return Fail("hold takes r0 to r11 and s16 to s31, as in r4=0x10, not '{}'", word);
    if (std::ranges::count(held, named.word, &HeldValue::word) != 0)
      return Fail("{} is given twice", sides[0]);
    RETURN_IF_ERROR(SetField(Bind(sides[0], named.value, UINT32_MAX), sides[1]));
    HeldValue* const free = std::ranges::find_if_not(held, &HeldValue::operator bool);
    if (free == held.end()) return Fail("a step holds at most {} values", held.size());
    *free = named;
  }
  return Ok();
}

Status ParseLine(const Words& words, Sequence& sequence) {
  const std::string& head = words[0];
  const std::span<const std::string> rest = std::span(words).subspan(1);
  if (head == "format") {
    if (rest.size() == 1 && ParseInteger(rest[0]) == kSequenceFormat) return Ok();
    return Fail("this is '{}', and this ctxfuzz reads format {}", Join(words, " "),
                kSequenceFormat);
  }
  if (head == "interrupt") return ParseInterrupt(rest, sequence);
  if (head == "clock") {
    if (sequence.clock || !sequence.steps.empty())
      return Fail("clock comes once, before the steps");
    return SetFields(FieldsOf(sequence.clock.emplace()), rest);
  }
  if (head == "swap") return ParseSwap(rest, sequence);
  if (head == "hold") return ParseHeldValues(rest, sequence);
  if (sequence.steps.size() == kMaxSequenceLength) {
    return Fail("a sequence has at most {} steps. Use `repeat`", kMaxSequenceLength);
  }
  Step& step = sequence.steps.emplace_back();
  if (head == "repeat") {
    step = Loop(1, 0);
  } else {
    ASSIGN_OR_RETURN(step.action.code, FindOperation(head, false));
  }
  return SetFields(FieldsOf(step), rest);
}

}  // namespace

Result<Sequence> ParseSequence(std::string_view text, std::string_view name,
                               std::vector<int>* lines) {
  Sequence sequence;
  int number = 0;
  for (const std::string& line : SplitLines(NormalizeLineEnds(StripBom(text)))) {
    ++number;
    std::istringstream stream(Lowercase(line.substr(0, line.find('#'))));
    const Words words(std::istream_iterator<std::string>(stream), {});
    if (words.empty()) continue;
    if (const Status parsed = ParseLine(words, sequence); !parsed.ok()) {
      return Fail("{}:{}: {}", name, number, parsed.error().message);
    }
    if (lines != nullptr) lines->resize(sequence.steps.size(), number);
  }
  return sequence;
}

std::string FormatAction(const Action& action) {
  return std::string(OperationOf(action.code).name) + FormatFields(action);
}

std::string FormatSequence(const Sequence& sequence, const Words& comments) {
  std::string text = fmt::format("format {}\n", kSequenceFormat);
  if (sequence.clock) text += "clock" + FormatFields(*sequence.clock) + "\n";
  for (size_t i = 0; i < sequence.steps.size(); ++i) {
    const Step& step = sequence.steps[i];
    const std::string line =
        std::string(step.is_loop() ? "repeat" : OperationOf(step.action.code).name) +
        FormatFields(step);
    const bool commented = i < comments.size() && !comments[i].empty();
    text += commented ? fmt::format("{:<48} # {}\n", line, comments[i]) : line + "\n";
    std::string values;
    for (const HeldValue& held : step.held)
      values += held ? fmt::format(" {}={:#x}", held.name(), held.value) : "";
    if (!values.empty()) text += "  hold" + values + "\n";
    for (const Interrupt& interrupt : step.interrupts) {
      if (!interrupt) continue;
      text += fmt::format("  interrupt{}{}{}\n", interrupt.CallsKernel() ? " " : "",
                          interrupt.CallsKernel() ? OperationOf(interrupt.action.code).name : "",
                          FormatFields(interrupt, "after"));
    }
    for (const Swap& swap : step.swaps) {
      if (swap) text += "  swap" + FormatFields(swap, "from") + "\n";
    }
  }
  return text;
}

}  // namespace ctxfuzz
