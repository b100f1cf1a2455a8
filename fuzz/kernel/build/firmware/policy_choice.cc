#include "fuzz/kernel/build/firmware/policy_choice.h"

#include <algorithm>

#include "fuzz/kernel/build/firmware/policy_file.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

// The first whose symbols are all there.
const std::pair<std::string_view, Words> kProfiles[] = {
    {"freertos-cmsis", {"vTaskSwitchContext", "osKernelStart"}},
    {"freertos", {"vTaskSwitchContext"}},
    {"threadx", {"_tx_thread_schedule"}},
    {"rtx5", {"osRtxInfo"}},
    {"reference", {"taskPick", "inheritanceUpdate"}}};

Policy DetectPolicy(const std::function<bool(const std::string&)>& defines) {
  for (const auto& [profile, symbols] : kProfiles) {
    if (std::ranges::all_of(symbols, defines)) return *FindPolicy(profile);
  }
  // The loose policy, which the evidence names.
  return {};
}

}  // namespace

Result<Policy> ChoosePolicy(const std::string& given, const Target& target,
                            const std::function<bool(const std::string&)>& defines) {
  Policy policy = DetectPolicy(defines);
  if (!given.empty()) {
    ASSIGN_OR_RETURN(policy, ReadPolicy(given, policy));
  }
  if (target.thumb_only()) policy.waivers &= ~kBankedBugs;
  if (!defines("cf_start_core")) policy.waivers &= ~kSmpBugs;
  if (!defines("MPU_xStreamBufferGetStaticBuffers"))
    policy.waivers &= ~Bit(KnownBug::kStreamWrapperCallsItself);
  return policy;
}

}  // namespace ctxfuzz
