#include "toolchain/cache.h"

#include <utime.h>

#include <algorithm>
#include <vector>

#include "base/hash.h"

namespace ctxfuzz {
namespace {

namespace fs = std::filesystem;

// Listing the cache costs as much as a compile, so only one store in this many does it.
constexpr uint64_t kStoresPerTrim = 256;

// The number is the version of the entries' format.
Path Folder() { return CacheDirectory() / "builds-1"; }

}  // namespace

std::optional<Path> FindInCache(const std::string& key) {
  const Path path = Folder() / key;
  if (utime(path.c_str(), nullptr) != 0) return std::nullopt;
  return path;
}

Result<Path> StoreInCache(const std::string& key, std::string_view content) {
  if (Hash(key) % kStoresPerTrim == 0) TrimFolder(Folder(), kCacheBytes);
  RETURN_IF_ERROR(WriteFile(Folder() / key, content));
  return Folder() / key;
}

bool IsInCache(const Path& path) { return path.parent_path() == Folder(); }

std::optional<Artifact> FindArtifact(const std::string& key) {
  const std::optional<Path> path = FindInCache(key);
  const Result<std::string> seconds = ReadFile(FindInCache(key + ".time").value_or(""));
  if (!path || !seconds.ok()) return std::nullopt;
  return Artifact{.path = *path, .cpu_seconds = std::strtod(seconds->c_str(), nullptr)};
}

Status StoreArtifact(const std::string& key, Artifact& artifact) {
  ASSIGN_OR_RETURN(const std::string content, ReadFile(artifact.path));
  RETURN_IF_ERROR(StoreInCache(key + ".time", std::to_string(artifact.cpu_seconds)));
  ASSIGN_OR_RETURN(artifact.path, StoreInCache(key, content));
  artifact.folder.reset();
  return Ok();
}

void TrimFolder(const Path& folder, uint64_t limit) {
  std::error_code error;
  std::vector<std::tuple<fs::file_time_type, uint64_t, std::string>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const uint64_t size = entry.file_size(error);
    if (!error) files.emplace_back(entry.last_write_time(error), size, entry.path());
  }
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > limit) fs::remove(path, error);
  }
}

}  // namespace ctxfuzz
