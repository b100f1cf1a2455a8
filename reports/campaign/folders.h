// Reproducers on their way into the store, and out of it.
#pragma once

#include <string>

#include "reports/campaign/store.h"

namespace ctxfuzz {

// Says which reproducer a folder was made from.
inline constexpr char kHashFile[] = ".reproducer";

// The files in a finding's folder. Refuses more than 64 MB.
Result<FindingFiles> ReadFindingFolder(const Path& folder);

// Makes FOLDER/findings/SIGNATURE the stored reproducer. A folder that was made from that
// one is left alone, with any edits to its sources. The folder is whole or absent at every
// moment.
Status ExportFinding(const CampaignStore& store, const std::string& signature);
Status ExportFindings(const CampaignStore& store);

// The folders in `campaign`/findings whose signature `store` lacks.
struct StrayFindings {
  Words lost;     // A campaign wrote them, so the store is new, or older than they are.
  Words foreign;  // Another command that was given the same --out wrote them.
};
Result<StrayFindings> FindStrayFindings(const CampaignStore& store, const Path& campaign);

// Takes the lost ones into the store as open, and also the reproducers in its own folder that are
// newer than it is. Returns their signatures.
Result<Words> RecoverFindings(const CampaignStore& store, const Path& campaign);

}  // namespace ctxfuzz
