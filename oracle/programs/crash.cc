#include "oracle/programs/crash.h"

#include <cctype>

#include "base/text.h"

namespace ctxfuzz::programs {
namespace {

std::string After(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  return std::string(at == std::string_view::npos ? "" : text.substr(at + mark.size()));
}

std::string Before(std::string_view text, std::string_view mark) {
  return std::string(text.substr(0, text.find(mark)));
}

std::string WithoutNumbers(std::string_view text) {
  std::string result;
  for (const std::string& word : Split(text, ' ')) {
    if (word.starts_with("0x")) continue;
    for (const char c : word + " ") {
      if (std::isdigit(static_cast<uint8_t>(c)) == 0) result += c;
    }
  }
  return std::string(Trim(result));
}

// GCC's assembler names a temporary file, and Clang's none at all. Errors in inline assembly are
// the program's, but GCC marks them in the same way, so the caller must rule those out.
std::string AssemblerError(std::string_view diagnostics) {
  for (const std::string& line : SplitLines(diagnostics)) {
    if (Contains(line, "/cc") && Contains(line, ".s:") && Contains(line, " Error: ")) {
      return After(line, " Error: ");
    }
    if (line.starts_with("<unknown>:0: error: ") || line.starts_with("error: out of range") ||
        line.starts_with("error: misaligned")) {
      return After(line, "error: ");
    }
  }
  return "";
}

std::string PassOf(std::string_view diagnostics) {
  std::string pass;
  for (const std::string& line : SplitLines(diagnostics)) {
    if (line.starts_with("during ")) pass = After(line, "pass: ");
    if (Contains(line, "Running pass '")) pass = Before(After(line, "Running pass '"), "'");
    if (Contains(line, "Running pass \"")) pass = Before(After(line, "Running pass \""), "\"");
  }
  return Before(pass, "<");
}

}  // namespace

std::optional<Crash> ReadAssemblerFailure(std::string_view diagnostics) {
  const std::string error = AssemblerError(diagnostics);
  // An error about a symbol is likely the program's. The build then counts as skipped.
  if (error.empty() || Contains(error, "symbol")) return std::nullopt;
  return Crash{error, "assembler",
               "assembler: " + WithoutNumbers(Before(Before(error, " -- "), " ("))};
}

Crash ReadCrash(const std::string& line, std::string_view diagnostics) {
  Crash crash = {.message = line, .pass = PassOf(diagnostics)};
  for (const char* mark : {"internal compiler error: ", "error in backend: ", "LLVM ERROR: "}) {
    if (Contains(crash.message, mark)) crash.message = After(crash.message, mark);
  }
  if (Contains(crash.message, "frontend command failed") ||
      Contains(crash.message, "PLEASE submit") ||
      Contains(crash.message, "unable to execute command")) {
    crash.message = "killed by a signal";
  }
  // GCC's file names changed from .c to .cc, and Clang appends the node that it could not select.
  const std::string place = Before(Before(Before(crash.message, ", at "), ": t"), ": 0x");
  crash.identity = crash.pass + ": " + WithoutNumbers(place);
  return crash;
}

}  // namespace ctxfuzz::programs
