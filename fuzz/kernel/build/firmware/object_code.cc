#include "fuzz/kernel/build/firmware/object_code.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <memory>

namespace ctxfuzz {
namespace {

struct ElfSymbol {
  std::string name;
  size_t section = 0;
  uint32_t start = 0;
  uint32_t end = 0;
  bool defines = false;  // A function or a variable, rather than a label or a section.
};

GElf_Shdr HeaderOf(Elf_Scn* section) {
  GElf_Shdr header{};
  gelf_getshdr(section, &header);
  return header;
}

std::vector<ElfSymbol> ReadDefinitions(Elf* elf, Elf_Scn* table, ObjectCode& code) {
  std::vector<ElfSymbol> symbols;
  GElf_Sym entry;
  for (int i = 0; gelf_getsym(elf_getdata(table, nullptr), i, &entry) != nullptr; ++i) {
    const char* name = elf_strptr(elf, HeaderOf(table).sh_link, entry.st_name);
    ElfSymbol& symbol =
        symbols.emplace_back(ElfSymbol{name != nullptr ? name : "", entry.st_shndx});
    Elf_Scn* section = elf_getscn(elf, entry.st_shndx);
    const GElf_Shdr home = HeaderOf(section);
    const int type = GELF_ST_TYPE(entry.st_info);
    const bool global = GELF_ST_BIND(entry.st_info) != STB_LOCAL;
    symbol.start = entry.st_value & (type == STT_FUNC ? ~1U : ~0U);
    symbol.end = entry.st_size != 0 ? symbol.start + entry.st_size : home.sh_size;
    symbol.defines =
        entry.st_shndx != SHN_UNDEF && (global || type == STT_FUNC || type == STT_OBJECT);
    if (!symbol.defines) continue;
    Definition& definition = code.definitions[symbol.name] = {
        .is_function = type != STT_OBJECT && (home.sh_flags & SHF_EXECINSTR) != 0,
        .global = global,
        .zeroed = home.sh_type == SHT_NOBITS || entry.st_shndx == SHN_COMMON};
    const Elf_Data* data = definition.is_function ? elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr && symbol.start <= symbol.end && symbol.end <= data->d_size) {
      const auto* bytes = static_cast<const uint8_t*>(data->d_buf);
      definition.bytes.assign(bytes + symbol.start, bytes + symbol.end);
    }
  }
  return symbols;
}

void ReadReferences(Elf* elf, const std::vector<ElfSymbol>& symbols, ObjectCode& code) {
  std::multimap<size_t, const ElfSymbol*> by_section;
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.defines) by_section.emplace(symbol.section, &symbol);
  }
  const auto at = [&](size_t section, uint32_t offset, const auto& visit) {
    for (auto [it, end] = by_section.equal_range(section); it != end; ++it) {
      const ElfSymbol& owner = *it->second;
      if (owner.start > offset || offset >= owner.end) continue;
      visit(code.definitions[owner.name], offset - owner.start);
    }
  };
  for (const ElfSymbol& symbol : symbols) {
    if (!symbol.name.starts_with('$')) continue;
    at(symbol.section, symbol.start, [&](Definition& owner, uint32_t offset) {
      owner.is_data[offset] = symbol.name.starts_with("$d");
    });
  }
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const GElf_Shdr header = HeaderOf(section);
    GElf_Rel entry;
    for (int i = 0; header.sh_type == SHT_REL &&
                    gelf_getrel(elf_getdata(section, nullptr), i, &entry) != nullptr;
         ++i) {
      if (GELF_R_SYM(entry.r_info) >= symbols.size()) continue;
      const ElfSymbol& symbol = symbols[GELF_R_SYM(entry.r_info)];
      // What is static may be referred to by way of its section.
      const auto owner = by_section.find(symbol.section);
      const std::string name = symbol.defines || symbol.section == SHN_UNDEF ? symbol.name
                               : owner != by_section.end()                   ? owner->second->name
                                                                             : "";
      const uint64_t type = GELF_R_TYPE(entry.r_info);
      if (type == R_ARM_THM_PC22 || type == R_ARM_THM_JUMP24 || type == R_ARM_THM_JUMP19) {
        code.called.insert(name);
      }
      if (HeaderOf(elf_getscn(elf, header.sh_info)).sh_type == SHT_INIT_ARRAY)
        code.constructors.insert(name);
      at(header.sh_info, entry.r_offset,
         [&](Definition& user, uint32_t offset) { user.references[offset] = name; });
    }
  }
}

void ReadReturnTypes(Dwarf_Die die, ObjectCode& code) {
  do {
    Dwarf_Attribute attribute;
    const char* name = dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &attribute));
    if (name == nullptr) name = dwarf_diename(&die);
    if (dwarf_tag(&die) == DW_TAG_subprogram && name != nullptr &&
        code.definitions.contains(name)) {
      Dwarf_Die type;
      // A typedef of void, such as VOID, peels to nothing.
      code.definitions[name].returns_value |=
          dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) != nullptr &&
          dwarf_peel_type(&type, &type) == 0;
    }
    if (Dwarf_Die child; dwarf_child(&die, &child) == 0) ReadReturnTypes(child, code);
  } while (dwarf_siblingof(&die, &die) == 0);
}

}  // namespace

std::set<std::string> ObjectCode::Reach(std::set<std::string> names) const {
  std::vector<std::string> open(names.begin(), names.end());
  while (!open.empty()) {
    const auto definition = definitions.find(open.back());
    open.pop_back();
    if (definition == definitions.end()) continue;
    for (const auto& [offset, name] : definition->second.references) {
      if (!name.empty() && names.insert(name).second) open.push_back(name);
    }
  }
  return names;
}

Result<ObjectCode> ReadObjectCode(const Path& path) {
  ASSIGN_OR_RETURN(std::string content, ReadFile(path));
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(content.data(), content.size()),
                                                     elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) return Fail("{} is not an ELF file", path.string());
  ObjectCode code;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    if (HeaderOf(section).sh_type != SHT_SYMTAB) continue;
    ReadReferences(elf.get(), ReadDefinitions(elf.get(), section, code), code);
  }
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  if (Dwarf_Die die;
      dwarf_get_units(dwarf.get(), nullptr, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    ReadReturnTypes(die, code);
  }
  return code;
}

}  // namespace ctxfuzz
