#include "fuzz/kernel/application/binding_excerpt.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/resources.h"
#include "oracle/programs/source/tokens.h"
#include "toolchain/inputs.h"
#include "toolchain/macros.h"

namespace ctxfuzz {
namespace {

using programs::HasToken;
using programs::Tokens;
using TokenList = std::vector<std::string_view>;

// A comment that starts so is a heading, and belongs to no definition.
constexpr std::string_view kHeading = "/***";

bool StartsBranch(const PreprocessorLine& line) {
  return line.directive.starts_with("if") || line.directive.starts_with("el");
}

std::string BranchMark(size_t line) { return fmt::format("ctxfuzz_branch_{}", line); }

// A directive, a declaration or a definition at file scope, with the comment before it.
struct SourceItem {
  std::string text;
  std::string code;
  std::string name;  // Empty if it must stay.
  bool is_macro = false;
  bool kept = false;
};

bool IsOurName(std::string_view name) {
  return name.starts_with("cf_") || name.starts_with("CF_") || name.starts_with("CTXFUZZ_");
}

TokenList WithoutAttributes(const TokenList& tokens) {
  TokenList rest;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != "__attribute__") {
      rest.push_back(tokens[i]);
      continue;
    }
    for (int depth = 0; ++i < tokens.size();) {
      depth += static_cast<int>(tokens[i] == "(") - static_cast<int>(tokens[i] == ")");
      if (depth == 0) break;
    }
  }
  return rest;
}

// The one name that `code` declares, if nothing outside the file can need it.
std::string RemovableName(const std::string& code) {
  const TokenList all = Tokens(code);
  const TokenList tokens = WithoutAttributes(all);
  const auto end = std::ranges::find_if(tokens, [](std::string_view token) {
    return token.size() == 1 && Contains("([={;,", token);
  });
  if (end == tokens.begin() || end == tokens.end() || HasToken(all, "used") ||
      HasToken(all, "constructor")) {
    return "";
  }
  const std::string name(end[-1]);
  // These two tell ctxfuzz how to build, and the build's flags now say that.
  if (name == "CF_KEEP" || name == "CF_HANDLER") return "-";
  // A macro that is called at file scope may define anything.
  if (end == tokens.begin() + 1) return "";
  if (IsOurName(name)) return name;
  int depth = 0;
  for (const std::string_view token : tokens) {
    depth += static_cast<int>(Contains("([{", token)) - static_cast<int>(Contains(")]}", token));
    if (depth == 0 && token == ",") return "";
  }
  return *end != "{" && (tokens[0] == "static" || tokens[0] == "typedef") ? name : "";
}

// Whether an item that has got to `line` is whole. `next` is the code after it.
bool EndsItem(const std::string& code, std::string_view next) {
  const TokenList tokens = Tokens(code);
  const auto count = [&](std::string_view token) { return std::ranges::count(tokens, token); };
  if (count("{") != count("}") || count("(") != count(")")) return false;
  if (tokens.back() == ";") return true;
  if (tokens.back() == "}") return std::ranges::find(tokens, "{")[-1] == ")";
  // A macro's call needs no semicolon.
  return tokens.back() == ")" && tokens[1] == "(" && !next.starts_with('{') &&
         std::ranges::none_of(tokens[0], [](uint8_t c) { return std::islower(c) != 0; });
}

std::vector<SourceItem> ItemsOf(std::string_view source) {
  const std::vector<PreprocessorLine> lines = PreprocessorLines(source);
  std::vector<SourceItem> items;
  SourceItem item;
  const auto finish = [&] { items.push_back(std::exchange(item, {})); };
  for (size_t i = 0; i < lines.size(); ++i) {
    const PreprocessorLine& line = lines[i];
    item.text += line.raw;
    if (!item.code.empty() || (line.directive.empty() && !line.rest.empty())) {
      if (!line.directive.empty() || line.rest.empty()) continue;
      item.code += line.rest + "\n";
      if (!EndsItem(item.code, i + 1 < lines.size() ? lines[i + 1].rest : "")) continue;
      item.name = RemovableName(item.code);
      finish();
    } else if (!line.directive.empty()) {
      item.code = line.rest;
      item.name = line.macro;
      item.is_macro = true;
      finish();
      if (line.directive != "include") continue;
      // The kernel's header may read the macros that come before it.
      for (SourceItem& before : items) before.kept |= before.is_macro && !IsOurName(before.name);
    } else if (Trim(line.raw).empty()) {
      if (!item.text.starts_with(kHeading)) item.text = "\n";
      finish();
    }
  }
  finish();
  return items;
}

}  // namespace

