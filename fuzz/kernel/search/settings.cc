#include "fuzz/kernel/search/settings.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/text.h"
#include "oracle/programs/source/tokens.h"

namespace ctxfuzz {
namespace {

// A line as the preprocessor sees it, with the lines that continue it.
struct LogicalLine {
  int number;
  std::vector<std::string_view> tokens;

  std::string_view directive() const {
    return tokens.size() > 1 && tokens[0] == "#" ? tokens[1] : "";
  }
};

std::vector<LogicalLine> LogicalLines(std::string_view text) {
  std::vector<LogicalLine> lines;
  const char* counted = text.data();
  int number = 1;
  bool continued = false;
  for (const std::string_view token : programs::Tokens(text)) {
    const auto line_ends = static_cast<int>(std::count(counted, token.data(), '\n'));
    counted = token.data();
    number += line_ends;
    if (lines.empty() || line_ends > (continued ? 1 : 0)) lines.push_back({number});
    continued = token == "\\";
    if (!continued) lines.back().tokens.push_back(token);
  }
  return lines;
}

// What follows the directive, with one space for whatever stood between two tokens.
std::string ConditionOf(const LogicalLine& line) {
  std::string text;
  for (size_t i = 2; i < line.tokens.size(); ++i) {
    const std::string_view before = line.tokens[i - 1];
    if (i > 2 && before.data() + before.size() != line.tokens[i].data()) text += ' ';
    text += line.tokens[i];
  }
  if (!line.directive().ends_with("def")) return text;
  return fmt::format("{}defined({})", line.directive().ends_with("ndef") ? "!" : "", text);
}

std::string Negation(const std::string& condition) {
  if (Contains(condition, " ") || condition.find_first_of("&|=<>") != std::string::npos)
    return "!(" + condition + ")";
  return condition.starts_with('!') ? condition.substr(1) : "!" + condition;
}

bool IsDisjunction(const std::string& condition) {
  int depth = 0;
  for (const char c : condition) {
    depth += (c == '(') - (c == ')');
    if (c == '|' && depth == 0) return true;
  }
  return false;
}

std::string Conjunction(Words conditions) {
  for (std::string& condition : conditions) {
    if (conditions.size() > 1 && IsDisjunction(condition)) condition = "(" + condition + ")";
  }
  return Join(conditions, " && ");
}

// One branch of an #if.
struct ConditionalBlock {
  int first_line;
  Words conditions;  // Those of the earlier branches negated, then its own.
  bool guards_header;
  std::vector<std::pair<std::string, Words>> names;  // Each with the conditions of inner blocks.
};

std::set<std::string> Expansion(const std::string& name, const NamesByName& macros) {
  std::set<std::string> names = {name};
  for (Words open = {name}; !open.empty();) {
    const auto macro = macros.find(open.back());
    open.pop_back();
    if (macro == macros.end()) continue;
    for (const std::string& next : macro->second) {
      if (names.insert(next).second) open.push_back(next);
    }
  }
  return names;
}

}  // namespace

void AddMacros(std::string_view text, NamesByName& macros) {
  const std::string clean = NormalizeLineEnds(StripBom(text));
  for (const LogicalLine& line : LogicalLines(clean)) {
    for (size_t i = 3; line.directive() == "define" && i < line.tokens.size(); ++i) {
      if (programs::IsName(line.tokens[i]))
        macros[std::string(line.tokens[2])].emplace(line.tokens[i]);
    }
  }
}

void AddSettings(std::string_view text, const std::set<int>& compiled, const NamesByName& macros,
                 NamesByName& settings) {
  const std::string clean = NormalizeLineEnds(StripBom(text));
  const std::vector<LogicalLine> lines = LogicalLines(clean);
  // The first stands for the file. A name is settled by the first block around it that is compiled.
  std::vector<ConditionalBlock> open(1);
  const auto settle = [&](const ConditionalBlock& block) {
    for (const auto& [name, conditions] : block.names) {
      if (conditions.empty()) continue;
      for (const std::string& meant : Expansion(name, macros))
        settings[meant].insert(Conjunction(conditions));
    }
  };
  const auto close = [&](int last_line) {
    ConditionalBlock block = std::move(open.back());
    open.pop_back();
    const auto code = compiled.lower_bound(block.first_line);
    if (block.guards_header || (code != compiled.end() && *code < last_line)) {
      settle(block);
      return block.conditions;
    }
    for (auto& [name, conditions] : block.names) {
      conditions.insert(conditions.begin(), block.conditions.begin(), block.conditions.end());
      open.back().names.emplace_back(name, conditions);
    }
    return block.conditions;
  };
  for (size_t i = 0; i < lines.size(); ++i) {
    const LogicalLine& line = lines[i];
    const std::string_view directive = line.directive();
    if (directive.starts_with("if")) {
      const bool guard =
          i == 0 && directive == "ifndef" && lines.size() > 1 && lines[1].directive() == "define";
      open.push_back({line.number, {ConditionOf(line)}, guard});
    } else if (directive.starts_with("el") && open.size() > 1) {
      Words conditions = close(line.number);
      conditions.back() = Negation(conditions.back());
      if (directive != "else") conditions.push_back(ConditionOf(line));
      open.push_back({line.number, conditions});
    } else if (directive == "endif" && open.size() > 1) {
      close(line.number);
    } else if (directive.empty() || directive == "define") {
      for (const std::string_view token : line.tokens) {
        if (programs::IsName(token)) open.back().names.emplace_back(token, Words());
      }
    }
  }
  settle(open.front());
}

}  // namespace ctxfuzz
