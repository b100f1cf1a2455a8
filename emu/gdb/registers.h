// A core's registers as GDB wants them: named in a target description, and numbered in its order.
#pragma once

#include <string>
#include <vector>

#include "arch/target.h"
#include "emu/machine.h"

namespace ctxfuzz::gdb {

// The text of target.xml.
std::string DescribeTarget(const Target& target);

// The bytes of each register that it names.
std::vector<std::string> ReadRegisters(const Target& target, Machine& machine);

}  // namespace ctxfuzz::gdb
