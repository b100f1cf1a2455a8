// Objects and images, kept in the cache folder under the hash of all that went into them.
//
// Entries appear by an atomic rename and never change, so processes share the cache without locks.
// The entries that were used least recently go when it outgrows kCacheBytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/result.h"
#include "toolchain/build.h"

namespace ctxfuzz {

constexpr uint64_t kCacheBytes = 1 << 30;

// The entry's path, if it is there. Counts as a use.
std::optional<Path> FindInCache(const std::string& key);
Result<Path> StoreInCache(const std::string& key, std::string_view content);

bool IsInCache(const Path& path);

// The same for an object or an image, with the time that making it took.
std::optional<Artifact> FindArtifact(const std::string& key);
// Moves `artifact`, which is built, into the cache.
Status StoreArtifact(const std::string& key, Artifact& artifact);

// Deletes the oldest files of `folder` until the rest fit in `limit` bytes.
void TrimFolder(const Path& folder, uint64_t limit);

}  // namespace ctxfuzz
