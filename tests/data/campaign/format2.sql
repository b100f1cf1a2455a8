-- After format1.sql, this makes a store of format 2. Never edit this file.
PRAGMA user_version = 2;
CREATE TABLE asked ( night TEXT, shard TEXT, topic TEXT, name TEXT, PRIMARY KEY (night, shard, topic, name) ) WITHOUT ROWID;
CREATE TABLE evidence ( night TEXT, run TEXT, job INTEGER, search TEXT, content TEXT, PRIMARY KEY (night, run, job) );
INSERT INTO asked VALUES ('three', '1/1', 'search', 'switch-cortex-m3'), ('three', '1/1', 'search', 'programs-frames');
INSERT INTO evidence VALUES ('three', 'c', 0, 'switch-cortex-m3', '{"builds": [{"target": "cortex-m3", "compiler": "clang-19 -O2", "named": true, "checks": 900}], "operations": {"yield": 900}, "gaps": [], "doubts": [], "notes": []}');
