// Keeping a recipe, with the user's sources and headers, in the folder of a finding.
//
// A replay uses the stored copy of a file if that was edited since it was stored, or if the
// original is gone. Otherwise it uses the original as it is now. So a fix to either one counts.
#pragma once

#include <optional>
#include <vector>

#include "reports/store.h"
#include "toolchain/build.h"

namespace ctxfuzz {

// Adds the units' sources and `dependencies` (an Artifact's) to `files`, under sources/, and
// returns what LoadRecipe needs. Built-in files are not copied: a replay uses its own.
Result<Json> StoreRecipe(const Recipe& recipe, const std::vector<std::vector<Path>>& dependencies,
                         FindingFiles& files);

struct LoadedRecipe {
  Recipe recipe;
  Words notes;                   // Which files are used. For Report::notes.
  std::optional<TempDir> mixed;  // Holds the sources when some are copies and some originals.
};

// Refuses flags that fail the screen of toolchain/screen.h.
Result<LoadedRecipe> LoadRecipe(const Path& folder, const Json& json, const ReplayOptions& options);

}  // namespace ctxfuzz
