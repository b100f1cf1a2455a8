// The open ELF file behind an Image. Shared by image.cc and image_lines.cc only.
#pragma once

#include <elfutils/libdw.h>
#include <libelf.h>

#include <mutex>
#include <string>

#include "emu/debug/image.h"

namespace ctxfuzz {

struct Image::File {
  File() = default;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    dwarf_end(dwarf);
    elf_end(elf);
  }

  std::string contents;
  Elf* elf = nullptr;
  Dwarf* dwarf = nullptr;  // Null without debug information.
  std::mutex dwarf_mutex;  // libdw fills its caches as it is read.
};

}  // namespace ctxfuzz
