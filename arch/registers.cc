#include "arch/registers.h"

#include <fmt/core.h>

namespace ctxfuzz {

std::string RegisterName(int index) {
  static constexpr const char* kSpecial[] = {"sp",      "lr",        "pc",      "psr",  "primask",
                                             "basepri", "faultmask", "control", "fpscr"};
  if (index < kSp) return fmt::format("r{}", index);
  if (index >= kD0) return fmt::format("d{}", index - kD0);
  return kSpecial[index - kSp];
}

}  // namespace ctxfuzz
