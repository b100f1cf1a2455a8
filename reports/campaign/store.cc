#include "reports/campaign/store.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/resources.h"
#include "reports/evidence.h"

namespace ctxfuzz {
namespace {

constexpr int64_t kStoreFormat = 3;
constexpr std::string_view kStoreFile = "campaign.db";
constexpr size_t kMaxNameLength = 200;

constexpr std::string_view kLastingTables[] = {"jobs", "sightings"};
constexpr std::string_view kNightlyTables[] = {"mutes",       "builds", "sources", "lines",
                                               "transitions", "asked",  "evidence"};
// Format 1 has only this many of kNightlyTables, the first ones.
constexpr size_t kFirstNightlyTables = 5;
constexpr char kLatestNight[] =
    "(SELECT night FROM main.runs GROUP BY night ORDER BY min(started) DESC, night DESC LIMIT 1)";

std::string SchemaFile(const std::string& name) {
  return std::string(*FindResource("reports/templates/" + name));
}

// What a store of `format` lacks.
std::string SchemaSince(int64_t format) {
  std::string script = format == 0 ? SchemaFile("schema.sql") : "";
  for (int64_t next = std::max<int64_t>(format + 1, 2); next <= kStoreFormat; ++next) {
    script += SchemaFile(fmt::format("schema{}.sql", next));
  }
  return script;
}

// 0 for a file with nothing in it.
Result<int64_t> ReadFormat(const Database& database, const std::string& file) {
  ASSIGN_OR_RETURN(const int64_t tables, database.Integer("SELECT count(*) FROM sqlite_schema"));
  if (tables == 0) return 0;
  ASSIGN_OR_RETURN(const int64_t format, database.Integer("PRAGMA user_version"));
  if (format < 1 || format > kStoreFormat) {
    return Fail("'{}' has format {}, and this ctxfuzz reads formats 1 to {}", file, format,
                kStoreFormat);
  }
  // A damaged page can read as rows that are simply not there.
  std::string verdict;
  RETURN_IF_ERROR(
      database.Run("PRAGMA quick_check(1)", {}, [&](SqlRow& row) { verdict = row.Text(); }));
  if (verdict != "ok") return DamagedStore(file, ReplaceAll(verdict, "\n", " "));
  return format;
}

Status DropOldNights(const Database& database) {
  for (const std::string_view table : kNightlyTables) {
    RETURN_IF_ERROR(
        database.Run(fmt::format("DELETE FROM main.{} WHERE night <> {}", table, kLatestNight)));
  }
  return Ok();
}

Status KeepIfBest(const Database& database, const Occurrence& occurrence) {
  uint64_t bytes = 0;
  std::string hashes;
  for (const auto& [name, content] : occurrence.files) {
    bytes += content.size();
    hashes += HexHash(name) + HexHash(content);
  }
  ASSIGN_OR_RETURN(
      const int64_t kept,
      database.Integer(
          "INSERT INTO reproducers VALUES (?1, 0, ?2, ?3) ON CONFLICT DO UPDATE "
          "SET generation = generation + ?4, bytes = ?2, hash = ?3 "
          "WHERE ?4 OR (?2, ?3) < (bytes, hash) RETURNING 1",
          {occurrence.signature, bytes, HexHash(hashes), int64_t{occurrence.supersedes}}));
  if (kept == 0) return Ok();
  RETURN_IF_ERROR(database.Run("DELETE FROM files WHERE signature = ?", {occurrence.signature}));
  for (const auto& [name, content] : occurrence.files) {
    RETURN_IF_ERROR(database.Run("INSERT INTO files VALUES (?, ?, CAST(? AS BLOB))",
                                 {occurrence.signature, name, content}));
  }
  return Ok();
}

Status RecordNightly(const Database& database, const std::string& night, const JobRecord& job) {
  for (const BuildRecord& build : job.builds) {
    RETURN_IF_ERROR(
        database.Run("INSERT OR IGNORE INTO builds VALUES (?, ?, ?, ?, ?)",
                     {night, build.target, build.compiler, build.outcome, build.detail}));
  }
  for (const SourceCoverage& source : job.coverage) {
    RETURN_IF_ERROR(database.Run("INSERT OR IGNORE INTO sources VALUES (?, ?, CAST(? AS BLOB))",
                                 {night, source.name, source.text}));
    for (const auto& [line, reached] : source.lines) {
      RETURN_IF_ERROR(database.Run("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)",
                                   {night, source.name, int64_t{line}, int64_t{reached}}));
    }
  }
  for (const Drawing& monitor : job.monitors) {
    for (const Arrow& arrow : monitor.arrows) {
      RETURN_IF_ERROR(database.Run(
          "INSERT OR IGNORE INTO transitions VALUES (?, ?, ?, ?, ?, ?)",
          {night, monitor.name, arrow.from, arrow.label, arrow.to, int64_t{arrow.taken}}));
    }
  }
  return Ok();
}

Status RecordEvidence(const Database& database, const RunRecord& run, const JobRecord& job) {
  if (job.search.empty() && job.doubts.empty() && job.notes.empty()) return Ok();
  Json content = EvidenceToJson(job.ledger);
  content["doubts"] = job.doubts;
  content["notes"] = job.notes;
  return database.Run("INSERT INTO evidence VALUES (?, ?, ?, ?, ?)",
                      {run.night, run.id, job.number, job.search, FormatJson(content)});
}

Status RecordAsked(const Database& database, const RunRecord& run) {
  RETURN_IF_ERROR(
      database.Run("DELETE FROM asked WHERE night = ? AND shard = ?", {run.night, run.shard}));
  for (const auto& [topic, names] :
       {std::pair("search", &run.searches), std::pair("target", &run.targets)}) {
    for (const std::string& name : *names) {
      RETURN_IF_ERROR(database.Run("INSERT INTO asked VALUES (?, ?, ?, ?)",
                                   {run.night, run.shard, std::string(topic), name}));
    }
  }
  return Ok();
}

// Gives each finding that has moved its history. If it has a reproducer already, that one stays.
Status ApplyMoves(const Database& database) {
  return database.Script(R"(
      UPDATE OR IGNORE main.sightings SET signature = moves.signature FROM main.moves
        WHERE sightings.signature = former;
      CREATE TEMP TABLE heirs AS
        SELECT min(former) AS former, moves.signature FROM main.moves JOIN main.reproducers
        ON reproducers.signature = former
        WHERE moves.signature NOT IN (SELECT signature FROM main.reproducers) GROUP BY 2;
      UPDATE main.files SET signature = heirs.signature FROM heirs WHERE files.signature = former;
      UPDATE main.reproducers SET signature = heirs.signature FROM heirs
        WHERE reproducers.signature = former;
      DROP TABLE heirs;
      DELETE FROM main.sightings WHERE signature IN (SELECT former FROM main.moves);
      DELETE FROM main.files WHERE signature IN (SELECT former FROM main.moves);
      DELETE FROM main.reproducers WHERE signature IN (SELECT former FROM main.moves);)");
}

Status MergeAttached(const Database& database, int64_t format) {
  RETURN_IF_ERROR(database.Script(R"(
      INSERT INTO main.runs SELECT * FROM other.runs WHERE true ON CONFLICT DO UPDATE
        SET last_alive = excluded.last_alive, ending = excluded.ending
        WHERE (excluded.last_alive, excluded.ending) > (last_alive, ending);
      CREATE TEMP TABLE better AS
        SELECT theirs.* FROM other.reproducers theirs LEFT JOIN main.reproducers ours
        USING (signature) WHERE ours.signature IS NULL OR
          (-theirs.generation, theirs.bytes, theirs.hash) < (-ours.generation, ours.bytes, ours.hash);
      REPLACE INTO main.reproducers SELECT * FROM better;
      DELETE FROM main.files WHERE signature IN (SELECT signature FROM better);
      INSERT INTO main.files SELECT * FROM other.files
        WHERE signature IN (SELECT signature FROM better);
      DROP TABLE better;)"));
  for (const std::string_view table : kLastingTables) {
    RETURN_IF_ERROR(
        database.Run(fmt::format("INSERT OR IGNORE INTO main.{0} SELECT * FROM other.{0}", table)));
  }
  for (size_t i = 0; i < (format == 1 ? kFirstNightlyTables : std::size(kNightlyTables)); ++i) {
    RETURN_IF_ERROR(database.Run(
        fmt::format("INSERT OR IGNORE INTO main.{0} SELECT * FROM other.{0} WHERE night = {1}",
                    kNightlyTables[i], kLatestNight)));
  }
  if (format >= 3) {
    RETURN_IF_ERROR(
        database.Run("INSERT INTO main.moves SELECT * FROM other.moves WHERE true "
                     "ON CONFLICT DO UPDATE SET signature = min(signature, excluded.signature)"));
  }
  RETURN_IF_ERROR(ApplyMoves(database));
  return DropOldNights(database);
}

// The store may be a stranger's, and these names become paths.
Result<Words> PlainNames(const Database& database, const std::string& sql) {
  Words names;
  RETURN_IF_ERROR(database.Run(sql, {}, [&](SqlRow& row) { names.push_back(row.Text()); }));
  for (const std::string& name : names) {
    if (!IsPlainName(name)) return Fail("the store is damaged: it holds the name '{}'", name);
  }
  return names;
}

}  // namespace

bool IsPlainName(std::string_view name) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= kMaxNameLength && name[0] != '.' &&
         std::ranges::all_of(name, plain);
}

Result<CampaignStore> CampaignStore::Open(const Path& folder) {
  const Path file = folder / kStoreFile;
  if (!Exists(file)) {
    return Fail("'{}' is not a campaign: it has no {}. Give the --out folder of `ctxfuzz run`",
                folder.string(), kStoreFile);
  }
  ASSIGN_OR_RETURN(const Database database, Database::Open(file));
  ASSIGN_OR_RETURN(const int64_t format, ReadFormat(database, file));
  if (format == 0) return DamagedStore(file, "it is empty");
  if (format < kStoreFormat) {
    RETURN_IF_ERROR(database.Script(ReplaceAll(SchemaSince(format), "CREATE", "CREATE TEMP")));
  }
  return CampaignStore(folder, database, format);
}

Result<CampaignStore> CampaignStore::OpenOrCreate(const Path& folder) {
  RETURN_IF_ERROR(MakeDirectories(folder));
  ASSIGN_OR_RETURN(const Database database, Database::Open(folder / kStoreFile));
  ASSIGN_OR_RETURN(const int64_t format, ReadFormat(database, folder / kStoreFile));
  // A write-ahead log, which a database browser may have turned on for good, needs shared memory
  // and so does not work on a network file system.
  RETURN_IF_ERROR(database.Script("PRAGMA journal_mode = DELETE"));
  if (format < kStoreFormat) {
    const std::string script =
        fmt::format("{}PRAGMA user_version = {}", SchemaSince(format), kStoreFormat);
    RETURN_IF_ERROR(database.Transaction([&] { return database.Script(script); }));
  }
  return CampaignStore(folder, database, kStoreFormat);
}

Path CampaignStore::File() const { return folder_ / kStoreFile; }

Path CampaignStore::FindingFolder(const std::string& signature) const {
  return folder_ / "findings" / signature;
}

Path CampaignStore::CorpusFolder(const std::string& search) const {
  return folder_ / "corpus" / search;
}

Path CampaignStore::WorkFolder() const { return Absolute(folder_ / ".ctxfuzz-work"); }

Status CampaignStore::BeginRun(const RunRecord& run, const KnownIssues& known_issues) const {
  return database_.Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(
        const int64_t over,
        database_.Integer(
            fmt::format("SELECT count(*) FROM runs WHERE night = ? AND night <> {}", kLatestNight),
            {run.night}));
    // A run dated 0 only takes lost findings back in, and never counts as the latest.
    if (over != 0 && run.started != 0) {
      return Fail("the night '{}' is over, since a later one has begun. Give another --night",
                  run.night);
    }
    RETURN_IF_ERROR(database_.Run("INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?5, '')",
                                  {run.id, run.night, run.shard, run.seed, run.started}));
    RETURN_IF_ERROR(database_.Run("DELETE FROM mutes WHERE night = ?", {run.night}));
    for (const auto& [signature, reason] : known_issues) {
      RETURN_IF_ERROR(
          database_.Run("INSERT INTO mutes VALUES (?, ?, ?)", {run.night, signature, reason}));
    }
    RETURN_IF_ERROR(RecordAsked(database_, run));
    return DropOldNights(database_);
  });
}

