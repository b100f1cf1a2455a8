// What a compiler's warnings say about a program. A warning's name is its option without the -W.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace ctxfuzz::programs {

// The names, such as "uninitialized", that the warnings in `diagnostics` are tagged with.
std::set<std::string> WarningNames(std::string_view diagnostics);

// The first warning of that name, without its file's folder, which may be a temporary one.
std::string WarningLine(std::string_view diagnostics, const std::string& name);

// In a program whose builds differ, this warning is reason enough not to blame a compiler.
bool ShowsUndefinedBehavior(std::string_view name);
// This one is often false, so it is only worth a caveat.
bool HintsAtUndefinedBehavior(std::string_view name);

// Whether a step of reduction has made the program doubtful. The original had `old_warnings`.
bool AddsForbiddenWarning(std::string_view diagnostics, const std::set<std::string>& old_warnings);

}  // namespace ctxfuzz::programs
