#include "reports/campaign/records.h"

#include <chrono>
#include <ctime>

namespace ctxfuzz {

Timestamp Now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::string FormatTimestamp(Timestamp time) {
  const time_t seconds = time / 1000;
  tm fields{};
  gmtime_r(&seconds, &fields);
  char text[64];
  return {text, std::strftime(text, sizeof text, "%F %T", &fields)};
}

}  // namespace ctxfuzz
