-- Format 1 of campaign.db, to which schema2.sql adds. It holds facts only, under keys that are
-- unique across machines, so two stores merge by union. Times are milliseconds since 1970.
PRAGMA user_version = 1;

-- One start of `ctxfuzz run`. Shards and resumed runs share their night.
CREATE TABLE runs (
  id TEXT PRIMARY KEY, night TEXT NOT NULL, shard TEXT NOT NULL, seed INTEGER NOT NULL,
  started INTEGER NOT NULL, last_alive INTEGER NOT NULL,
  ending TEXT NOT NULL  -- '' while it runs or once it was killed, 'done', 'interrupted', 'broken'
) WITHOUT ROWID;

CREATE TABLE jobs (
  run TEXT NOT NULL, number INTEGER NOT NULL,
  search TEXT NOT NULL,  -- '' for a replay or a minimisation
  seed INTEGER NOT NULL, cpu_seconds REAL NOT NULL,
  operations INTEGER NOT NULL, switches INTEGER NOT NULL, programs INTEGER NOT NULL,
  features INTEGER NOT NULL, new_features INTEGER NOT NULL,
  problem TEXT NOT NULL,
  PRIMARY KEY (run, number)
) WITHOUT ROWID;

-- With 0 hits: a replay found it gone.
CREATE TABLE sightings (
  signature TEXT NOT NULL, run TEXT NOT NULL, job INTEGER NOT NULL,
  time INTEGER NOT NULL, hits INTEGER NOT NULL,
  PRIMARY KEY (signature, run, job)
) WITHOUT ROWID;

-- The best reproducer: the latest generation, then the fewest bytes, then the lowest hash.
CREATE TABLE reproducers (
  signature TEXT PRIMARY KEY, generation INTEGER NOT NULL, bytes INTEGER NOT NULL,
  hash TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE files (
  signature TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL,
  PRIMARY KEY (signature, name)
);

-- The tables below are kept for the latest night only.
CREATE TABLE mutes (
  night TEXT NOT NULL, signature TEXT NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (night, signature)
) WITHOUT ROWID;

CREATE TABLE builds (
  night TEXT NOT NULL, target TEXT NOT NULL, compiler TEXT NOT NULL,
  outcome TEXT NOT NULL,  -- 'checked', 'skipped', 'failed', or a proof's result
  detail TEXT NOT NULL,   -- Why it was skipped, or the signature of the finding
  PRIMARY KEY (night, target, compiler, outcome, detail)
) WITHOUT ROWID;

CREATE TABLE sources (
  night TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL,
  PRIMARY KEY (night, name)
);

CREATE TABLE lines (
  night TEXT NOT NULL, name TEXT NOT NULL, line INTEGER NOT NULL, reached INTEGER NOT NULL,
  PRIMARY KEY (night, name, line, reached)
) WITHOUT ROWID;

CREATE TABLE transitions (
  night TEXT NOT NULL, monitor TEXT NOT NULL,
  source TEXT NOT NULL,  -- '' for the arrow into the initial state
  label TEXT NOT NULL, target TEXT NOT NULL, taken INTEGER NOT NULL,
  PRIMARY KEY (night, monitor, source, label, target, taken)
) WITHOUT ROWID;
