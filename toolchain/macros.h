// Macros whose values win over those in a kernel's own headers, and the text that has to change for
// that. A setting is written NAME=VALUE, or NAME=undefined.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace ctxfuzz {

struct MacroSetting {
  std::string name;
  std::optional<std::string> value;  // Empty for "not defined".

  std::string text() const;
  bool operator==(const MacroSetting&) const = default;
};

using MacroSettings = std::vector<MacroSetting>;

// A bare NAME has the value 1, as with -D. The result is sorted by name, and has no name twice.
Result<MacroSettings> ParseMacroSettings(const Words& texts);
Words MacroTexts(const MacroSettings& settings);

// A line of C as the preprocessor sees it: joined at backslashes, and without its comments.
struct PreprocessorLine {
  std::string_view raw;   // With its line end.
  std::string directive;  // "define". Empty if it is none.
  std::string macro;      // The name after #define or #undef.
  std::string rest;
};

// `source` has LF as its line end.
std::vector<PreprocessorLine> PreprocessorLines(std::string_view source);

// Whether `source` tests or uses the macro. Defining it is not enough.
bool UsesMacro(std::string_view source, const std::string& name);

// `source` with the new value in each #define of these macros, or without that #define. One under a
// condition on the macro itself is a default or a correction, and stays. Lines keep their numbers.
std::string WithMacroSettings(std::string_view source, const MacroSettings& settings);

}  // namespace ctxfuzz
