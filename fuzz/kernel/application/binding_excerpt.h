// Cuts a binding down to what one application uses. It works on the source and not on the
// preprocessor's output, so that comments stay, and a kernel's macros keep their names.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace ctxfuzz {

// The file, with each header of ctxfuzz's own in place of its #include.
Result<std::string> WithOwnHeadersInlined(const Path& file);

// Without its #if lines and the branches that they leave out. `preprocess` runs the preprocessor.
Result<std::string> WithoutConditions(
    std::string_view source,
    const std::function<Result<std::string>(const std::string&)>& preprocess);

// Without the definitions that neither `user` nor the rest needs. A function or a variable that is
// not static may be the kernel's to use, and stays unless its name starts with cf_.
std::string WithoutUnused(std::string_view source, std::string_view user);

}  // namespace ctxfuzz
