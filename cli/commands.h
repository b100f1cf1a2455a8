// The subcommands. main.cc has the order in which --help lists them.
#pragma once

#include "cli/command.h"

namespace ctxfuzz {

Command DoctorCommand();
Command ReplayCommand();

}  // namespace ctxfuzz
