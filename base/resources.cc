#include "base/resources.h"

#include <string>

#include "base/hash.h"

namespace ctxfuzz {
namespace {

Result<Path> Unpack() {
  std::string hashes;
  for (const Resource& resource : AllResources()) {
    hashes += HexHash(resource.name) + HexHash(resource.content);
  }
  const Path folder = CacheDirectory() / "resources" / HexHash(hashes, 12);
  for (const Resource& resource : AllResources()) {
    // Comparing, rather than trusting the folder's name, repairs a file that was edited or lost.
    const Result<std::string> present = ReadFile(folder / resource.name);
    if (present.ok() && *present == resource.content) continue;
    if (const Status written = WriteFile(folder / resource.name, resource.content); !written.ok()) {
      return Fail("{}. Set CTXFUZZ_CACHE to a writable folder", written.error().message);
    }
  }
  return folder;
}

}  // namespace

std::optional<std::string_view> FindResource(std::string_view name) {
  for (const Resource& resource : AllResources()) {
    if (resource.name == name) return resource.content;
  }
  return std::nullopt;
}

std::vector<Resource> ListResources(std::string_view prefix) {
  std::vector<Resource> result;
  for (const Resource& resource : AllResources()) {
    if (resource.name.starts_with(prefix)) result.push_back(resource);
  }
  return result;
}

Result<Path> ResourceDirectory() {
  static const Result<Path> kDirectory = Unpack();
  return kDirectory;
}

}  // namespace ctxfuzz
