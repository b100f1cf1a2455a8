// Policies as TOML: `profile = "freertos"`, then the fields that differ from it.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "oracle/scheduler/state/policy.h"

namespace ctxfuzz {

// Without a `profile`, the fields apply to `detected`. Errors have the line.
Result<Policy> ParsePolicy(std::string_view text, const std::string& name, const Policy& detected);

// `given` is a profile's name, or a file.
Result<Policy> ReadPolicy(const std::string& given, const Policy& detected);

// A file with every field commented out, and the values that it can have.
std::string PolicyTemplate();

}  // namespace ctxfuzz
