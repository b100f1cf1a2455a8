// What a compiler takes from its surroundings rather than from its command line: its programs and
// their shared libraries, spec and configuration files, and variables such as CPATH. ctxfuzz keeps
// no list of these. It has the driver do a trivial job verbosely, and reads what that involved.
#pragma once

#include <string>

#include "base/files.h"
#include "base/text.h"
#include "toolchain/compiler.h"

namespace ctxfuzz {

struct Installation {
  std::string identity;  // Changes whenever any of the above does. Part of cache keys.
  // Where headers are looked for, with the folders that do not exist yet. Some may be relative.
  Words include_folders;
};

// `command` is a driver of `compiler`, with the flags that choose a target and a spec file. The
// answers are remembered. One that cannot be had is made up so that no later process matches it.
const Installation& CompilerInstallation(const Compiler& compiler, Words command,
                                         const std::string& language);
const Installation& LinkerInstallation(const Compiler& compiler, Words command);

// The path, size and times of a file, which differ once it is replaced or written to.
std::string FileIdentity(const Path& path);

// Differs in every process. A cache key with this in it is not reused by later runs.
const std::string& ProcessIdentity();

}  // namespace ctxfuzz
