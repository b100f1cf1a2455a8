// Reproducers on their way into the store, and out of it.
#pragma once

#include <string>

#include "reports/campaign/store.h"

namespace ctxfuzz {

// The files in a finding's folder. Refuses more than 64 MB.
Result<FindingFiles> ReadFindingFolder(const Path& folder);

// Makes FOLDER/findings/SIGNATURE the stored reproducer. A folder that was made from that
// one is left alone, with any edits to its sources. The folder is whole or absent at every
// moment.
Status ExportFinding(const CampaignStore& store, const std::string& signature);
Status ExportFindings(const CampaignStore& store);

}  // namespace ctxfuzz
