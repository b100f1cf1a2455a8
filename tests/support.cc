#include "tests/support.h"

namespace ctxfuzz {

Path SourcePath(std::string_view relative) { return Path(CTXFUZZ_SOURCE_DIR) / relative; }

std::vector<Words> ReadTable(std::string_view relative) {
  std::vector<Words> rows;
  for (const std::string& line : SplitLines(Must(ReadFile(SourcePath(relative))))) {
    rows.push_back(Split(line, '\t'));
  }
  rows.erase(rows.begin());
  return rows;
}

std::string Scratch::Write(const Path& name, std::string_view content) const {
  Must(WriteFile(path() / name, content));
  return path() / name;
}

std::string Scratch::WriteScript(const Path& name, std::string_view content) const {
  std::string script = Write(name, content);
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  return script;
}

}  // namespace ctxfuzz
