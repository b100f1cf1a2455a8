// The parts of Image that read DWARF.
#include <dwarf.h>

#include <algorithm>

#include "emu/image.h"
#include "emu/image_file.h"

namespace ctxfuzz {
namespace {

// Clang writes no .debug_aranges, so look-ups go through the units one by one.
std::vector<Dwarf_Die> Units(Dwarf* dwarf) {
  std::vector<Dwarf_Die> units;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf != nullptr &&
         dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    units.push_back(die);
  }
  return units;
}

// The linker moves the debug information of code that it dropped to address 0, where it overlaps
// real code. Nothing real starts there but the vector table.
bool Covers(Dwarf_Die& unit, uint32_t address) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &begin, &end)) > 0;) {
    if (begin > 1 && (begin & ~Dwarf_Addr{1}) <= address && address < end) return true;
  }
  return false;
}

}  // namespace

std::optional<SourceLine> Image::LineAt(uint32_t address) const {
  if (file_ == nullptr) return std::nullopt;
  const std::lock_guard lock(file_->dwarf_mutex);
  for (Dwarf_Die& unit : Units(file_->dwarf)) {
    if (!Covers(unit, address)) continue;
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    int number = 0;
    if (line == nullptr || dwarf_lineno(line, &number) != 0 || number == 0) continue;
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    if (file != nullptr) return SourceLine{file, number};
  }
  return std::nullopt;
}

std::string Image::Where(uint32_t address) const {
  if (const std::optional<SourceLine> line = LineAt(address)) {
    return fmt::format("{}:{}", std::filesystem::path(line->file).filename().string(), line->line);
  }
  if (const Symbol* function = FunctionAt(address)) {
    return fmt::format("{}+{:#x}", function->name, address - function->address);
  }
  return fmt::format("{:#010x}", address);
}

std::vector<uint32_t> Image::ExternalCFunctions() const {
  std::vector<uint32_t> entries;
  if (file_ == nullptr) return entries;
  const auto collect = [](Dwarf_Die* function, void* data) -> int {
    Dwarf_Addr entry = 0;
    if (dwarf_hasattr_integrate(function, DW_AT_external) != 0 &&
        dwarf_lowpc(function, &entry) == 0 && entry > 1) {
      static_cast<std::vector<uint32_t>*>(data)->push_back(entry & ~Dwarf_Addr{1});
    }
    return DWARF_CB_OK;
  };
  const std::lock_guard lock(file_->dwarf_mutex);
  for (Dwarf_Die& unit : Units(file_->dwarf)) {
    if (dwarf_srclang(&unit) != DW_LANG_Mips_Assembler) dwarf_getfuncs(&unit, collect, &entries, 0);
  }
  // A clone such as f.part.0 has f's description, but is private to the compiler.
  std::erase_if(entries, [this](uint32_t entry) {
    const Symbol* symbol = FunctionAt(entry);
    return symbol == nullptr || symbol->address != entry ||
           symbol->name.find('.') != std::string::npos;
  });
  return entries;
}

}  // namespace ctxfuzz
