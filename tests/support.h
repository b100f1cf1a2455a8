// What tests share. Every test program links this.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "base/result.h"
#include "base/text.h"

namespace ctxfuzz {

// The value of a result that the test cannot go on without.
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) Abort(result.error().message.c_str(), __FILE__, __LINE__);
  return *std::move(result);
}

// The message of a failed result, or "(no error)".
template <typename T>
std::string ErrorOf(const Result<T>& result) {
  return result.ok() ? "(no error)" : result.error().message;
}

// A file of the checkout, such as "corpus/programs/expected.tsv".
Path SourcePath(std::string_view relative);

// The rows of a tab-separated file of the checkout, without its heading.
std::vector<Words> ReadTable(std::string_view relative);

// A folder that lasts as long as the test.
class Scratch {
 public:
  const Path& path() const { return folder_.path(); }
  // These return the file's absolute path.
  std::string Write(const Path& name, std::string_view content) const;
  std::string WriteScript(const Path& name, std::string_view content) const;

 private:
  TempDir folder_ = Must(TempDir::Create());
};

}  // namespace ctxfuzz
