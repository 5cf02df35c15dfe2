-- A store as format 1 writes it. Every later release must open this unchanged file.
PRAGMA application_id = 1852273262;
PRAGMA user_version = 1;
CREATE TABLE records (key TEXT PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
CREATE TABLE acknowledgements (key TEXT PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
CREATE TABLE attempts (key TEXT PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
INSERT INTO records VALUES ('index/s/o/a', 1798000060.0, '{"changes":[[1798000000.0,"ok"],[1798000060.0,"gap"]],"samples":{"gap":[[1798000000.0,0],[1798000060.0,100]]},"seen":1798000060.0}');
INSERT INTO acknowledgements VALUES ('index/s/o/a', 1798086400.0, '{"reason":"known","until":1798086400.0,"by":"root","state":"gap","measure":100.0}');
INSERT INTO attempts VALUES ('20261223T042640Z-reindex-0a1b2c', 1798000000.0, '{"attempt":{"id":"20261223T042640Z-reindex-0a1b2c","at":"2026-12-23T04:26:40Z","user":"root","finding":"index/s/o/a","fix":"reindex","target":"a","steps":["index"],"progress":"","result":{"effect":"fixed","summary":"indexed","before":"gap","after":"ok","backups":[],"command":""}},"pid":4242,"written":1798000000.0,"backups":[]}');
INSERT INTO notes VALUES ('visit', 1798000010.0, '1798000010.0');
