#include "fuzz/campaign/corpus.h"

#include <sys/stat.h>

#include <algorithm>
#include <vector>

namespace ctxfuzz {

namespace fs = std::filesystem;

CorpusEntries ListCorpus(const Path& folder) {
  CorpusEntries entries;
  std::error_code error;
  for (const auto& entry : fs::recursive_directory_iterator(folder, error)) {
    if (entry.is_regular_file(error) && entry.path().extension() != ".partial") {
      entries.insert(entry.path().lexically_relative(folder));
    }
  }
  return entries;
}

Status AddToCorpus(const Path& from, const Path& to, const CorpusEntries& except) {
  RETURN_IF_ERROR(MakeDirectories(to));
  for (const std::string& name : ListCorpus(from)) {
    if (except.contains(name) || Exists(to / name)) continue;
    // A minimisation may have dropped it since it was listed. A corpus only speeds the search up:
    // no finding and no verdict rests on an entry.
    const Result<std::string> content = ReadFile(from / name);
    if (content.ok()) RETURN_IF_ERROR(WriteFile(to / name, *content));
  }
  return Ok();
}

void DropFromCorpus(const Path& folder, const CorpusEntries& entries, const CorpusEntries& kept) {
  std::error_code error;
  for (const std::string& name : entries) {
    if (!kept.contains(name)) fs::remove(folder / name, error);
  }
}

uint64_t DiskBytes(const Path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return 0;
  uint64_t bytes = status.st_blocks * 512;
  if (!S_ISDIR(status.st_mode)) return bytes;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path, error)) bytes += DiskBytes(entry.path());
  return bytes;
}

void HalveCorpus(const Path& folder) {
  std::error_code error;
  std::vector<std::pair<uintmax_t, std::string>> entries;
  for (const std::string& name : ListCorpus(folder)) {
    entries.emplace_back(fs::file_size(folder / name, error), name);
  }
  std::ranges::sort(entries);
  for (size_t i = entries.size() / 2; i < entries.size(); ++i) {
    fs::remove(folder / entries[i].second, error);
  }
}

}  // namespace ctxfuzz
