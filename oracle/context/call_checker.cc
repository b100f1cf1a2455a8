#include "oracle/context/call_checker.h"

#include <algorithm>

#include "oracle/context/register_failure.h"
#include "oracle/context/registers.h"

namespace ctxfuzz {

std::optional<Failure> CallChecker::OnReturn(const ReturnEvent& event) const {
  if (!event.before.Equals(event.after, event.float_use)) [[unlikely]] {
    const RegisterFile before = event.before.ToFile();
    const RegisterFile after = event.after.ToFile();
    const RegisterMask changed =
        Differences(before.values, after.values, PreservedByCalls(event.float_use) & ~exempt_);
    if (changed != 0) {
      return RegisterFailure(event.task, Across::kCall, before, after, changed, event.step);
    }
  }
  if (std::ranges::equal(event.stack_before, event.stack_after)) return std::nullopt;
  return Failure{
      .kind = FindingKind::kStack,
      .rule = "live stack overwritten",
      .title = fmt::format("task {}'s stack was overwritten during a call", Index(event.task)),
      .explanation = {fmt::format("the {} bytes from its sp, {:#010x}, upwards are its own",
                                  event.stack_before.size(), event.before.sp)},
      .address = event.before.sp};
}

}  // namespace ctxfuzz
