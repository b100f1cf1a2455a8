#include "base/files.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/text.h"

namespace ctxfuzz {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxFileBytes = 256 << 20;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool IsExecutable(const Path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Result<std::string> ReadFile(const Path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) return Fail("cannot read '{}': {}", path.string(), error.message());
  if (size > kMaxFileBytes) return Fail("'{}' is larger than the limit of 256 MB", path.string());
  std::string content(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(content.data(), static_cast<std::streamsize>(size))) {
    return Fail("cannot read '{}': {}", path.string(), std::strerror(errno));
  }
  return content;
}

Status WriteFile(const Path& path, std::string_view content) {
  static std::atomic<uint64_t> serial = 0;
  RETURN_IF_ERROR(MakeDirectories(Absolute(path).parent_path()));
  const Path partial = fmt::format("{}.{}-{}.partial", path.string(), getpid(), serial++);
  int cause = 0;
  // What has this name already may be a symbolic link, which must not be followed.
  unlink(partial.c_str());
  if (std::FILE* file = std::fopen(partial.c_str(), "wbxe")) {
    if (!content.empty() && std::fwrite(content.data(), content.size(), 1, file) != 1)
      cause = errno;
    // A full disk may show only now.
    if (std::fclose(file) != 0 && cause == 0) cause = errno;
  } else {
    cause = errno;
  }
  if (cause == 0 && std::rename(partial.c_str(), path.c_str()) != 0) cause = errno;
  if (cause == 0) return Ok();
  unlink(partial.c_str());
  return Fail("cannot write '{}': {}", path.string(), std::strerror(cause));
}

Status MakeDirectories(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return Fail("cannot create the folder '{}': {}", path.string(), error.message());
  return Ok();
}

bool Exists(const Path& path) { return access(path.c_str(), F_OK) == 0; }

Path Absolute(const Path& path, const Path& base) {
  std::error_code error;
  const Path result = fs::absolute(base / path, error).lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

bool IsWithin(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::optional<Path> FindProgram(const std::string& name) {
  if (Contains(name, "/")) return IsExecutable(name) ? std::optional(Absolute(name)) : std::nullopt;
  for (const std::string& folder : Split(Environment("PATH"), ':')) {
    if (IsExecutable(Path(folder) / name)) return Absolute(name, folder);
  }
  return std::nullopt;
}

Path CacheDirectory() {
  if (const Path own = Environment("CTXFUZZ_CACHE"); !own.empty()) return Absolute(own);
  if (const Path xdg = Environment("XDG_CACHE_HOME"); !xdg.empty()) return Absolute("ctxfuzz", xdg);
  return Absolute(".cache/ctxfuzz", Environment("HOME"));
}

Result<TempDir> TempDir::Create() {
  std::error_code error;
  std::string name = Absolute("ctxfuzz-XXXXXX", fs::temp_directory_path(error));
  if (error || mkdtemp(name.data()) == nullptr) {
    return Fail("cannot create a temporary folder: {}. Check TMPDIR", std::strerror(errno));
  }
  // A forked worker must not delete its parent's folder.
  return TempDir({new Path(name), [owner = getpid()](const Path* path) {
                    std::error_code ignored;
                    if (getpid() == owner) fs::remove_all(*path, ignored);
                    delete path;
                  }});
}

}  // namespace ctxfuzz
