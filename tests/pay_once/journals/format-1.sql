BEGIN TRANSACTION;
CREATE TABLE renders (
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'sending', 'doubt', 'done')),
    template TEXT NOT NULL,
    version INTEGER,
    fingerprint TEXT NOT NULL,
    name_hash TEXT,
    owner TEXT NOT NULL,
    claim TEXT NOT NULL,
    timing TEXT,
    document_id TEXT,
    sha256 TEXT,
    PRIMARY KEY (scope, key)
);
INSERT INTO "renders" VALUES('production http://localhost','done','done','00000000-0000-4000-8000-000000000001',1,'1ec5a58779f8e854ef2b176cf45f3c4a637608130baa4e4f64960a6c26b098ec','f4482cfeaf607a0ebbd58014f990ff87f7c5ea0ed336b5cf5a344d289c3bc4a2','host 1 0','fc031ac92b303ef0',NULL,'00000000-0000-0000-0000-0000000003e9',NULL);
INSERT INTO "renders" VALUES('production http://localhost','in doubt','doubt','00000000-0000-4000-8000-000000000001',NULL,'d1ae7bb938f575ba4b5c1ea4ec75a05b173f15433393302ea8bf1902a85d0e23','dac255781f91939b4944948ab614a27c82e6319748b7b49fde2bfd007183a823','host 1 0','a1837aef8a3be33b','{"at": 1800000000.0, "tick": 1800000000.0, "offset": null, "sending": 0.0005003369997211848, "rendering": 75.0}',NULL,NULL);
CREATE TABLE templates (
    scope TEXT NOT NULL,
    template TEXT NOT NULL,
    pinned_version INTEGER,
    pinned_at REAL,
    misnamed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (scope, template)
);
INSERT INTO "templates" VALUES('production http://localhost','00000000-0000-4000-8000-000000000001',NULL,NULL,0);
CREATE INDEX by_document ON renders (document_id) WHERE document_id IS NOT NULL;
CREATE INDEX unsettled ON renders (scope, template) WHERE state IN ('sending', 'doubt');
COMMIT;
PRAGMA application_id = 1348560754;
PRAGMA user_version = 1;
