// What was being fuzzed, as JSON and copies of the user's files.
#pragma once

#include <vector>

#include "fuzz/sequences/subject.h"
#include "reports/stored_recipe.h"

namespace ctxfuzz {

// Adds to `files` each source and header that `builds` read.
Result<Json> StoreSubject(const Subject& subject, const std::vector<const SubjectBuild*>& builds,
                          FindingFiles& files);

struct LoadedSubject {
  Subject subject;
  LoadedRecipe sources;  // Must last as long as `subject` is built.
};

Result<LoadedSubject> LoadSubject(const Path& folder, const Json& json,
                                  const ReplayOptions& options);

}  // namespace ctxfuzz
