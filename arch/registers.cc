#include "arch/registers.h"

#include "base/text.h"

namespace ctxfuzz {

std::string RegisterName(int index) {
  static constexpr const char* kSpecial[] = {"sp",      "lr",        "pc",      "psr",  "primask",
                                             "basepri", "faultmask", "control", "fpscr"};
  if (index < kSp) return fmt::format("r{}", index);
  if (index >= kD0) return fmt::format("d{}", index - kD0);
  return kSpecial[index - kSp];
}

std::string ListRegisters(RegisterMask mask) {
  Words parts;
  for (int first = 0; first < kRegisterCount; ++first) {
    if ((mask >> first & 1) == 0) continue;
    int last = first;
    while ((mask >> (last + 1) & 1) != 0 && (last + 1 < kSp || first >= kD0)) ++last;
    if (last - first < 2) last = first;
    parts.push_back(RegisterName(first) + (last == first ? "" : "-" + RegisterName(last)));
    first = last;
  }
  const std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : Join(parts, ", ") + " and " + last;
}

}  // namespace ctxfuzz