Status CampaignStore::EndRun(const RunRecord& run, const std::string& ending) const {
  return database_.Run("UPDATE runs SET ending = ?, last_alive = ? WHERE id = ?",
                       {ending, Now(), run.id});
}

Result<std::optional<RunRecord>> CampaignStore::LastRun(const std::string& shard) const {
  std::optional<RunRecord> run;
  RETURN_IF_ERROR(database_.Run(
      "SELECT * FROM runs WHERE shard = ? ORDER BY started DESC LIMIT 1", {shard}, [&](SqlRow& r) {
        run = {r.Text(), r.Text(), r.Text(), r.Count(), r.Integer(), r.Integer(), r.Text()};
      }));
  return run;
}

Status CampaignStore::Record(const RunRecord& run, const JobRecord& job) const {
  return database_.Transaction([&]() -> Status {
    RETURN_IF_ERROR(EndRun(run, ""));
    RETURN_IF_ERROR(database_.Run(
        "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {run.id, job.number, job.search, job.seed, job.stats.cpu_seconds, job.stats.operations,
         job.stats.switches, job.stats.programs, job.features, job.new_features, job.problem}));
    for (const Occurrence& occurrence : job.occurrences) {
      if (!occurrence.former.empty()) {
        RETURN_IF_ERROR(database_.Run("INSERT OR IGNORE INTO moves VALUES (?, ?)",
                                      {occurrence.former, occurrence.signature}));
        RETURN_IF_ERROR(ApplyMoves(database_));
      }
      RETURN_IF_ERROR(
          database_.Run("INSERT INTO sightings VALUES (?, ?, ?, ?, ?) "
                        "ON CONFLICT DO UPDATE SET hits = hits + excluded.hits",
                        {occurrence.signature, run.id, job.number, Now(), occurrence.hits}));
      if (!occurrence.files.empty()) RETURN_IF_ERROR(KeepIfBest(database_, occurrence));
    }
    RETURN_IF_ERROR(RecordEvidence(database_, run, job));
    return RecordNightly(database_, run.night, job);
  });
}

