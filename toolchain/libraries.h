// Every compiler builds against the newlib and libgcc that come with arm-none-eabi-gcc. Clang has
// no ARM runtime of its own on most systems, and one C library keeps the builds comparable.
#pragma once

#include "base/files.h"
#include "base/result.h"
#include "toolchain/config.h"

namespace ctxfuzz {

struct Libraries {
  Compiler gcc;        // The bare-metal GCC that they belong to.
  Words abi_flags;     // What makes that GCC choose them.
  Path include;        // newlib's headers.
  Path libc_folder;    // Of the multilib that matches the core, instruction set and float ABI.
  Path libgcc_folder;  // Likewise.
};

// The libraries for code that `compiler` builds with `flags`. The answer is remembered.
Result<Libraries> FindLibraries(const Target& target, const Compiler& compiler, const Words& flags);

// The folders of the C++ library's headers. None if it is not installed, which leaves C++ that
// needs no library buildable.
Words CxxIncludeFolders(const Libraries& libraries);

}  // namespace ctxfuzz
