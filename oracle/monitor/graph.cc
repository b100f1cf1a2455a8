#include "oracle/monitor/graph.h"

#include <algorithm>
#include <cctype>

namespace ctxfuzz::monitor {
namespace {

// Keeps the line ends.
std::string WithoutComments(std::string text) {
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view{text}.substr(i);
    if (quoted || text[i] == '"') {
      quoted = quoted != (text[i] == '"');
      if (text[i] == '\\') ++i;
    } else if (rest.starts_with("/*") || rest.starts_with("//") || rest.starts_with('#')) {
      const size_t length = std::min(rest.find(rest.starts_with("/*") ? "*/" : "\n"), rest.size());
      std::replace_if(
          &text[i], &text[i] + length, [](char c) { return c != '\n'; }, ' ');
    }
  }
  return text;
}

// Where `clue` first stands as a whole word, from `start` on.
size_t FindWord(std::string_view line, std::string_view clue, size_t start) {
  const auto in_word = [&](size_t i) {
    const bool escaped = i > 0 && i < line.size() && line[i - 1] == '\\';
    return i < line.size() && !escaped &&
           (std::isalnum(static_cast<uint8_t>(line[i])) != 0 || line[i] == '_');
  };
  for (size_t at = line.find(clue, start); at != std::string::npos; at = line.find(clue, at + 1)) {
    if (!(in_word(at - 1) && in_word(at)) &&
        !(in_word(at + clue.size() - 1) && in_word(at + clue.size()))) {
      return at;
    }
  }
  return std::string::npos;
}

}  // namespace

Error Graph::ErrorAt(const Words& clues, const std::string& message) const {
  const Words lines = SplitLines(WithoutComments(text));
  size_t best_line = 1;
  size_t best_score = 1;
  for (size_t i = 0; i < lines.size(); ++i) {
    size_t score = 0;
    size_t previous = 0;
    size_t in_order = 0;
    for (const std::string& clue : clues) {
      score = score * 2 + (FindWord(lines[i], clue, 0) != std::string::npos ? 1 : 0);
      // Tells a -> b from b -> a.
      const size_t next = FindWord(lines[i], clue, previous);
      if (next != std::string::npos && &clue != &clues[0]) previous = next + 1, ++in_order;
    }
    score = score * clues.size() + in_order;
    if (score >= best_score) std::tie(best_line, best_score) = std::pair(i + 1, score);
  }
  return Fail("{}:{}: {}", file, best_line, message);
}

Words LabelLines(std::string_view label) {
  std::string text(label);
  for (const char* line_end : {"\\n", "\\l", "\\r"}) text = ReplaceAll(text, line_end, "\n");
  Words lines;
  for (const std::string& line : Split(text, '\n')) {
    if (!Trim(line).empty()) lines.emplace_back(Trim(line));
  }
  return lines;
}

}  // namespace ctxfuzz::monitor
