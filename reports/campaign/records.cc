#include "reports/campaign/records.h"

#include <fmt/chrono.h>

#include <chrono>

namespace ctxfuzz {

Timestamp Now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::string FormatTimestamp(Timestamp time) {
  return fmt::format("{:%F %T}", fmt::gmtime(static_cast<std::time_t>(time / 1000)));
}

}  // namespace ctxfuzz
