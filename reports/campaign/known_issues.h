// The known-issues file mutes findings:
//
//   [[issue]]
//   signature = "register-r9-3fa1c2"
//   reason = "Fixed in the next release of the port"
#pragma once

#include "reports/campaign/records.h"

namespace ctxfuzz {

Result<KnownIssues> LoadKnownIssues(const Path& path);

}  // namespace ctxfuzz
