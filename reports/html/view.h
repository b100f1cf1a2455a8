// The values that fill a Mustache template. Every text is escaped on its way into the page.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfuzz {

struct View {
  // As the name of a section, an empty text is false.
  std::map<std::string, std::string> texts;
  // A list "rows" that is not empty also makes "has_rows" true.
  std::map<std::string, std::vector<View>> lists;
};

// For a text that is only ever the name of a section.
inline std::string When(bool condition) { return condition ? "yes" : ""; }

// Renders reports/templates/NAME. The other files there are its partials.
std::string Render(std::string_view name, const View& view);

}  // namespace ctxfuzz
