-- What format 3 of campaign.db adds to schema2.sql.

-- Findings that were stored under a signature that names only their symptom, and where they went.
CREATE TABLE moves (former TEXT PRIMARY KEY, signature TEXT NOT NULL) WITHOUT ROWID;
