#include "fuzz/kernel/triage/api_calls.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/files.h"
#include "emu/debug/disassemble.h"
#include "fuzz/kernel/triage/tuning.h"
#include "oracle/programs/source/tokens.h"

namespace ctxfuzz {
namespace {

using programs::TokenSpan;

// Enough for a call between a lock and an unlock.
constexpr size_t kMaxApiCalls = 3;

const Words kNotCalls = {"if",   "for",     "while",  "switch", "return",   "sizeof",
                         "else", "do",      "asm",    "typeof", "volatile", "void",
                         "int",  "defined", "assert", "elif"};

// The definitions of one file, which has not been preprocessed.
class CallFinder {
 public:
  CallFinder(std::string_view source, const std::set<size_t>& compiled,
             const std::set<size_t>& skipped)
      : source_(source), compiled_(compiled), skipped_(skipped), tokens_(programs::Tokens(source)) {
    for (size_t i = 0; i + 1 < tokens_.size(); ++i) {
      if (!programs::IsName(tokens_[i]) || tokens_[i + 1] != "(") continue;
      const size_t body = AfterMatching(i + 1, "(", ")");
      if (i > 0 && tokens_[i - 1] == "define") {
        size_t end = body;
        while (end < tokens_.size() && OnOneLogicalLine(end - 1, end)) ++end;
        macros_.emplace(tokens_[i], TokenSpan(tokens_).subspan(body, end - body));
        i = end - 1;
      } else if (body < tokens_.size() && tokens_[body] == "{" && IsCall(tokens_, i)) {
        const TokenSpan text =
            TokenSpan(tokens_).subspan(body, AfterMatching(body, "{", "}") - body);
        if (!functions_.contains(tokens_[i]) || HasCode(text)) functions_[tokens_[i]] = text;
      }
    }
  }

  Words CallsOf(std::string_view function) {
    if (functions_.contains(function)) Visit(function);
    return calls_;
  }

 private:
  // Not a keyword, a built-in, or a cast to a pointer to a function.
  static bool IsCall(TokenSpan tokens, size_t i) {
    if (i + 1 >= tokens.size()) return false;
    if (i + 3 < tokens.size() && tokens[i + 2] == "*" && tokens[i + 3] == ")") return false;
    return programs::IsName(tokens[i]) && tokens[i + 1] == "(" && !tokens[i].starts_with("__") &&
           !HasWord(kNotCalls, tokens[i]);
  }

  size_t AfterMatching(size_t i, std::string_view open, std::string_view close) const {
    for (int depth = 0; i < tokens_.size();) {
      depth += static_cast<int>(tokens_[i] == open) - static_cast<int>(tokens_[i] == close);
      ++i;
      if (depth == 0) break;
    }
    return i;
  }

  bool OnOneLogicalLine(size_t first, size_t second) const {
    return tokens_[first] == "\\" ||
           std::count(tokens_[first].data(), tokens_[second].data(), '\n') == 0;
  }

  bool HasCode(TokenSpan tokens) const {
    const auto line = compiled_.lower_bound(programs::LineOf(source_, tokens.front()));
    return line != compiled_.end() && *line <= programs::LineOf(source_, tokens.back());
  }

  // Whether the token at `i` did not run, or lies between two directives with no code between them.
  bool IsLeftOut(TokenSpan body, size_t i) const {
    if (skipped_.contains(programs::LineOf(source_, body[i]))) return true;
    size_t first = i;
    size_t last = i;
    while (first > 0 && body[first] != "#") --first;
    while (last + 1 < body.size() && body[last] != "#") ++last;
    return body[first] == "#" && body[last] == "#" && !HasCode(body.subspan(first, last - first));
  }

  void Visit(std::string_view name) {
    if (!visited_.insert(name).second) return;
    if (!functions_.contains(name) && !macros_.contains(name)) {
      if (!name.starts_with("cf_") && !name.starts_with("CF_")) calls_.emplace_back(name);
      return;
    }
    // Nothing tells which of a macro's definitions was used.
    if (!functions_.contains(name) && macros_.count(name) > 1) return;
    const bool function = functions_.contains(name);
    const TokenSpan body = function ? functions_[name] : macros_.find(name)->second;
    for (size_t i = 0; i < body.size(); ++i) {
      if (IsCall(body, i) && !(function && IsLeftOut(body, i))) Visit(body[i]);
    }
  }

