// What the files of this folder that use Capstone share.
#pragma once

#include <capstone/capstone.h>

#include <optional>

#include "arch/target.h"

namespace ctxfuzz {

csh OpenCapstone(const Target& target, bool thumb);

// Empty for pc, and for no register.
std::optional<int> NumberOfRegister(int id);

}  // namespace ctxfuzz
