#pragma once

#include <string>

#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

// A C99 header with the table of each rule, and functions that step through it on a device.
std::string EmitC(const Model& model);

}  // namespace ctxfuzz::monitor
