// The man page and shell completion, made from the table of commands so that they stay true.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace ctxfuzz {

std::string FormatManPage(const std::vector<Command>& commands, const std::string& version);
std::string FormatBashCompletion(const std::vector<Command>& commands);

}  // namespace ctxfuzz
