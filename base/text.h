// Small operations on text.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ctxfuzz {

using Words = std::vector<std::string>;
using Seconds = std::chrono::duration<double>;

bool Contains(std::string_view text, std::string_view part);
std::string_view Trim(std::string_view text);
std::string_view StripBom(std::string_view text);
std::string Lowercase(std::string_view text);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

// With each CRLF and each lone CR turned into LF.
std::string NormalizeLineEnds(std::string_view text);

Words Split(std::string_view text, char separator);
// Without their LF or CRLF. A final line end adds no empty line.
Words SplitLines(std::string_view text);
std::string Join(const Words& words, std::string_view separator);
void Append(Words& words, const Words& more);
bool HasWord(const Words& words, std::string_view word);

// Splits at white space. Quotes and backslashes work as in a POSIX shell; nothing is expanded.
Result<Words> SplitWords(std::string_view text);
// The inverse of SplitWords. The result is safe to paste into a shell.
std::string QuoteWords(const Words& words);

// "90s", "1.5m" or "2h". A bare number is in seconds.
Result<Seconds> ParseDuration(std::string_view text);

// With control characters and bytes that are not UTF-8 written as \xNN. Keeps tabs and line feeds.
std::string Printable(std::string_view text);

// For the path of a URL.
std::string PercentEncoded(std::string_view bytes);

// "1,234,567"
std::string WithCommas(uint64_t number);
// "1 build", "2 builds"
std::string Plural(uint64_t count, std::string_view noun);

}  // namespace ctxfuzz
