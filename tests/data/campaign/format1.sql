-- A store of format 1, as it was released. Never edit this file.
PRAGMA user_version = 1;
CREATE TABLE runs ( id TEXT PRIMARY KEY, night TEXT, shard TEXT, seed INTEGER, started INTEGER, last_alive INTEGER, ending TEXT ) WITHOUT ROWID;
CREATE TABLE jobs ( run TEXT, number INTEGER, search TEXT, seed INTEGER, cpu_seconds REAL, operations INTEGER, switches INTEGER, programs INTEGER, features INTEGER, new_features INTEGER, problem TEXT, PRIMARY KEY (run, number) ) WITHOUT ROWID;
CREATE TABLE sightings ( signature TEXT, run TEXT, job INTEGER, time INTEGER, hits INTEGER, PRIMARY KEY (signature, run, job) ) WITHOUT ROWID;
CREATE TABLE reproducers ( signature TEXT PRIMARY KEY, generation INTEGER, bytes INTEGER, hash TEXT ) WITHOUT ROWID;
CREATE TABLE files ( signature TEXT, name TEXT, content BLOB, PRIMARY KEY (signature, name) );
CREATE TABLE mutes ( night TEXT, signature TEXT, reason TEXT, PRIMARY KEY (night, signature) ) WITHOUT ROWID;
CREATE TABLE builds ( night TEXT, target TEXT, compiler TEXT, outcome TEXT, detail TEXT, PRIMARY KEY (night, target, compiler, outcome, detail) ) WITHOUT ROWID;
CREATE TABLE sources ( night TEXT, name TEXT, content BLOB, PRIMARY KEY (night, name) );
CREATE TABLE lines ( night TEXT, name TEXT, line INTEGER, reached INTEGER, PRIMARY KEY (night, name, line, reached) ) WITHOUT ROWID;
CREATE TABLE transitions ( night TEXT, monitor TEXT, source TEXT, label TEXT, target TEXT, taken INTEGER, PRIMARY KEY (night, monitor, source, label, target, taken) ) WITHOUT ROWID;
INSERT INTO runs VALUES ('a', 'one', '1/1', 1, 1000, 1500, 'done'), ('b', 'two', '1/1', 2, 2000, 2500, 'done'), ('c', 'three', '1/1', 3, 3000, 3500, 'done');
INSERT INTO jobs VALUES ('c', 0, 'switch-cortex-m3', 5, 1.5, 900, 300, 0, 120, 3, '');
INSERT INTO sightings VALUES ('register-r9-3fa1c2', 'a', 0, 1100, 3), ('register-r9-3fa1c2', 'b', 0, 2100, 0), ('register-r9-3fa1c2', 'c', 0, 3100, 4);
INSERT INTO reproducers VALUES ('register-r9-3fa1c2', 0, 70, '00');
INSERT INTO files VALUES ('register-r9-3fa1c2', 'finding.json', '{"format": 1, "kind": "register", "title": "register r9 was not restored"}');
