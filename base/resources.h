// Guest code, models and templates are part of the program, so it needs no checkout.
// Names are relative to the project's root: "guest/runtime/start.S".
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/result.h"

namespace ctxfuzz {

struct Resource {
  std::string_view name;
  std::string_view content;
};

// Sorted by name. Defined in a file that cmake/embed.cmake writes.
std::span<const Resource> AllResources();

std::optional<std::string_view> FindResource(std::string_view name);
std::vector<Resource> ListResources(std::string_view prefix);

// A folder in the cache, named by the hash of all resources, that holds each under its name.
Result<Path> ResourceDirectory();

}  // namespace ctxfuzz
