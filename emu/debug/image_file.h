// The open ELF file behind an Image. Only the image*.cc files share it.
#pragma once

#include <elfutils/libdw.h>
#include <libelf.h>

#include <map>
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
  Dwarf* dwarf = nullptr;                               // Null without debug information.
  std::mutex dwarf_mutex;                               // libdw fills its caches as it is read.
  std::map<uint32_t, std::vector<SourceFrame>> frames;  // Those asked for so far.
};

std::vector<Dwarf_Die> DwarfUnits(Dwarf* dwarf);
bool DieCovers(Dwarf_Die& die, uint32_t address);

}  // namespace ctxfuzz
