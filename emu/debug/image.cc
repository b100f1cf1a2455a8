#include "emu/debug/image.h"

#include <gelf.h>

#include <algorithm>

#include "base/files.h"
#include "emu/debug/image_file.h"
#include "guest/runtime/layout.h"

namespace ctxfuzz {

Result<Image> Image::Load(const std::filesystem::path& path) {
  Image image;
  image.file_ = std::make_shared<File>();
  File& file = *image.file_;
  ASSIGN_OR_RETURN(file.contents, ReadFile(path));
  elf_version(EV_CURRENT);
  file.elf = elf_memory(file.contents.data(), file.contents.size());
  GElf_Ehdr header;
  if (gelf_getehdr(file.elf, &header) == nullptr || header.e_machine != EM_ARM ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return Fail("{} is not a little-endian 32-bit ARM ELF file", path.string());
  }
  if (header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize > file.contents.size())
    return Fail("{} is cut short", path.string());
  image.entry_ = header.e_entry;
  for (int i = 0; i < header.e_phnum; ++i) {
    GElf_Phdr segment;
    if (gelf_getphdr(file.elf, i, &segment) == nullptr || segment.p_filesz > segment.p_memsz ||
        (segment.p_filesz != 0 && segment.p_offset + segment.p_filesz > file.contents.size())) {
      return Fail("{} is cut short", path.string());
    }
    if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
    const char* bytes = segment.p_filesz == 0 ? nullptr : &file.contents[segment.p_offset];
    image.segments_.push_back({static_cast<uint32_t>(segment.p_vaddr),
                               static_cast<uint32_t>(segment.p_memsz),
                               {bytes, bytes + segment.p_filesz}});
    if (segment.p_paddr != segment.p_vaddr && segment.p_filesz != 0)
      image.segments_.back().stored_at = segment.p_paddr;
  }
  image.ReadSections();
  image.ReadSymbols();
  file.dwarf = dwarf_begin_elf(file.elf, DWARF_C_READ, nullptr);
  return image;
}

Image Image::FromCode(std::vector<uint8_t> code, uint32_t entry) {
  Image image;
  image.entry_ = entry;
  const auto size = static_cast<uint32_t>(code.size());
  image.segments_.push_back({CF_CODE_BASE, size, std::move(code)});
  return image;
}

void Image::ReadSections() {
  Elf* elf = file_->elf;
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_ALLOC) == 0 ||
        header.sh_size == 0)
      continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    sections_.push_back(
        {.name = name != nullptr ? name : "",
         .range = {static_cast<uint32_t>(header.sh_addr), static_cast<uint32_t>(header.sh_size)},
         .writable = (header.sh_flags & SHF_WRITE) != 0 || header.sh_type == SHT_NOBITS,
         .executable = (header.sh_flags & SHF_EXECINSTR) != 0});
  }
}

void Image::Overlay(const Image& part) {
  for (const Segment& segment : part.segments_) {
    const AddressRange range = {segment.address, segment.size};
    if (Bytes(range.begin, range.size).empty()) {
      segments_.push_back(segment);
      continue;
    }
    Patch(segment.address, segment.bytes);
    const char after = MappingAt(range.end());
    std::erase_if(mappings_, [&](const Mapping& mapping) { return range.Holds(mapping.address); });
    std::erase_if(symbols_, [&](const Symbol& symbol) { return range.Holds(symbol.address); });
    mappings_.insert(mappings_.begin(), {range.begin + range.size, after});
  }
  symbols_.insert(symbols_.end(), part.symbols_.begin(), part.symbols_.end());
  mappings_.insert(mappings_.end(), part.mappings_.begin(), part.mappings_.end());
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
  std::ranges::stable_sort(mappings_, {}, &Mapping::address);
}

void Image::ReadSymbols() {
  Elf* elf = file_->elf;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, entry.st_name);
      const int type = GELF_ST_TYPE(entry.st_info);
      const int binding = GELF_ST_BIND(entry.st_info);
      const auto value = static_cast<uint32_t>(entry.st_value);
      if (name == nullptr || *name == '\0' || type == STT_FILE || type == STT_SECTION) continue;
      // An assembler's constant is no place.
      if (entry.st_shndx == SHN_ABS && binding == STB_LOCAL && type == STT_NOTYPE) continue;
      if (*name == '$') {
        // lld keeps the mapping symbols of debug sections, whose addresses mean nothing.
        GElf_Shdr home;
        const bool loaded = gelf_getshdr(elf_getscn(elf, entry.st_shndx), &home) != nullptr &&
                            (home.sh_flags & SHF_ALLOC) != 0;
        if (loaded) mappings_.push_back({value, name[1]});
        continue;
      }
      const bool thumb = type == STT_FUNC && (value & 1) != 0;
      symbols_.push_back({.name = name,
                          .address = thumb ? value - 1 : value,
                          .size = static_cast<uint32_t>(entry.st_size),
                          .is_function = type == STT_FUNC,
                          .is_object = type == STT_OBJECT,
                          .thumb = thumb,
                          .global = binding != STB_LOCAL,
                          .weak = binding == STB_WEAK,
                          .defined = entry.st_shndx != SHN_UNDEF});
    }
  }
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
  std::ranges::stable_sort(mappings_, {}, &Mapping::address);
}

uint32_t Image::data_end() const {
  uint32_t end = CF_RAM_BASE;
  for (const Segment& segment : segments_) end = std::max(end, segment.address + segment.size);
  return end;
}

const Symbol* Image::Find(std::string_view name) const {
  const Symbol* found = nullptr;
  for (const Symbol& symbol : symbols_) {
    if (symbol.defined && symbol.name == name && (found == nullptr || symbol.global)) {
      found = &symbol;
    }
  }
  return found;
}

const Symbol* Image::FunctionAt(uint32_t address) const {
  if (Bytes(address, 1).empty() || !map_.IsCode(address)) return nullptr;
  const Symbol* label = nullptr;
  auto symbol = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  while (symbol != symbols_.begin()) {
    --symbol;
    if (!symbol->defined) continue;
    if (symbol->is_function) {
      const bool holds = symbol->size == 0 || address - symbol->address < symbol->size;
      return holds || label == nullptr ? &*symbol : label;
    }
    if (label == nullptr) label = &*symbol;
  }
  return label;
}

std::span<const uint8_t> Image::Bytes(uint32_t address, uint32_t size) const {
  for (const Segment& segment : segments_) {
    const uint64_t offset = address - segment.address;
    if (offset + size <= segment.bytes.size()) return {segment.bytes.data() + offset, size};
  }
  return {};
}

void Image::Patch(uint32_t address, std::span<const uint8_t> bytes) {
  const std::span<const uint8_t> old = Bytes(address, bytes.size());
  CHECK(old.size() == bytes.size());
  std::ranges::copy(bytes, const_cast<uint8_t*>(old.data()));
}

char Image::MappingAt(uint32_t address) const {
  const auto after = std::ranges::upper_bound(mappings_, address, {}, &Mapping::address);
  if (after == mappings_.begin()) return (entry_ & 1) != 0 ? 't' : 'a';
  return std::prev(after)->kind;
}

bool Image::IsThumb(uint32_t address) const {
  return MappingAt(address) == 't' || (IsData(address) && (entry_ & 1) != 0);
}

bool Image::IsData(uint32_t address) const { return MappingAt(address) == 'd'; }

}  // namespace ctxfuzz
