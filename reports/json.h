// Findings as JSON, and safe ways to read JSON that a stranger may have written.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/result.h"
#include "reports/finding.h"

namespace ctxfuzz {

using Json = nlohmann::json;

// Never throws. Skips a byte order mark.
Result<Json> ParseJson(std::string_view text);
// Indented, with a final line feed. Bytes that are not UTF-8 are replaced.
std::string FormatJson(const Json& json);

// A member of `object`. One that is absent, or of another type, reads as null, empty or zero.
const Json& JsonMember(const Json& object, const std::string& key);
std::string JsonText(const Json& object, const std::string& key);
Words JsonWords(const Json& object, const std::string& key);
uint64_t JsonNumber(const Json& object, const std::string& key);
bool JsonFlag(const Json& object, const std::string& key);

Json FindingToJson(const Finding& finding);
Result<Finding> FindingFromJson(const Json& json);

}  // namespace ctxfuzz
