// Which of the kernel's own calls a function of a binding makes. The source is read where there is
// one, since many kernels' calls are macros, which leave no name in the image.
#pragma once

#include <set>
#include <string_view>

#include "arch/target.h"
#include "base/text.h"
#include "emu/debug/image.h"

namespace ctxfuzz {

// Its own name if it calls nothing outside its file, or too much to be one call of an API.
Words ApiCallsOf(const Target& target, const Image& image, std::string_view function);

// What `function` calls and `source` does not define, looking through the functions and macros that
// it does. `compiled` has the lines with code in the image, which settle each #if.
Words CallsInSource(std::string_view source, std::string_view function,
                    const std::set<size_t>& compiled);

}  // namespace ctxfuzz
