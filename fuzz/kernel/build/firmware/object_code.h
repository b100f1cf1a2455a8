// The functions and variables of an object file, and what each refers to.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/result.h"

namespace ctxfuzz {

struct Definition {
  bool is_function = false;
  bool global = false;
  bool returns_value = false;  // By its debug information.
  bool zeroed = false;         // A variable in .bss.
  std::vector<uint8_t> bytes;
  std::map<uint32_t, std::string> references;  // By offset.
  std::map<uint32_t, bool> is_data;            // From this offset on, by the mapping symbols.
};

struct ObjectCode {
  std::map<std::string, Definition> definitions;
  std::set<std::string> called;        // By a branch, rather than through a pointer.
  std::set<std::string> constructors;  // They run if the file is linked at all.

  // The definitions here that `names` lead to, and the undefined names that those refer to.
  std::set<std::string> Reach(std::set<std::string> names) const;
};

// References are exact only if each function and variable has a section of its own.
Result<ObjectCode> ReadObjectCode(const Path& path);

}  // namespace ctxfuzz
