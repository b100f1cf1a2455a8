#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace ctxfuzz {

// For the end of a message about an unknown name: "Did you mean 'targets'?" if one of `choices` is
// close to `word`, and otherwise "Choose from: a, b, c".
std::string Suggestion(std::string_view word, const Words& choices);

}  // namespace ctxfuzz
