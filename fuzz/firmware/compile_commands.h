// Reads a JSON compilation database, as CMake, Bear and the IDEs write it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/build.h"

namespace ctxfuzz {

struct FirmwareFile {
  std::string compiler;  // Its name, without a folder or a launcher such as ccache.
  // Absolute paths. Flags that only steer warnings, outputs and debug information are left out.
  Unit unit;
  // What must be the same for every file: the core, the float ABI, the level, LTO.
  Words build_flags;
  Words refused_flags;  // They could run a program or write a file.
};

// `path` is the database or its folder. Only C and assembly files are returned, each once.
Result<std::vector<FirmwareFile>> ReadCompileCommands(const Path& path);

// `folder` is what a relative "directory" starts from.
Result<std::vector<FirmwareFile>> ParseCompileCommands(std::string_view text, const Path& folder);

}  // namespace ctxfuzz
