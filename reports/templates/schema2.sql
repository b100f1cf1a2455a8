-- What format 2 of campaign.db adds to schema.sql. Both tables are kept for the latest night only.

-- What each shard set out to check, written before it starts.
CREATE TABLE asked (
  night TEXT NOT NULL, shard TEXT NOT NULL,
  topic TEXT NOT NULL,  -- 'search', 'target'
  name TEXT NOT NULL,
  PRIMARY KEY (night, shard, topic, name)
) WITHOUT ROWID;

CREATE TABLE evidence (
  night TEXT NOT NULL, run TEXT NOT NULL, job INTEGER NOT NULL, search TEXT NOT NULL,
  content TEXT NOT NULL,  -- The `evidence` object of --json, with the job's `notes`
  PRIMARY KEY (night, run, job)
);
