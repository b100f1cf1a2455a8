-- What a store of format 3 has beyond format2.sql.
PRAGMA user_version = 3;
CREATE TABLE moves (former TEXT PRIMARY KEY, signature TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO moves VALUES ('hang-old-123456', 'hang-idle-654321');
