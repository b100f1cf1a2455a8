#include "reports/campaign/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

namespace ctxfuzz {
namespace {

// How long a writer waits for a report to finish reading, and the other way round.
constexpr int kBusyMilliseconds = 30'000;
// 3.35 brought RETURNING, and ON CONFLICT without a list of columns.
constexpr int kOldestSqlite = 3'035'000;

Status Guarded(const std::string& path, const std::function<void()>& body) {
  try {
    body();
    return Ok();
  } catch (const SQLite::Exception& error) {
    const bool damaged =
        error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB;
    return damaged ? DamagedStore(path, error.what())
                   : Fail("cannot use the store '{}': {}", path, error.what());
  }
}

void Bind(SQLite::Statement& statement, int index, const SqlValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return statement.bind(index, *text);
  if (const auto* real = std::get_if<double>(&value)) return statement.bind(index, *real);
  if (const auto* integer = std::get_if<int64_t>(&value)) return statement.bind(index, *integer);
  statement.bind(index, static_cast<int64_t>(std::get<uint64_t>(value)));
}

}  // namespace

Error DamagedStore(const std::string& path, std::string_view cause) {
  return Fail(
      "the store '{}' is damaged: {}. Restore it, or move it away: `ctxfuzz run` then takes the "
      "findings back in from findings/",
      path, cause);
}

int64_t SqlRow::Integer() { return statement_.getColumn(column_++).getInt64(); }
double SqlRow::Real() { return statement_.getColumn(column_++).getDouble(); }
std::string SqlRow::Text() { return statement_.getColumn(column_++).getString(); }

Result<Database> Database::Open(const Path& path) {
  if (SQLite::getLibVersionNumber() < kOldestSqlite) {
    return Fail("a campaign needs SQLite 3.35 or later, and this is {}", SQLite::getLibVersion());
  }
  std::shared_ptr<SQLite::Database> handle;
  RETURN_IF_ERROR(Guarded(path, [&] {
    handle = std::make_shared<SQLite::Database>(
        Absolute(path).string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyMilliseconds);
    handle->exec("PRAGMA trusted_schema = OFF");
  }));
  return Database(handle);
}

Status Database::Run(const std::string& sql, const std::vector<SqlValue>& values,
                     const std::function<void(SqlRow&)>& on_row) const {
  return Guarded(handle_->getFilename(), [&] {
    SQLite::Statement statement(*handle_, sql);
    int index = 0;
    for (const SqlValue& value : values) Bind(statement, ++index, value);
    while (statement.executeStep()) {
      SqlRow row(statement);
      if (on_row) on_row(row);
    }
  });
}

Result<int64_t> Database::Integer(const std::string& sql,
                                  const std::vector<SqlValue>& values) const {
  int64_t result = 0;
  RETURN_IF_ERROR(Run(sql, values, [&](SqlRow& row) { result = row.Integer(); }));
  return result;
}

Status Database::Script(const std::string& sql) const {
  return Guarded(handle_->getFilename(), [&] { handle_->exec(sql); });
}

Status Database::Transaction(const std::function<Status()>& body) const {
  RETURN_IF_ERROR(Script("BEGIN"));
  Status status = body();
  if (status.ok()) status = Script("COMMIT");
  // After some errors SQLite has rolled back by itself, and this fails.
  if (!status.ok()) static_cast<void>(Script("ROLLBACK"));
  return status;
}

}  // namespace ctxfuzz
