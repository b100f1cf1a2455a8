#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace ctxfuzz {

// Parses the command line, runs the command that it names, and returns the exit status.
int RunCommandLine(const std::vector<Command>& commands, const std::string& version, int argc,
                   char** argv);

}  // namespace ctxfuzz
