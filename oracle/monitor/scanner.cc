#include "oracle/monitor/scanner.h"

#include <cctype>
#include <charconv>

namespace ctxfuzz::monitor {
namespace {

// Linux writes jiffies as j.
constexpr std::pair<std::string_view, int64_t> kUnits[] = {
    {"", 1}, {"j", 1}, {"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}};

bool IsNameCharacter(char c) {
  const auto byte = static_cast<uint8_t>(c);
  return std::isalnum(byte) != 0 || byte >= 0x80 || Contains("_.:-$/", {&c, 1});
}

Result<int64_t> ParseLiteral(std::string_view text) {
  const bool hex = text.starts_with("0x");
  int64_t number = 0;
  const auto [rest, error] =
      std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number, hex ? 16 : 10);
  for (const auto& [unit, factor] : kUnits) {
    if (error != std::errc() || unit != std::string_view(rest, text.end())) continue;
    if (number <= kMaxNumber / factor && number >= -kMaxNumber / factor) return number * factor;
  }
  return Fail("'{}' is not a whole number below 2^62", text);
}

}  // namespace

bool Scanner::Take(std::string_view symbol) {
  if (!rest_.starts_with(symbol)) return false;
  rest_ = Trim(rest_.substr(symbol.size()));
  return true;
}

bool Scanner::TakeWord(std::string_view word) {
  Scanner ahead = *this;
  if (Lowercase(ahead.TakeName()) != Lowercase(word)) return false;
  *this = ahead;
  return true;
}

std::string Scanner::TakeName() {
  size_t length = 0;
  while (length < rest_.size() && IsNameCharacter(rest_[length])) ++length;
  std::string name(rest_.substr(0, length));
  Take(name);
  return name;
}

Error Scanner::Expected(std::string_view what) const {
  return AtEnd() ? Fail("expected {} at the end", what)
                 : Fail("expected {} before '{}'", what, rest_.substr(0, 40));
}

Status Scanner::Expect(std::string_view symbol) {
  return Take(symbol) ? Ok() : Expected(fmt::format("'{}'", symbol));
}

Status Scanner::ExpectEnd() const { return AtEnd() ? Ok() : Expected("the end"); }

Result<std::string> Scanner::ExpectName(std::string_view what) {
  std::string name = TakeName();
  if (name.empty()) return Expected(what);
  return name;
}

Result<int64_t> Scanner::ExpectNumber(ConstantTable& constants) {
  ASSIGN_OR_RETURN(const std::string name, ExpectName("a number"));
  if (std::isdigit(static_cast<uint8_t>(name[0])) != 0 || name[0] == '-') return ParseLiteral(name);
  if (Take("(")) {
    TakeName();
    RETURN_IF_ERROR(Expect(")"));
  }
  const auto found = constants.given.find(name);
  if (found == constants.given.end()) {
    return Fail("the constant {0} has no value. Give it with --set {0}=N", name);
  }
  constants.used.insert(*found);
  return found->second;
}

Status ParseConstant(std::string_view text, Constants& constants) {
  Scanner scanner(text);
  const std::string name = scanner.TakeName();
  scanner.Take("()");
  if (name.empty() || !scanner.Take("=")) return Fail("'{}' is not NAME=NUMBER", text);
  ASSIGN_OR_RETURN(const std::string value, scanner.ExpectName("a number"));
  ASSIGN_OR_RETURN(constants[name], ParseLiteral(value));
  return scanner.ExpectEnd();
}

}  // namespace ctxfuzz::monitor
