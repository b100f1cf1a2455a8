#include "reports/campaign/folders.h"

namespace ctxfuzz {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxBytes = 64 << 20;
// Says which reproducer a folder was made from.
constexpr char kHashFile[] = ".reproducer";

}  // namespace

Result<FindingFiles> ReadFindingFolder(const Path& folder) {
  FindingFiles files;
  size_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->is_regular_file(error)) continue;
    ASSIGN_OR_RETURN(std::string content, ReadFile(entry->path()));
    bytes += content.size();
    if (bytes > kMaxBytes) return Fail("'{}' is larger than the limit of 64 MB", folder.string());
    files[entry->path().lexically_relative(folder)] = std::move(content);
  }
  if (error) return Fail("cannot read '{}': {}", folder.string(), error.message());
  if (!files.contains("finding.json")) return Fail("'{}' has no finding.json", folder.string());
  return files;
}

Status ExportFinding(const CampaignStore& store, const std::string& signature) {
  ASSIGN_OR_RETURN(const std::string hash, store.ReproducerHash(signature));
  const Path folder = store.FindingFolder(signature);
  const Result<std::string> present = ReadFile(folder / kHashFile);
  if (present.ok() && *present == hash && Exists(folder / "finding.json")) return Ok();

  ASSIGN_OR_RETURN(FindingFiles files, store.Reproducer(signature));
  files[kHashFile] = hash;
  const Path scratch = store.WorkFolder() / "export";
  const Path fresh = scratch / "new";
  std::error_code error;
  fs::remove_all(scratch, error);
  for (const auto& [name, content] : files) {
    const Path path = Absolute(name, fresh);
    if (!IsWithin(path.parent_path(), fresh)) {
      return Fail("the store is damaged: {} has a file named '{}'", signature, name);
    }
    RETURN_IF_ERROR(WriteFile(path, content));
  }
  RETURN_IF_ERROR(MakeDirectories(folder.parent_path()));
  fs::rename(folder, scratch / "old", error);
  fs::rename(fresh, folder, error);
  if (error) return Fail("cannot write '{}': {}", folder.string(), error.message());
  fs::remove_all(scratch, error);
  return Ok();
}

Status ExportFindings(const CampaignStore& store) {
  ASSIGN_OR_RETURN(const Words signatures, store.Signatures());
  for (const std::string& signature : signatures) RETURN_IF_ERROR(ExportFinding(store, signature));
  return Ok();
}

}  // namespace ctxfuzz
