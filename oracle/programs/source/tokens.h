// Just enough of a C lexer to find things in a file that has not been preprocessed.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace ctxfuzz::programs {

// Words, literals with their quotes, and single other characters. No comments. Each is a view into
// `text`.
std::vector<std::string_view> Tokens(std::string_view text);

using TokenSpan = std::span<const std::string_view>;

bool HasToken(TokenSpan tokens, std::string_view token);
bool IsName(std::string_view token);

// The line of `text`, counted from 1, that one of its tokens is on.
size_t LineOf(std::string_view text, std::string_view token);

// The declarations and function definitions at file scope.
std::vector<TokenSpan> FileScope(TokenSpan tokens);

}  // namespace ctxfuzz::programs
