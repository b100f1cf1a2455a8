// A campaign's folder, held for writing by one process at a time.
#pragma once

#include <memory>
#include <vector>

#include "reports/campaign/store.h"

namespace ctxfuzz {

class CampaignFolder {
 public:
  // Creates it if need be, and repairs what a killed run or a lost store left. Refuses one that is
  // held. The hold ends with the last copy of this object, or with the process.
  static Result<CampaignFolder> Hold(const Path& path);

  const CampaignStore& store() const { return store_; }

  // What `Hold` took back in from findings/, as a sentence. Empty if the store lacked nothing.
  const std::string& recovery() const { return recovery_; }

  // Adds the stores and corpora of other campaigns, which are left as they are.
  Status Merge(const std::vector<CampaignStore>& others) const;

  // Drops corpus entries until the store, the findings and the corpora fit in `limit` bytes, and
  // says whether it had to. An error if that is not enough: findings are never dropped.
  Result<bool> FitIn(uint64_t limit) const;

 private:
  class Lock;
  CampaignFolder(std::shared_ptr<Lock> lock, CampaignStore store)
      : lock_(std::move(lock)), store_(std::move(store)) {}

  std::shared_ptr<Lock> lock_;
  CampaignStore store_;
  std::string recovery_;
};

}  // namespace ctxfuzz