Status CampaignStore::Merge(const CampaignStore& other) const {
  const std::string file = Absolute(other.File());
  RETURN_IF_ERROR(database_.Run("ATTACH ? AS other", {file}));
  const Status merged =
      database_.Transaction([&] { return MergeAttached(database_, other.format_); });
  RETURN_IF_ERROR(database_.Run("DETACH other"));
  return merged;
}

Result<Words> CampaignStore::Signatures() const {
  return PlainNames(database_, "SELECT signature FROM reproducers");
}

Result<std::map<std::string, std::string>> CampaignStore::Moves() const {
  std::map<std::string, std::string> moves;
  RETURN_IF_ERROR(database_.Run("SELECT former, signature FROM moves", {}, [&](SqlRow& row) {
    const std::string former = row.Text();
    moves[former] = row.Text();
  }));
  return moves;
}

Result<Words> CampaignStore::Searches() const {
  return PlainNames(database_, "SELECT DISTINCT search FROM jobs WHERE search <> ''");
}

Result<std::string> CampaignStore::ReproducerHash(const std::string& signature) const {
  std::string hash;
  RETURN_IF_ERROR(database_.Run("SELECT hash FROM reproducers WHERE signature = ?", {signature},
                                [&](SqlRow& row) { hash = row.Text(); }));
  return hash;
}

Result<FindingFiles> CampaignStore::Reproducer(const std::string& signature) const {
  FindingFiles files;
  RETURN_IF_ERROR(database_.Run("SELECT name, content FROM files WHERE signature = ?", {signature},
                                [&](SqlRow& row) {
                                  const std::string name = row.Text();
                                  files[name] = row.Text();
                                }));
  return files;
}

}  // namespace ctxfuzz
