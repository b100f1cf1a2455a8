// Reading and writing whole files, and the folders that ctxfuzz keeps its own files in.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace ctxfuzz {

using Path = std::filesystem::path;

// Refuses anything but a regular file of at most 256 MB.
Result<std::string> ReadFile(const Path& path);

// Atomic: a reader sees the old content or the new, never a part. Creates the parent folders.
Status WriteFile(const Path& path, std::string_view content);

Status MakeDirectories(const Path& path);
bool Exists(const Path& path);

// `path` made absolute, without "." and "..". A relative one starts from `base`, or from the
// working directory when that is empty.
Path Absolute(const Path& path, const Path& base = {});

// Whether `path` is `folder` or lies below it. Compares the spelling only.
bool IsWithin(const Path& path, const Path& folder);

// The absolute path of an executable: `name` itself if it has a slash, else the first on PATH.
std::optional<Path> FindProgram(const std::string& name);

// $CTXFUZZ_CACHE, or "ctxfuzz" in the XDG cache folder. It may not exist yet.
Path CacheDirectory();

// A fresh folder that is deleted, with its content, along with the last copy of this object.
class TempDir {
 public:
  static Result<TempDir> Create();
  const Path& path() const { return *path_; }

 private:
  explicit TempDir(std::shared_ptr<const Path> path) : path_(std::move(path)) {}
  std::shared_ptr<const Path> path_;
};

}  // namespace ctxfuzz
