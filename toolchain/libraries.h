// The C and C++ libraries that a build uses. A toolchain that has its own uses those. Clang and a
// GCC for Linux mostly have none, and borrow those of arm-none-eabi-gcc.
#pragma once

#include "base/files.h"
#include "base/result.h"
#include "toolchain/config.h"

namespace ctxfuzz {

struct Libraries {
  Compiler gcc;           // The bare-metal GCC that assembles and links.
  Words abi_flags;        // What makes that GCC build for the same core, FPU and float ABI.
  Compiler owner;         // Whose they are: `gcc`, or a vendor's Clang.
  Words owner_flags;      // What makes the owner choose them.
  Path include;           // The C library's headers.
  Path libc_folder;       // Of the multilib that matches the core, instruction set and float ABI.
  Path builtins;          // libgcc.a, or compiler-rt's archive.
  bool picolibc = false;  // Or else newlib.
};

// The answer is remembered.
Result<Libraries> FindLibraries(const Target& target, const Config& config);

// `config`, made to use the libraries of `other`.
Config WithLibrariesOf(const Config& other, Config config);

// arm-none-eabi-gcc, or failing that the first bare-metal GCC that is installed.
Result<Compiler> DefaultGcc();

// The folders of the C++ library's headers. None if it is not installed, which leaves C++ that
// needs no library buildable.
Words CxxIncludeFolders(const Libraries& libraries);

// Those of the archives that exist. `nano` is for newlib-nano.
Words LibraryArchives(const Libraries& libraries, bool cxx, bool nano);

}  // namespace ctxfuzz
