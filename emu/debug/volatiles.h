#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"

namespace ctxfuzz {

struct VolatileScalar {
  std::string name;
  uint32_t address;
  uint32_t size;
};

// The file-scope variables in RAM that an image's debug information declares as volatile numbers,
// pointers or enums, by address. Names that several files define are left out.
std::vector<VolatileScalar> FindVolatileScalars(const Path& image);

}  // namespace ctxfuzz
