#include "oracle/programs/warnings.h"

#include <algorithm>

#include "base/text.h"

namespace ctxfuzz::programs {
namespace {

const Words kUndefinedWarnings = {"uninitialized",       "sometimes-uninitialized",
                                  "return-local-addr",   "return-stack-address",
                                  "dangling-pointer",    "use-after-free",
                                  "free-nonheap-object", "sequence-point",
                                  "unsequenced",         "aggressive-loop-optimizations",
                                  "inline-asm",          "restrict",
                                  "clobbered",           "null-dereference",
                                  "invalid-noreturn",    "format-insufficient-args"};

// Reduction often introduces what these warn of, and much of it is undefined behaviour.
const Words kForbiddenWarnings = {"uninitialized",
                                  "sometimes-uninitialized",
                                  "return-type",
                                  "implicit-int",
                                  "implicit-function-declaration",
                                  "int-conversion",
                                  "incompatible-pointer-types",
                                  "incompatible-library-redeclaration",
                                  "builtin-declaration-mismatch",
                                  "format",
                                  "format-insufficient-args",
                                  "return-stack-address",
                                  "return-local-addr",
                                  "dangling-pointer",
                                  "sequence-point",
                                  "unsequenced",
                                  "array-bounds",
                                  "main-return-type",
                                  "strict-aliasing",
                                  "pointer-integer-compare",
                                  "deprecated-non-prototype",
                                  "excess-initializers",
                                  "inline-asm"};

}  // namespace

std::set<std::string> WarningNames(std::string_view diagnostics) {
  std::set<std::string> names;
  for (const std::string& line : SplitLines(diagnostics)) {
    const size_t at = line.rfind("[-W");
    if (at == std::string::npos || !Contains(line, "warning: ")) continue;
    names.insert(line.substr(at + 3, line.find_first_of("=],", at) - at - 3));
  }
  return names;
}

std::string WarningLine(std::string_view diagnostics, const std::string& name) {
  for (const std::string& line : SplitLines(diagnostics)) {
    if (WarningNames(line).contains(name)) return line.substr(line.rfind('/', line.find(':')) + 1);
  }
  return "";
}

bool ShowsUndefinedBehavior(std::string_view name) { return HasWord(kUndefinedWarnings, name); }

bool HintsAtUndefinedBehavior(std::string_view name) {
  return HasWord({"maybe-uninitialized", "array-bounds", "stringop-overflow"}, name);
}

bool AddsForbiddenWarning(std::string_view diagnostics, const std::set<std::string>& old_warnings) {
  return std::ranges::any_of(WarningNames(diagnostics), [&](const std::string& name) {
    return HasWord(kForbiddenWarnings, name) && !old_warnings.contains(name);
  });
}

}  // namespace ctxfuzz::programs
