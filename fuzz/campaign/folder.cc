#include "fuzz/campaign/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "fuzz/campaign/corpus.h"
#include "reports/campaign/folders.h"
#include "reports/qualification.h"

namespace ctxfuzz {

// A POSIX lock: it works over NFS, and children do not inherit it.
class CampaignFolder::Lock {
 public:
  explicit Lock(const Path& file)
      : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    EmptyWork();
    close(descriptor_);
  }

  Status Take(const Path& folder) const {
    flock whole = {.l_type = F_WRLCK};
    if (descriptor_ >= 0 && fcntl(descriptor_, F_SETLK, &whole) == 0) return Ok();
    const std::string reason = std::strerror(errno);
    if (fcntl(descriptor_, F_GETLK, &whole) != 0) {
      return Fail("cannot lock '{}': {}", folder.string(), reason);
    }
    return Fail("another ctxfuzz (process {}) is using '{}'. Wait for it, or give another --out",
                whole.l_pid, folder.string());
  }

  // Empties it now, and when the lock is given up.
  void OwnWork(const Path& folder) {
    work_ = folder;
    EmptyWork();
  }

 private:
  void EmptyWork() const {
    std::error_code ignored;
    if (!work_.empty()) std::filesystem::remove_all(work_, ignored);
  }

  int descriptor_;
  Path work_;
};

Result<CampaignFolder> CampaignFolder::Hold(const Path& path) {
  RETURN_IF_ERROR(MakeDirectories(path));
  const auto lock = std::make_shared<Lock>(path / ".ctxfuzz-lock");
  RETURN_IF_ERROR(lock->Take(path));
  ASSIGN_OR_RETURN(const CampaignStore store, CampaignStore::OpenOrCreate(path));
  lock->OwnWork(store.WorkFolder());
  ASSIGN_OR_RETURN(const Words recovered, RecoverFindings(store, path));
  RETURN_IF_ERROR(ExportFindings(store));
  CampaignFolder folder(lock, store);
  if (!recovered.empty()) {
    folder.recovery_ =
        fmt::format("campaign.db was lost or out of date. Taken back in from findings/: {}",
                    Join(recovered, ", "));
  }
  return folder;
}

Status CampaignFolder::Merge(const std::vector<CampaignStore>& others) const {
  for (const CampaignStore& other : others) {
    std::error_code error;
    if (std::filesystem::equivalent(other.folder(), store_.folder(), error)) continue;
    RETURN_IF_ERROR(other.Signatures());
    ASSIGN_OR_RETURN(const Words searches, other.Searches());
    RETURN_IF_ERROR(store_.Merge(other));
    RETURN_IF_ERROR(RecoverFindings(store_, other.folder()));
    ASSIGN_OR_RETURN(const std::optional<Qualification> qualification,
                     LoadQualification(other.folder()));
    if (qualification) RETURN_IF_ERROR(AddQualification(store_.folder(), *qualification));
    // A record's name is a hash of what was proved.
    if (const Path proofs = other.folder() / "proofs"; Exists(proofs)) {
      using enum std::filesystem::copy_options;
      std::filesystem::copy(proofs, store_.folder() / "proofs", recursive | skip_existing, error);
      if (error) return Fail("cannot copy '{}': {}", proofs.string(), error.message());
    }
    for (const std::string& search : searches) {
      if (!Exists(other.CorpusFolder(search))) continue;
      RETURN_IF_ERROR(AddToCorpus(other.CorpusFolder(search), store_.CorpusFolder(search)));
    }
  }
  return ExportFindings(store_);
}

Result<bool> CampaignFolder::FitIn(uint64_t limit) const {
  const uint64_t kept = DiskBytes(store_.File()) + DiskBytes(store_.FindingFolder(""));
  if (kept > limit) {
    return Fail("the store and the findings take {} MB, more than disk_mb allows", kept >> 20);
  }
  ASSIGN_OR_RETURN(const Words searches, store_.Searches());
  std::vector<std::pair<uint64_t, Path>> corpora;
  uint64_t used = kept;
  for (const std::string& search : searches) {
    const Path folder = store_.CorpusFolder(search);
    used += corpora.emplace_back(DiskBytes(folder), folder).first;
  }
  const bool fitted = used <= limit;
  while (used > limit) {
    auto& [bytes, folder] = *std::ranges::max_element(corpora);
    HalveCorpus(folder);
    // What is left of a folder that no longer shrinks is not counted.
    const uint64_t left = DiskBytes(folder);
    used -= bytes;
    bytes = left < bytes ? left : 0;
    used += bytes;
  }
  return !fitted;
}

}  // namespace ctxfuzz