Result<std::string> WithOwnHeadersInlined(const Path& file) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  ASSIGN_OR_RETURN(const std::string content, ReadFile(file));
  const std::string source = NormalizeLineEnds(StripBom(content));
  std::string text;
  for (const PreprocessorLine& line : PreprocessorLines(source)) {
    const Words names = line.directive == "include" ? ScanForHeaders(line.raw).names : Words();
    Path header;
    if (!names.empty() && names[0].starts_with("ctxfuzz_")) {
      header = resources / "guest/harness" / names[0];
    }
    // A planted fault's copy of guest/ is in the cache too.
    if (!names.empty() && !Exists(header) &&
        (IsWithin(file, resources) || IsWithin(file, CacheDirectory()))) {
      header = file.parent_path() / names[0];
    }
    if (!Exists(header)) {
      text += line.raw;
      continue;
    }
    ASSIGN_OR_RETURN(const std::string inlined, WithOwnHeadersInlined(header));
    text += "\n" + inlined;
  }
  return text + "\n";
}

// Each branch gets a mark, and the marks that come out of the preprocessor are the live ones.
Result<std::string> WithoutConditions(
    std::string_view source,
    const std::function<Result<std::string>(const std::string&)>& preprocess) {
  const std::vector<PreprocessorLine> lines = PreprocessorLines(source);
  std::string marked;
  for (size_t i = 0; i < lines.size(); ++i) {
    marked += lines[i].raw;
    if (StartsBranch(lines[i])) marked += BranchMark(i) + "\n";
  }
  ASSIGN_OR_RETURN(const std::string output, preprocess(marked));
  const TokenList tokens = Tokens(output);
  const std::set<std::string_view> marks(tokens.begin(), tokens.end());
  std::string text;
  std::vector<bool> live = {true};
  for (size_t i = 0; i < lines.size(); ++i) {
    const PreprocessorLine& line = lines[i];
    const bool ends_branch = line.directive.starts_with("el") || line.directive == "endif";
    if (ends_branch && live.size() > 1) live.pop_back();
    if (StartsBranch(line)) {
      live.push_back(marks.contains(BranchMark(i)));
    } else if (!ends_branch && live.back()) {
      text += line.raw;
    }
  }
  return text;
}

std::string WithoutUnused(std::string_view source, std::string_view user) {
  std::vector<SourceItem> items = ItemsOf(source);
  const TokenList roots = Tokens(user);
  std::set<std::string_view> needed(roots.begin(), roots.end());
  for (size_t known = SIZE_MAX; std::exchange(known, needed.size()) != needed.size();) {
    for (SourceItem& item : items) {
      item.kept |= item.name.empty() || (item.name != "-" && needed.contains(item.name));
      if (!item.kept) continue;
      // All of its text, since a directive inside a function is not part of its code.
      for (const std::string_view token : Tokens(item.text)) needed.insert(token);
      // A macro that pastes may make any name that starts so.
      const TokenList before_paste =
          Tokens(std::string_view{item.code}.substr(0, item.code.find("##")));
      if (!item.is_macro || !Contains(item.code, "##") || before_paste.empty()) continue;
      for (const SourceItem& other : items) {
        if (other.name.starts_with(before_paste.back())) needed.insert(other.name);
      }
    }
  }
  std::string text;
  for (const SourceItem& item : items) {
    if (item.kept && (item.text != "\n" || !text.ends_with("\n\n"))) text += item.text;
  }
  return text;
}

}  // namespace ctxfuzz
