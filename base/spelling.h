#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace ctxfuzz {

// The one of `choices` that is the fewest edits from `word`, however many. Empty if there is none.
std::string Nearest(std::string_view word, const Words& choices);

// For the end of a message about an unknown name: "Did you mean 'targets'?" if one of `choices` is
// close to `word`, and otherwise "Choose from: a, b, c".
std::string Suggestion(std::string_view word, const Words& choices);

}  // namespace ctxfuzz
