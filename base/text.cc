#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace ctxfuzz {
namespace {

constexpr std::string_view kSpace = " \t\r\n\f\v";

// The length of the printable UTF-8 character that starts `text`, or 0.
size_t PrintableLength(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  if (byte(0) == '\n' || byte(0) == '\t' || (byte(0) >= 0x20 && byte(0) < 0x7f)) return 1;
  if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
  const size_t length = 2 + (byte(0) >= 0xe0 ? 1 : 0) + (byte(0) >= 0xf0 ? 1 : 0);
  if (text.size() < length) return 0;
  uint32_t code = byte(0) & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  constexpr uint32_t kLowest[] = {0, 0, 0xa0, 0x800, 0x10000};  // Below 0xa0 are the C1 controls.
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kLowest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view StripBom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::string Lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return result;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  CHECK(!from.empty());
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string NormalizeLineEnds(std::string_view text) {
  std::string result = ReplaceAll(text, "\r\n", "\n");
  std::ranges::replace(result, '\r', '\n');
  return result;
}

Words Split(std::string_view text, char separator) {
  Words parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

Words SplitLines(std::string_view text) {
  Words lines = Split(text, '\n');
  for (std::string& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return lines;
}

std::string Join(const Words& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

void Append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool HasWord(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

Result<Words> SplitWords(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && kSpace.find(c) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && i + 1 < text.size() && quote != '\'' &&
                         (quote == 0 || Contains("\"\\$`", text.substr(i + 1, 1)));
    if (escapes) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return Fail("a closing {} is missing in: {}", quote, text);
  return words;
}

std::string QuoteWords(const Words& words) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || Contains("-_./=+,:@%", {&c, 1});
  };
  Words quoted;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
    quoted.push_back(plain ? word : "'" + ReplaceAll(word, "'", "'\\''") + "'");
  }
  return Join(quoted, " ");
}

Result<Seconds> ParseDuration(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  constexpr double kOneYear = 365 * 24 * 3600;
  const std::string lower = Lowercase(Trim(text));
  double number = 0;
  const char* rest = std::from_chars(lower.data(), lower.data() + lower.size(), number).ptr;
  for (const auto& [unit, factor] : kUnits) {
    if (Trim(rest) == unit && number > 0 && number * factor <= kOneYear) {
      return Seconds(number * factor);
    }
  }
  return Fail("'{}' is not a duration above zero and up to a year. Write 90s, 10m or 2h", text);
}

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    result += length != 0 ? std::string(text.substr(0, length))
                          : fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string PercentEncoded(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    const bool plain = std::isalnum(static_cast<uint8_t>(c)) != 0 || Contains("-_.,=/", {&c, 1});
    text += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return text;
}

std::string WithCommas(uint64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string Plural(uint64_t count, std::string_view noun) {
  const bool sibilant = noun.ends_with("ch") || noun.ends_with("sh") || noun.ends_with('s');
  const std::string_view suffix = sibilant ? "es" : "s";
  return fmt::format("{} {}{}", WithCommas(count), noun, count == 1 ? "" : suffix);
}

}  // namespace ctxfuzz
