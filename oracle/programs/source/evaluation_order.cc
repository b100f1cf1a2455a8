#include "oracle/programs/source/evaluation_order.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "oracle/programs/source/tokens.h"

namespace ctxfuzz::programs {
namespace {

using NameSet = std::set<std::string_view>;

// What a call does to the variables that outlive it. A function's name stands for its statics.
struct SideEffects {
  NameSet used;
  NameSet written;
  NameSet callees;
  std::set<size_t> written_arguments;  // The positions of the pointers that it writes through.

  bool operator==(const SideEffects&) const = default;
};

using EffectsByFunction = std::map<std::string_view, SideEffects>;

std::string_view TokenAt(TokenSpan tokens, size_t i) { return i < tokens.size() ? tokens[i] : ""; }

// The bracket that closes the one at `open`, or the end.
size_t ClosingBracket(TokenSpan tokens, size_t open) {
  int depth = 0;
  for (size_t i = open; i < tokens.size(); ++i) {
    if (tokens[i].find_first_of("([{") == 0) ++depth;
    if (tokens[i].find_first_of(")]}") == 0 && --depth == 0) return i;
  }
  return tokens.size();
}

// The operators from `i` on, as one text.
std::string OperatorsAt(TokenSpan tokens, size_t i) {
  return fmt::format("{}{}{}", TokenAt(tokens, i), TokenAt(tokens, i + 1), TokenAt(tokens, i + 2));
}

bool IsMemberName(TokenSpan tokens, size_t i) {
  return TokenAt(tokens, i - 1) == "." || OperatorsAt(tokens, i - 2).starts_with("->");
}

bool IsPlainAssignment(std::string_view operators) {
  return operators.starts_with('=') && !operators.starts_with("==");
}

// Whether the variable at `i`, or what is reached from it, is assigned to.
bool IsAssignedTo(TokenSpan tokens, size_t i) {
  const auto steps = [](std::string_view text) {
    return text.starts_with("++") || text.starts_with("--");
  };
  if (steps(OperatorsAt(tokens, i - (TokenAt(tokens, i - 1) == "*" ? 3 : 2)))) return true;
  for (++i; i < tokens.size(); ++i) {
    if (tokens[i] == "[") {
      i = ClosingBracket(tokens, i);
    } else if (tokens[i] == ".") {
      ++i;
    } else if (OperatorsAt(tokens, i).starts_with("->")) {
      i += 2;
    } else if (tokens[i] != ")") {
      break;
    }
  }
  const std::string next = OperatorsAt(tokens, i);
  return steps(next) || IsPlainAssignment(next) || next == "<<=" || next == ">>=" ||
         (next.find_first_of("+-*/%&|^") == 0 && next.find('=') == 1);
}

// Which argument or parameter `at` is in, of a list that starts with its parenthesis.
size_t PositionIn(TokenSpan list, size_t at) {
  size_t position = 0;
  for (size_t i = 1; i < at; ++i) {
    if (list[i].find_first_of("([{") == 0) i = ClosingBracket(list, i);
    if (i < at && list[i] == ",") ++position;
  }
  return position;
}

NameSet FileScopeVariables(const std::vector<TokenSpan>& items) {
  NameSet names;
  for (const TokenSpan item : items) {
    for (size_t i = 0; item.back() == ";" && i < item.size(); ++i) {
      if (item[i] == "(" || item[i] == "{") i = ClosingBracket(item, i);
      const std::string_view next = TokenAt(item, i + 1);
      if (HasWord({";", ",", "=", "["}, std::string(next)) && IsName(item[i]))
        names.insert(item[i]);
    }
  }
  return names;
}

void ReadDefinition(TokenSpan item, const NameSet& globals, EffectsByFunction& functions) {
  const size_t body = std::ranges::find(item, "{") - item.begin();
  size_t open = 1;
  while (open < body && (item[open] != "(" || ClosingBracket(item, open) != body - 1)) ++open;
  if (open >= body) return;
  const std::string_view name = item[open - 1];
  const TokenSpan parameters = item.subspan(open, body - open);
  SideEffects& effects = functions[name];
  if (HasToken(item.subspan(body), "static")) effects.used = effects.written = {name};
  for (size_t i = body; i < item.size(); ++i) {
    if (!IsName(item[i]) || IsMemberName(item, i)) continue;
    if (TokenAt(item, i + 1) == "(") {
      effects.callees.insert(item[i]);
    } else if (HasToken(parameters, item[i])) {
      const bool indirect = item[i - 1] == "*" || TokenAt(item, i + 1) == "[" ||
                            OperatorsAt(item, i + 1).starts_with("->");
      const size_t at = std::ranges::find(parameters, item[i]) - parameters.begin();
      if (indirect && IsAssignedTo(item, i))
        effects.written_arguments.insert(PositionIn(parameters, at));
    } else if (globals.contains(item[i])) {
      effects.used.insert(item[i]);
      if (IsAssignedTo(item, i)) effects.written.insert(item[i]);
    }
  }
}

void AddEffectsOfCallees(EffectsByFunction& functions) {
  for (EffectsByFunction before; before != functions;) {
    before = functions;
    for (auto& [name, effects] : functions) {
      for (const std::string_view callee : effects.callees) {
        const auto found = before.find(callee);
        if (found == before.end()) continue;
        effects.used.insert(found->second.used.begin(), found->second.used.end());
        effects.written.insert(found->second.written.begin(), found->second.written.end());
      }
    }
  }
}

// The stretches of a body between its sequence points.
std::vector<TokenSpan> UnsequencedParts(TokenSpan body) {
  std::vector<TokenSpan> parts;
  size_t first = 0;
  size_t condition_end = 0;
  int depth = 0;
  for (size_t i = 0; i < body.size(); ++i) {
    const std::string token(body[i]);
    if (HasWord({"if", "while", "for", "switch"}, token)) condition_end = ClosingBracket(body, i);
    depth += (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    const bool logical = (token == "&" || token == "|") && TokenAt(body, i + 1) == token;
    if (i == condition_end || logical || HasWord({";", "{", "}", "?", ":"}, token) ||
        (token == "," && depth == 0)) {
      parts.push_back(body.subspan(first, i - first));
      first = i + 1;
    }
  }
  return parts;
}

// A variable that the call at `call` writes, and that the rest of `part` uses.
std::optional<std::string_view> ContestedVariable(TokenSpan part, size_t call,
                                                  const EffectsByFunction& functions) {
  const SideEffects& effects = functions.at(part[call]);
  const size_t end = ClosingBracket(part, call);
  NameSet written = effects.written;
  const TokenSpan arguments = part.subspan(call + 1, end - call - 1);
  for (size_t i = 1; !effects.written_arguments.empty() && i < arguments.size(); ++i) {
    if (IsName(arguments[i]) && effects.written_arguments.contains(PositionIn(arguments, i)))
      written.insert(arguments[i]);
  }
  for (size_t i = 0; i < part.size(); ++i) {
    if ((i >= call && i <= end) || IsMemberName(part, i)) continue;
    const auto other = functions.find(part[i]);
    if (other == functions.end()) {
      if (written.contains(part[i]) && !IsPlainAssignment(OperatorsAt(part, i + 1))) return part[i];
    } else if (i > call || ClosingBracket(part, i) < call) {
      for (const std::string_view name : other->second.used) {
        if (written.contains(name)) return name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindUnorderedCall(std::string_view source) {
  const std::vector<std::string_view> tokens = Tokens(source);
  std::vector<TokenSpan> items = FileScope(tokens);
  const NameSet globals = FileScopeVariables(items);
  std::erase_if(items, [](TokenSpan item) { return item.back() != "}"; });
  EffectsByFunction functions;
  for (const TokenSpan item : items) ReadDefinition(item, globals, functions);
  AddEffectsOfCallees(functions);
  for (const TokenSpan item : items) {
    for (const TokenSpan part : UnsequencedParts({std::ranges::find(item, "{"), item.end()})) {
      for (size_t i = 0; i < part.size(); ++i) {
        if (!functions.contains(part[i]) || TokenAt(part, i + 1) != "(") continue;
        const std::optional<std::string_view> name = ContestedVariable(part, i, functions);
        if (!name) continue;
        return fmt::format("at line {}, {} writes {}", LineOf(source, part[i]), part[i],
                           functions.contains(*name) ? "a static variable" : *name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace ctxfuzz::programs
