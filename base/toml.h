// Reading settings from a TOML file, with errors that name the file, the line and the key.
//
// A getter never fails. The first wrong value is remembered, and `Finish` returns it, or else the
// first key that no getter asked for:
//
//   ASSIGN_OR_RETURN(TomlTable table, TomlTable::Load(path));
//   const std::string name = table.Text("name").value_or("");
//   RETURN_IF_ERROR(table.Finish());
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/result.h"
#include "base/text.h"

namespace ctxfuzz {

class TomlTable {
 public:
  // Refuses a file of more than 1 MB, or with a line of more than 10,000 bytes.
  static Result<TomlTable> Load(const Path& path);
  static Result<TomlTable> Parse(std::string_view text, const std::string& file_name);

  std::optional<std::string> Text(const std::string& key);
  std::optional<int64_t> Number(const std::string& key, int64_t low, int64_t high);
  std::optional<bool> Flag(const std::string& key);
  // "90s", "2h", or a number of seconds.
  std::optional<Seconds> Duration(const std::string& key);
  // One text counts as a list of one.
  std::optional<Words> List(const std::string& key);
  // The same, but whole numbers may stand among the texts.
  std::optional<Words> Values(const std::string& key);
  // For a table whose keys are the user's to choose. Sorted.
  Words Keys() const;
  // Each [[key]], or the one [key].
  std::vector<TomlTable> Tables(const std::string& key);

  // Records an error at the line of `key`, or at that of this table if it lacks the key.
  void Reject(const std::string& key, const std::string& message);

  // Covers all tables of the file.
  Status Finish() const;

 private:
  struct File;
  TomlTable(std::shared_ptr<File> file, size_t index) : file_(std::move(file)), index_(index) {}

  std::shared_ptr<File> file_;
  size_t index_;
};

}  // namespace ctxfuzz
