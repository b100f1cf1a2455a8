// Which functions an instruction is part of, and which variable an address is.
#include <dwarf.h>

#include <cctype>

#include "base/text.h"
#include "emu/debug/image.h"
#include "emu/debug/image_file.h"

namespace ctxfuzz {
namespace {

// Clang gives no line to code that several share. This far back, in bytes, there is one that has.
constexpr uint32_t kLineReach = 64;

SourceLine CallSite(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  size_t count = 0;
  dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file);
  dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line);
  const char* name = dwarf_getsrcfiles(&unit, &files, &count) == 0 && file < count
                         ? dwarf_filesrc(files, file, nullptr, nullptr)
                         : nullptr;
  return {name != nullptr ? name : "", static_cast<int>(line)};
}

// dwarf_getscopes would leave the callers out, and go on from where an inlined function is defined.
void AddFrames(Dwarf_Die& unit, Dwarf_Die& parent, uint32_t address,
               std::vector<SourceFrame>& frames) {
  Dwarf_Die die;
  for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_namespace) AddFrames(unit, die, address, frames);
    const bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((!function && tag != DW_TAG_lexical_block) || !DieCovers(die, address)) continue;
    if (function) {
      if (!frames.empty()) frames.back().line = CallSite(unit, die);
      const char* name = dwarf_diename(&die);
      frames.push_back({name != nullptr ? name : ""});
    }
    return AddFrames(unit, die, address, frames);
  }
}

// Compilers add ".part.0", ".lto_priv.0" or ".1" to a name. Clang puts "function." before a static.
std::string NameInSource(const Symbol& symbol) {
  const Words parts = Split(symbol.name, '.');
  const bool local = !symbol.is_function && symbol.size != 0 && parts.size() > 1 &&
                     !parts[1].empty() && std::isdigit(static_cast<uint8_t>(parts[1][0])) == 0 &&
                     parts[1] != "lto_priv" && parts[1] != "llvm";
  return parts.empty() || parts[0].empty() ? symbol.name : parts[local ? 1 : 0];
}

}  // namespace

const std::vector<SourceFrame>& Image::FramesAt(uint32_t address) const {
  static const std::vector<SourceFrame> kUnknown(1);
  if (file_ == nullptr) return kUnknown;
  std::unique_lock lock(file_->dwarf_mutex);
  if (const auto known = file_->frames.find(address); known != file_->frames.end()) {
    return known->second;
  }
  lock.unlock();
  const Symbol* symbol = FunctionAt(address);
  uint32_t at = address;
  std::optional<SourceLine> line = LineAt(at);
  while (!line && symbol != nullptr && at > symbol->address && address - at < kLineReach) {
    line = LineAt(at -= 2);
  }
  lock.lock();
  std::vector<SourceFrame> frames;
  for (Dwarf_Die& unit : DwarfUnits(file_->dwarf)) {
    if (frames.empty() && DieCovers(unit, at)) AddFrames(unit, unit, at, frames);
  }
  if (frames.empty()) frames.emplace_back();
  if (frames[0].function.empty() && symbol != nullptr) frames[0].function = NameInSource(*symbol);
  frames.back().line = line.value_or(SourceLine{});
  return file_->frames.try_emplace(address, std::move(frames)).first->second;
}

std::string Image::VariableAt(uint32_t address) const {
  for (const Symbol& symbol : symbols_) {
    // GCC at -O0 gives a static no type. Clang keeps a symbol for each of the globals that it
    // merges.
    if (!symbol.is_function && symbol.defined && address - symbol.address < symbol.size &&
        !Contains(symbol.name, "MergedGlobals")) {
      return NameInSource(symbol);
    }
  }
  return "";
}

}  // namespace ctxfuzz
