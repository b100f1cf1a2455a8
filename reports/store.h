// The folder of a finding, OUT/findings/SIGNATURE, holds all that `replay` needs and may be moved.
//
// Its finding.json has the fields of the finding, "format": 1, the "command" that knows how to
// replay it, and a "replay" object whose content is that command's own affair.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "reports/finding.h"
#include "reports/json.h"
#include "reports/report.h"
#include "toolchain/config.h"

namespace ctxfuzz {

// Content by path, relative to the finding's folder.
using FindingFiles = std::map<std::string, std::string>;

// Relative to `folder`.
Words FilesBelow(const Path& folder);

// Writes the folder, over an earlier one of the same signature, and sets `finding.path`.
Status SaveFinding(const Path& out, Finding& finding, std::string_view command, const Json& replay,
                   const FindingFiles& files);

struct StoredFinding {
  Path folder;  // Absolute.
  Finding finding;
  std::string command;
  std::shared_ptr<const Json> replay;  // Never null. Not to be trusted.
};

// `path` is the folder or its finding.json.
Result<StoredFinding> LoadFinding(const Path& path);

struct ReplayOptions {
  Words cc;             // Configurations to use in place of the stored ones.
  bool trace = false;   // Show the instructions that lead to the divergence.
  bool stored = false;  // Use the stored copies of the sources, whatever became of the originals.
};

// The user's `--cc` when there is one, or else those of `labels` that are installed and pass the
// screen of toolchain/screen.h. An error when none is left. The ledger of `report` requires each
// one that showed `finding`, so a replay that cannot try it is never clean.
Result<std::vector<Config>> ReplayConfigs(const Words& labels, const Finding& finding,
                                          const ReplayOptions& options, Report& report);

}  // namespace ctxfuzz
