"""The journal's format, in SQL that both databases accept.

docs/journal.md explains the columns. Any change needs a new version, a migration and a fixture.
"""

FORMAT_VERSION = 3

RENDERS_TABLE = """CREATE TABLE pagr_renders (
    key TEXT NOT NULL,
    scope TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'sending', 'doubt', 'uncertain', 'done')),
    template TEXT NOT NULL,
    version BIGINT,
    language TEXT,
    fingerprint TEXT NOT NULL,
    claim TEXT NOT NULL,
    attempt TEXT,
    source TEXT,
    sha256 TEXT,
    document_id TEXT,
    pages BIGINT,
    rendered_at DOUBLE PRECISION,
    render_seconds DOUBLE PRECISION,
    original_key TEXT,
    details TEXT,
    PRIMARY KEY (key, scope)
) WITHOUT ROWID"""

OBSERVATIONS_TABLE = """CREATE TABLE pagr_observations (
    scope TEXT NOT NULL,
    template TEXT NOT NULL,
    version BIGINT NOT NULL,
    pattern TEXT NOT NULL,
    seen TEXT NOT NULL,
    PRIMARY KEY (scope, template, version, pattern)
)"""

METADATA_TABLES = (
    "CREATE TABLE pagr_journal (format_version INTEGER PRIMARY KEY, id TEXT NOT NULL)",
    "CREATE TABLE pagr_commits (writer TEXT PRIMARY KEY, sequence BIGINT NOT NULL) WITHOUT ROWID",
)

INDEXES = (
    # One key can have the same document under several base URLs, so the constraint is per scope.
    # Across scopes, the document's lock and `Repository.put_records` hold the same invariant.
    "CREATE UNIQUE INDEX pagr_by_document ON pagr_renders (document_id, scope)"
    " WHERE document_id IS NOT NULL",
    "CREATE INDEX pagr_undecided ON pagr_renders (key, scope) WHERE attempt IS NOT NULL",
    "CREATE INDEX pagr_by_file ON pagr_renders (sha256) WHERE sha256 IS NOT NULL",
    "CREATE INDEX pagr_by_time ON pagr_renders (scope, template, rendered_at)",
)
