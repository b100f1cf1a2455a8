// Picks a kernel's files out of a whole firmware as a linker picks members out of a library: those
// that the binding needs, and those that they need. So ctxfuzz needs no list of any kernel's files.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "emu/image.h"

namespace ctxfuzz {

struct ObjectSymbols {
  std::set<std::string> strong;
  std::set<std::string> weak;
  std::set<std::string> needed;
  // The user asked for this file, so its hooks and handlers replace our defaults.
  bool chosen = false;

  bool Defines(const std::string& name) const {
    return strong.contains(name) || weak.contains(name);
  }
};

ObjectSymbols SymbolsOf(const Image& object);

struct Closure {
  std::vector<size_t> members;
  // The vector table's name for a handler, and the kernel's own. From the binding's CF_HANDLER.
  std::map<std::string, std::string> handlers;
  Words keep;        // From its CF_KEEP.
  Words hooks;       // Needed from the application. They get a default that does nothing.
  Words assertions;  // Likewise, but a call to one is a finding.
};

Closure FindClosure(const ObjectSymbols& binding, const std::vector<ObjectSymbols>& objects);

}  // namespace ctxfuzz
