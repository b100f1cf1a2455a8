// The one wrapper around SQLite. Values always travel as parameters, and errors as results.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/files.h"
#include "base/result.h"

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace ctxfuzz {

using SqlValue = std::variant<int64_t, uint64_t, double, std::string>;

// Each call takes the next column. NULL reads as zero or as empty.
class SqlRow {
 public:
  explicit SqlRow(SQLite::Statement& statement) : statement_(statement) {}
  int64_t Integer();
  uint64_t Count() { return static_cast<uint64_t>(Integer()); }
  double Real();
  std::string Text();

 private:
  SQLite::Statement& statement_;
  int column_ = 0;
};

// Names the cure.
Error DamagedStore(const std::string& path, std::string_view cause);

// For one thread at a time.
class Database {
 public:
  // Creates the file if it is missing.
  static Result<Database> Open(const Path& path);

  // One statement.
  Status Run(const std::string& sql, const std::vector<SqlValue>& values = {},
             const std::function<void(SqlRow&)>& on_row = {}) const;
  // The first column of the last row, or zero.
  Result<int64_t> Integer(const std::string& sql, const std::vector<SqlValue>& values = {}) const;
  // Several statements.
  Status Script(const std::string& sql) const;
  // All that `body` writes is kept, or none of it, and all that it reads is of one moment.
  Status Transaction(const std::function<Status()>& body) const;

 private:
  explicit Database(std::shared_ptr<SQLite::Database> handle) : handle_(std::move(handle)) {}
  std::shared_ptr<SQLite::Database> handle_;
};

}  // namespace ctxfuzz
