#include "reports/campaign/folders.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/hash.h"

namespace ctxfuzz {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxBytes = 64 << 20;

Result<Words> ListFindingFolders(const Path& findings) {
  Words names;
  if (!Exists(findings)) return names;
  std::error_code error;
  for (fs::directory_iterator entry(findings, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code vanished;
    const std::string name = entry->path().filename();
    // No signature has any other name.
    if (entry->is_directory(vanished) && IsPlainName(name)) names.push_back(name);
  }
  if (error) return Fail("cannot read '{}': {}", findings.string(), error.message());
  std::ranges::sort(names);
  return names;
}

// Folders that hold another reproducer than the store, and were written after its last change. One
// that was written before is the leftover of a run that was killed before it could replace it.
Result<Words> FindNewerReproducers(const CampaignStore& store) {
  ASSIGN_OR_RETURN(const Timestamp changed,
                   store.database().Integer("SELECT max(last_alive) FROM runs"));
  ASSIGN_OR_RETURN(const Words signatures, store.Signatures());
  Words newer;
  for (const std::string& signature : signatures) {
    const Path file = store.FindingFolder(signature) / kHashFile;
    ASSIGN_OR_RETURN(const std::string hash, store.ReproducerHash(signature));
    const Result<std::string> present = ReadFile(file);
    struct stat status {};
    if (present.ok() && *present != hash && stat(file.c_str(), &status) == 0 &&
        status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000 > changed) {
      newer.push_back(signature);
    }
  }
  return newer;
}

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
  ASSIGN_OR_RETURN(const auto moves, store.Moves());
  for (const auto& [former, signature] : moves) {
    std::error_code gone;
    if (IsPlainName(former) && Exists(store.FindingFolder(former) / kHashFile)) {
      fs::remove_all(store.FindingFolder(former), gone);
    }
  }
  ASSIGN_OR_RETURN(const Words signatures, store.Signatures());
  for (const std::string& signature : signatures) RETURN_IF_ERROR(ExportFinding(store, signature));
  return Ok();
}

Result<StrayFindings> FindStrayFindings(const CampaignStore& store, const Path& campaign) {
  // The folders first: a night that is running stores a finding before it writes its folder.
  ASSIGN_OR_RETURN(const Words names, ListFindingFolders(campaign / "findings"));
  ASSIGN_OR_RETURN(const Words signatures, store.Signatures());
  ASSIGN_OR_RETURN(const int64_t runs, store.database().Integer("SELECT count(*) FROM runs"));
  const std::set<std::string> known(signatures.begin(), signatures.end());
  ASSIGN_OR_RETURN(const auto moves, store.Moves());
  // A copy may have left out hidden files, as CI artifacts do.
  const bool store_was_lost = runs == 0 && Exists(campaign / "summary.json");
  StrayFindings strays;
  for (const std::string& name : names) {
    const Path folder = campaign / "findings" / name;
    if (known.contains(name) || (moves.contains(name) && Exists(folder / kHashFile))) continue;
    const bool whole = Exists(folder / "finding.json");
    if (Exists(folder / kHashFile) || (store_was_lost && whole)) {
      strays.lost.push_back(name);
    } else if (whole) {
      strays.foreign.push_back(name);
    }
  }
  return strays;
}

Result<Words> RecoverFindings(const CampaignStore& store, const Path& campaign) {
  ASSIGN_OR_RETURN(StrayFindings strays, FindStrayFindings(store, campaign));
  if (campaign == store.folder()) {
    ASSIGN_OR_RETURN(const Words newer, FindNewerReproducers(store));
    Append(strays.lost, newer);
  }
  if (strays.lost.empty()) return Words();
  JobRecord job;
  for (const std::string& signature : strays.lost) {
    Result<FindingFiles> files = ReadFindingFolder(campaign / "findings" / signature);
    if (!files.ok()) {
      return Fail(
          "the store lacks a finding, which cannot be taken back in: {}. Restore the folder, or "
          "remove it",
          files.error().message);
    }
    files->erase(kHashFile);
    job.occurrences.push_back({signature, 1, *std::move(files), true});
  }
  // When they were found is not known, so they get a night before all others.
  const RunRecord run = {.id = HexHash(fmt::format("{} {}", Now(), Join(strays.lost, " "))),
                         .night = "recovered",
                         .shard = "recovered"};
  RETURN_IF_ERROR(store.BeginRun(run, {}));
  RETURN_IF_ERROR(store.Record(run, job));
  RETURN_IF_ERROR(store.EndRun(run, kRunDone));
  return strays.lost;
}

}  // namespace ctxfuzz
