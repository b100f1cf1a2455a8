#include "oracle/programs/source/tokens.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace ctxfuzz::programs {
namespace {

bool IsWordCharacter(char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_'; }

}  // namespace

std::vector<std::string_view> Tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = 1;
    const bool comment = text.starts_with("//") || text.starts_with("/*");
    if (comment) {
      const std::string_view end = text[1] == '/' ? "\n" : "*/";
      length = std::min(text.find(end, 2), text.size()) + end.size();
    } else if (text[0] == '"' || text[0] == '\'') {
      while (length < text.size() && text[length] != text[0] && text[length] != '\n') {
        length += text[length] == '\\' ? 2 : 1;
      }
      ++length;
    } else if (IsWordCharacter(text[0])) {
      length = std::ranges::find_if_not(text, IsWordCharacter) - text.begin();
    }
    length = std::min(length, text.size());
    if (!comment && !Trim(text.substr(0, length)).empty())
      tokens.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

bool IsName(std::string_view token) {
  return IsWordCharacter(token[0]) && std::isdigit(static_cast<uint8_t>(token[0])) == 0;
}

size_t LineOf(std::string_view text, std::string_view token) {
  return 1 + std::count(text.data(), token.data(), '\n');
}

std::vector<TokenSpan> FileScope(TokenSpan tokens) {
  std::vector<TokenSpan> items;
  size_t first = 0;
  int depth = 0;
  bool function = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "{" && depth++ == 0) function = i > 0 && tokens[i - 1] == ")";
    if (tokens[i] == "}") --depth;
    if (depth != 0 || !(tokens[i] == ";" || (tokens[i] == "}" && function))) continue;
    items.push_back(tokens.subspan(first, i + 1 - first));
    first = i + 1;
  }
  return items;
}

bool HasToken(TokenSpan tokens, std::string_view token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

}  // namespace ctxfuzz::programs
