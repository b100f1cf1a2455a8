// Reads from a binding's text which `#if` keeps it from calling a function of the kernel.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace ctxfuzz {

using NamesByName = std::map<std::string, std::set<std::string>>;

// Adds the names in the body of each macro that `text` defines, whatever conditions it is under.
void AddMacros(std::string_view text, NamesByName& macros);

// `text` is a file of a binding, and `compiled` those of its lines that have instructions. For each
// name in a conditional block that has none, be it there by way of `macros`, adds what must hold
// for that block to be compiled: "configUSE_TIMERS && !defined(SMALL)".
void AddSettings(std::string_view text, const std::set<int>& compiled, const NamesByName& macros,
                 NamesByName& settings);

}  // namespace ctxfuzz
