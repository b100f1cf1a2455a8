#include "fuzz/compiler/generators/frames/prelude.h"

#include "base/text.h"

namespace ctxfuzz::programs::frames {

std::string Prelude::Declare(Role role, std::string_view prefix, const std::string& text) {
  const auto [entry, added] = names_.try_emplace(text);
  if (added) {
    entry->second = fmt::format("{}{}", prefix, ++serials_[std::string(prefix)]);
    lines_.emplace_back(role, ReplaceAll(text, "@", entry->second));
  }
  return entry->second;
}

std::string Prelude::Whole() const {
  std::string text;
  for (const auto& [role, line] : lines_) text += line + "\n";
  return text;
}

std::string Prelude::WithoutHelpers() const {
  std::string text;
  for (const auto& [role, line] : lines_) {
    text += role == Role::kHelper ? line.substr(0, line.find(" {")) + ";\n" : line + "\n";
  }
  return text;
}

std::string Prelude::Helpers() const {
  std::string text;
  for (const auto& [role, line] : lines_) {
    if (role != Role::kOwn) text += line + "\n";
  }
  return text;
}

}  // namespace ctxfuzz::programs::frames
