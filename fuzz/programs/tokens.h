// Just enough of a C lexer to find things in a file that has not been preprocessed.
#pragma once

#include <string_view>
#include <vector>

namespace ctxfuzz::programs {

// Words, literals with their quotes, and single other characters. No comments. Each is a view into
// `text`.
std::vector<std::string_view> Tokens(std::string_view text);

}  // namespace ctxfuzz::programs