  std::string_view source_;
  const std::set<size_t>& compiled_;
  const std::set<size_t>& skipped_;
  std::vector<std::string_view> tokens_;
  std::map<std::string_view, TokenSpan> functions_;
  std::multimap<std::string_view, TokenSpan> macros_;
  std::set<std::string_view> visited_;
  Words calls_;
};

// A binding may be split into headers, which use the macros and helpers of its main file. A user's
// main file may include the kernel's own headers too, which are no part of it.
std::string RestOfBinding(const Path& part,
                          const std::map<std::string, std::set<size_t>>& compiled) {
  std::string text;
  for (const auto& [file, lines] : compiled) {
    if (file == part || Path(file).parent_path() != part.parent_path()) continue;
    const Result<std::string> source = ReadFile(file);
    if (source.ok() &&
        (IsBuiltInBinding(file) || Contains(*source, '"' + part.filename().string() + '"')))
      text += "\n" + *source;
  }
  return text;
}

// The other functions that it branches to.
Words CallsInCode(const Target& target, const Image& image, const Symbol& function) {
  Words calls;
  for (uint32_t address = function.address; address < function.address + function.size;) {
    const Disassembly instruction =
        image.IsData(address) ? Disassembly{"", 2} : Disassemble(target, image, address);
    address += instruction.size;
    const std::string_view text = instruction.text;
    const size_t operand = text.find(" #0x");
    if (!text.starts_with('b') || operand == std::string::npos || operand != text.find(' '))
      continue;
    uint32_t to = 0;
    std::from_chars(text.begin() + operand + 4, text.end(), to, 16);
    const Symbol* callee = image.FunctionAt(to);
    if (callee != nullptr && callee->address == to && to != function.address &&
        !HasWord(calls, callee->name)) {
      calls.push_back(callee->name);
    }
  }
  return calls;
}

}  // namespace

Words CallsInSource(std::string_view source, std::string_view function,
                    const std::set<size_t>& compiled, const std::set<size_t>& skipped) {
  const std::string text = NormalizeLineEnds(StripBom(source));
  return CallFinder(text, compiled, skipped).CallsOf(function);
}

Words ApiCallsOf(const Target& target, const Image& image, std::string_view function,
                 const std::set<uint32_t>& ran) {
  const Symbol* symbol = image.Find(function);
  // Inlining brings in lines of other files, so each file with code in the function is tried.
  // If the function is itself inlined, it has no symbol, and every file is.
  std::map<std::string, std::set<size_t>> compiled;
  std::set<std::string> files;
  for (const LineRange& range : image.LineRanges()) {
    if (range.begin == range.end) continue;
    compiled[range.line.file].insert(range.line.line);
    if (symbol == nullptr || range.begin - symbol->address < symbol->size)
      files.insert(range.line.file);
  }
  std::map<std::string, std::set<size_t>> skipped;
  if (!ran.empty()) skipped = compiled;
  for (const uint32_t pc : ran) {
    for (const SourceFrame& frame : image.FramesAt(pc))
      skipped[frame.line.file].erase(frame.line.line);
  }
  Words calls;
  bool has_source = false;
  for (const std::string& file : files) {
    const Result<std::string> source = ReadFile(file);
    if (!source.ok() || !Contains(*source, function)) continue;
    has_source = true;
    const std::string text = *source + RestOfBinding(file, compiled);
    if (calls.empty()) calls = CallsInSource(text, function, compiled[file], skipped[file]);
    // An optimiser may merge two calls, and give the one that is left the other's line.
    if (calls.empty()) calls = CallsInSource(text, function, compiled[file]);
  }
  if (!has_source && symbol != nullptr) calls = CallsInCode(target, image, *symbol);
  return calls.empty() || calls.size() > kMaxApiCalls ? Words{std::string(function)} : calls;
}

}  // namespace ctxfuzz
