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
// If `ran` has the addresses of the calls that it made one time, other lines are left out.
Words ApiCallsOf(const Target& target, const Image& image, std::string_view function,
                 const std::set<uint32_t>& ran);

// What `function` calls and `source` does not define, looking through the functions and macros that
// it does. `compiled` has the lines with code in the image, which settle each #if, and `skipped`
// those of them that did not run.
Words CallsInSource(std::string_view source, std::string_view function,
                    const std::set<size_t>& compiled, const std::set<size_t>& skipped = {});

}  // namespace ctxfuzz
