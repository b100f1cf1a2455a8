#include "emu/debug/volatiles.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "guest/runtime/layout.h"

namespace ctxfuzz {
namespace {

bool FollowType(Dwarf_Die& die) {
  Dwarf_Attribute type;
  return dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &type), &die) != nullptr;
}

// 0 unless `variable` is a volatile scalar.
uint32_t VolatileSize(Dwarf_Die variable) {
  bool is_volatile = false;
  while (FollowType(variable)) {
    const int tag = dwarf_tag(&variable);
    is_volatile = is_volatile || tag == DW_TAG_volatile_type;
    if (tag == DW_TAG_volatile_type || tag == DW_TAG_const_type || tag == DW_TAG_typedef) continue;
    if (!is_volatile) return 0;
    if (tag == DW_TAG_pointer_type) return sizeof(uint32_t);
    const bool scalar = tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type;
    return scalar ? std::max(0, dwarf_bytesize(&variable)) : 0;
  }
  return 0;
}

// 0 unless `variable` has one fixed address.
uint32_t AddressOf(Dwarf_Die& variable) {
  Dwarf_Attribute location;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &location), &operations, &count) !=
          0 ||
      count == 0) {
    return 0;
  }
  Dwarf_Addr address = operations[0].number;
  if (operations[0].atom == DW_OP_addrx) {
    Dwarf_Attribute indexed;
    if (dwarf_getlocation_attr(&location, operations, &indexed) != 0 ||
        dwarf_formaddr(&indexed, &address) != 0) {
      return 0;
    }
  } else if (operations[0].atom != DW_OP_addr) {
    return 0;
  }
  // Clang merges globals, and gives each as an offset.
  if (count == 2 && operations[1].atom == DW_OP_plus_uconst) return address + operations[1].number;
  return count == 1 ? address : 0;
}

}  // namespace

std::vector<VolatileScalar> FindVolatileScalars(const Path& image) {
  const int file = open(image.c_str(), O_RDONLY | O_CLOEXEC);
  Dwarf* dwarf = dwarf_begin(file, DWARF_C_READ);
  std::map<std::string, std::vector<VolatileScalar>> by_name;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    Dwarf_Die die;
    for (int end = dwarf_child(&root, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      if (dwarf_tag(&die) != DW_TAG_variable || dwarf_diename(&die) == nullptr) continue;
      const VolatileScalar scalar = {dwarf_diename(&die), AddressOf(die), VolatileSize(die)};
      if (scalar.size != 0 && scalar.address - CF_RAM_BASE < CF_RAM_SIZE) {
        by_name[scalar.name].push_back(scalar);
      }
    }
  }
  dwarf_end(dwarf);
  close(file);

  std::vector<VolatileScalar> scalars;
  for (const auto& [name, same_name] : by_name) {
    if (same_name.size() == 1) scalars.push_back(same_name[0]);
  }
  std::ranges::sort(scalars, {}, &VolatileScalar::address);
  return scalars;
}

}  // namespace ctxfuzz
