// FOLDER/campaign.db, the store of a campaign. reports/templates/schema.sql has its tables.
//
// Each change is one transaction, so a killed process or a full disk loses only that change. The
// store holds the reproducers too; the folders under FOLDER/findings are copies, made from it.
#pragma once

#include <optional>
#include <string>

#include "reports/campaign/database.h"
#include "reports/campaign/records.h"

namespace ctxfuzz {

class CampaignStore {
 public:
  // Both refuse a store that is damaged or of a later format. This one, for reading, changes
  // nothing.
  static Result<CampaignStore> Open(const Path& folder);
  // Migrates an earlier format.
  static Result<CampaignStore> OpenOrCreate(const Path& folder);

  const Path& folder() const { return folder_; }
  const Database& database() const { return database_; }
  Path File() const;
  Path FindingFolder(const std::string& signature) const;
  Path CorpusFolder(const std::string& search) const;
  // Scratch space, which the holder of the folder's lock may empty.
  Path WorkFolder() const;

  // Refuses a night that a later one has followed, since reports are of the latest. Also drops the
  // details that only the latest night keeps.
  Status BeginRun(const RunRecord& run, const KnownIssues& known_issues) const;
  Status EndRun(const RunRecord& run, const std::string& ending) const;
  Result<std::optional<RunRecord>> LastRun(const std::string& shard) const;

  Status Record(const RunRecord& run, const JobRecord& job) const;

  // Adds what `other` knows. Neither the order of merges nor a repeated one makes a difference.
  Status Merge(const CampaignStore& other) const;

  // Of all nights.
  Result<Words> Signatures() const;
  // The signature that each finding of an earlier release has moved to.
  Result<std::map<std::string, std::string>> Moves() const;
  Result<Words> Searches() const;
  Result<FindingFiles> Reproducer(const std::string& signature) const;
  Result<std::string> ReproducerHash(const std::string& signature) const;

 private:
  CampaignStore(Path folder, Database database, int64_t format)
      : folder_(std::move(folder)), database_(std::move(database)), format_(format) {}

  Path folder_;
  Database database_;
  int64_t format_;
};

// Whether a signature or the name of a search is safe as the name of a folder.
bool IsPlainName(std::string_view name);

}  // namespace ctxfuzz
