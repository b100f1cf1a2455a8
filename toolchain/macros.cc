#include "toolchain/macros.h"

#include <algorithm>
#include <cctype>

namespace ctxfuzz {
namespace {

constexpr std::string_view kUndefined = "undefined";
constexpr size_t kLongestSetting = 200;

bool IsIdentifierCharacter(char c) {
  return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_';
}

// Takes it off the front of `text`, with the white space before it.
std::string TakeIdentifier(std::string_view& text) {
  text = Trim(text);
  const std::string word(text.begin(), std::ranges::find_if_not(text, IsIdentifierCharacter));
  text.remove_prefix(word.size());
  return word;
}

bool HasIdentifier(std::string_view text, const std::string& name) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || !IsIdentifierCharacter(text[at - 1])) &&
        (end == text.size() || !IsIdentifierCharacter(text[end]))) {
      return true;
    }
  }
  return false;
}

Result<MacroSetting> ParseMacroSetting(std::string_view text) {
  std::string_view rest = text;
  MacroSetting setting = {TakeIdentifier(rest), "1"};
  rest = Trim(rest);
  if (setting.name.empty() || std::isdigit(static_cast<uint8_t>(setting.name[0])) != 0 ||
      !(rest.empty() || rest.starts_with('='))) {
    return Fail("a macro is set as NAME=VALUE or NAME={}, not as '{}'", kUndefined, text);
  }
  if (rest.empty()) return setting;
  const std::string_view value = Trim(rest.substr(1));
  if (text.size() > kLongestSetting || value.ends_with('\\') || Contains(value, "/*") ||
      Contains(value, "//") || std::ranges::any_of(value, [](uint8_t c) { return c < ' '; })) {
    return Fail("the value of {} must be one line without comments, within {} bytes with its name",
                setting.name, kLongestSetting);
  }
  setting.value = value;
  if (Lowercase(value) == kUndefined) setting.value.reset();
  return setting;
}

// Takes one logical line off the front of `source`. A quote that is left open ends with the line,
// as one in an assembler's comment must.
std::string TakePreprocessorLine(std::string_view& source) {
  std::string text;
  char quote = 0;
  bool line_comment = false;
  while (!source.empty()) {
    const char c = source[0];
    const bool plain = quote == 0 && !line_comment;
    size_t taken = 1;
    if (source.starts_with("\\\n")) {
      taken = 2;
    } else if (plain && source.starts_with("/*")) {
      taken = std::min(source.find("*/", 2), source.size() - 2) + 2;
      text += ' ';
    } else if (plain && source.starts_with("//")) {
      line_comment = true;
    } else if (!line_comment) {
      if (quote != 0 && c == '\\' && source.size() > 1) taken = 2;
      if (c == quote || (quote == 0 && (c == '"' || c == '\''))) quote = quote == 0 ? c : '\0';
      text += source.substr(0, taken);
    }
    source.remove_prefix(taken);
    if (c == '\n') break;
  }
  return text;
}

}  // namespace

std::string MacroSetting::text() const {
  return name + "=" + value.value_or(std::string(kUndefined));
}

Result<MacroSettings> ParseMacroSettings(const Words& texts) {
  MacroSettings settings;
  for (const std::string& text : texts) {
    ASSIGN_OR_RETURN(settings.emplace_back(), ParseMacroSetting(text));
  }
  std::ranges::sort(settings, {}, &MacroSetting::name);
  const auto twice = std::ranges::adjacent_find(settings, {}, &MacroSetting::name);
  if (twice == settings.end()) return settings;
  return Fail("{} is set twice. One run has one value, and a campaign searches over several",
              twice->name);
}

Words MacroTexts(const MacroSettings& settings) {
  Words texts;
  for (const MacroSetting& setting : settings) texts.push_back(setting.text());
  return texts;
}

std::vector<PreprocessorLine> PreprocessorLines(std::string_view source) {
  std::vector<PreprocessorLine> lines;
  while (!source.empty()) {
    const std::string_view before = source;
    const std::string text = TakePreprocessorLine(source);
    PreprocessorLine line = {before.substr(0, before.size() - source.size())};
    std::string_view rest = Trim(text);
    if (rest.starts_with('#')) {
      rest.remove_prefix(1);
      line.directive = TakeIdentifier(rest);
      if (line.directive == "define" || line.directive == "undef")
        line.macro = TakeIdentifier(rest);
    }
    line.rest = Trim(rest);
    lines.push_back(std::move(line));
  }
  return lines;
}

bool UsesMacro(std::string_view source, const std::string& name) {
  if (!Contains(source, name)) return false;
  const std::string text = NormalizeLineEnds(StripBom(source));
  return std::ranges::any_of(PreprocessorLines(text), [&](const PreprocessorLine& line) {
    return HasIdentifier(line.rest, name);
  });
}

std::string WithMacroSettings(std::string_view source, const MacroSettings& settings) {
  const std::string text = NormalizeLineEnds(StripBom(source));
  std::string result;
  Words conditions;  // Of each #if that is open.
  for (const PreprocessorLine& line : PreprocessorLines(text)) {
    if (line.directive.starts_with("if")) conditions.push_back(line.rest);
    if (!conditions.empty()) {
      if (line.directive.starts_with("elif")) conditions.back() += " " + line.rest;
      if (line.directive == "endif") conditions.pop_back();
    }
    const auto setting = std::ranges::find(settings, line.macro, &MacroSetting::name);
    if (line.directive != "define" || setting == settings.end() ||
        HasIdentifier(Join(conditions, " "), line.macro)) {
      result += line.raw;
      continue;
    }
    if (const auto& value = setting->value)
      result += fmt::format("#define {} {}", line.macro, *value);
    result.append(std::ranges::count(line.raw, '\n'), '\n');
  }
  return result;
}

}  // namespace ctxfuzz
