#include "arch/target.h"

#include <fmt/format.h>
#include <strings.h>

#include <string>
#include <vector>

namespace ctxfuzz {
namespace {

using enum Architecture;

// CPUID values are those of QEMU 7.2's models. Unicorn's plain Cortex-R5 has no FPU, hence R5F.
constexpr Target kTargets[] = {
    {"cortex-m0", kV6M, "cortex-m0", "", 0, "cortex-m0", 0x410cc200},
    {"cortex-m3", kV7M, "cortex-m3", "", 0, "cortex-m3", 0x410fc231},
    {"cortex-m4f", kV7EM, "cortex-m4", "fpv4-sp-d16", 16, "cortex-m4", 0x410fc240},
    {"cortex-m7", kV7EM, "cortex-m7", "fpv5-d16", 16, "cortex-m7", 0x411fc272},
    {"cortex-m33", kV8M, "cortex-m33", "fpv5-sp-d16", 16, "cortex-m33", 0x410fd213},
    {"cortex-r5", kV7R, "cortex-r5", "vfpv3-d16", 16, "cortex-r5f", 0},
    {"cortex-a9", kV7A, "cortex-a9", "neon", 32, "cortex-a9", 0},
    {"cortex-a15", kV7A, "cortex-a15", "neon-vfpv4", 32, "cortex-a15", 0},
    {"arm926", kV5, "arm926ej-s", "", 0, "926", 0},
    {"cortex-m55", kV81M, "cortex-m55", "", 16, "", 0x410fd221},
};

}  // namespace

Profile Target::profile() const {
  const bool banked = architecture == kV5 || architecture == kV7R || architecture == kV7A;
  return banked ? Profile::kBanked : Profile::kMicrocontroller;
}

std::span<const Target> AllTargets() { return kTargets; }

Result<const Target*> FindTarget(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Target& target : kTargets) {
    if (strcasecmp(std::string(target.name).c_str(), std::string(name).c_str()) == 0) {
      return &target;
    }
    names.push_back(target.name);
  }
  return Fail("unknown target '{}'. Choose one of: {}", name, fmt::join(names, ", "));
}

}  // namespace ctxfuzz
