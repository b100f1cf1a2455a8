// C leaves open in which order operands and arguments are evaluated, and no sanitizer or warning
// covers the case where a call in one of them writes what another uses.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfuzz::programs {

// The first such call, as in: at line 3, f writes g. It sees only this file, and no macros.
std::optional<std::string> FindUnorderedCall(std::string_view source);

}  // namespace ctxfuzz::programs
