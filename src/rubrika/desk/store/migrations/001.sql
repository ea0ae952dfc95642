-- Format 1. Never edit a migration that is on main: add the next one.
-- Times are UTC in ISO 8601; lists and objects are JSON.

CREATE TABLE desk (secret BLOB NOT NULL);
INSERT INTO desk VALUES (randomblob(32));

CREATE TABLE projects (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    model INTEGER REFERENCES models,
    file_fingerprint TEXT,  -- of the model file that was last served
    revision INTEGER NOT NULL DEFAULT 0  -- rises with each change to its documents
);

CREATE TABLE models (
    key INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    number INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    origin TEXT NOT NULL,
    person TEXT NOT NULL,
    created TEXT NOT NULL,
    used INTEGER,  -- the order in which models were last put to use
    learnt_until INTEGER NOT NULL,  -- the last decision that it has learnt from
    report TEXT NOT NULL,
    UNIQUE (project, number)
);
CREATE TABLE model_parts (
    model INTEGER NOT NULL REFERENCES models,
    part INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (model, part)
);
-- The scheme of the model in use, so that an export needs no model.
CREATE TABLE schemes (project INTEGER PRIMARY KEY REFERENCES projects, language TEXT NOT NULL, rubrics BLOB NOT NULL);

CREATE TABLE documents (
    key INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    id TEXT,  -- null once it is removed
    digest TEXT NOT NULL,
    status TEXT NOT NULL,
    rubrics TEXT NOT NULL DEFAULT '[]',  -- those it stands under
    decision INTEGER REFERENCES decisions,
    model INTEGER REFERENCES models,
    model_status TEXT NOT NULL DEFAULT 'review',
    usefulness REAL NOT NULL DEFAULT 0,
    lot REAL NOT NULL,  -- random from 0 to 1: a filed document with a low one is in the sample
    revision INTEGER NOT NULL,
    changed TEXT NOT NULL,
    metadata TEXT NOT NULL,
    suggestions TEXT NOT NULL DEFAULT '[]',  -- [rubric, score, assigned]
    error TEXT,
    UNIQUE (project, id)
);
CREATE INDEX documents_by_digest ON documents (project, digest);
CREATE INDEX documents_by_revision ON documents (project, revision);
CREATE INDEX classified ON documents (project, model_status) WHERE model IS NOT NULL;
CREATE INDEX queue ON documents (project, usefulness DESC) WHERE status IN ('review', 'out_of_domain');
CREATE INDEX sample ON documents (project, lot) WHERE status = 'filed';

CREATE TABLE tallies (
    project INTEGER NOT NULL, status TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (project, status)
) WITHOUT ROWID;
CREATE TRIGGER tally_new AFTER INSERT ON documents BEGIN
    INSERT INTO tallies VALUES (new.project, new.status, 1) ON CONFLICT (project, status) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF status ON documents WHEN old.status != new.status BEGIN
    UPDATE tallies SET count = count - 1 WHERE project = old.project AND status = old.status;
    INSERT INTO tallies VALUES (new.project, new.status, 1) ON CONFLICT (project, status) DO UPDATE SET count = count + 1;
END;

CREATE TABLE texts (key INTEGER PRIMARY KEY REFERENCES documents, title TEXT NOT NULL, text TEXT NOT NULL);
CREATE VIRTUAL TABLE search USING fts5(
    title, text, content = texts, content_rowid = key, tokenize = 'unicode61 remove_diacritics 2'
);

CREATE TABLE decisions (
    key INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    document INTEGER NOT NULL REFERENCES documents,
    kind TEXT NOT NULL,
    person TEXT NOT NULL,
    time TEXT NOT NULL,
    model INTEGER REFERENCES models,
    accepted TEXT NOT NULL,
    rejected TEXT NOT NULL,
    proposed TEXT,  -- what the model had assigned; null if no model was judged
    sampled INTEGER NOT NULL,
    previous INTEGER REFERENCES decisions,
    undone_by TEXT,
    undone_at TEXT
);
CREATE INDEX decisions_by_project ON decisions (project);
CREATE INDEX decisions_by_document ON decisions (document);
CREATE INDEX judgements ON decisions (project) WHERE proposed IS NOT NULL;
CREATE INDEX sample_judgements ON decisions (project) WHERE sampled;

CREATE TABLE findings (
    key INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    document INTEGER NOT NULL REFERENCES documents,
    rubric TEXT NOT NULL,
    kind TEXT NOT NULL,
    score REAL NOT NULL,
    reason TEXT NOT NULL,
    settled INTEGER REFERENCES decisions,
    UNIQUE (document, rubric)
);
CREATE INDEX open_findings ON findings (project, score DESC) WHERE settled IS NULL;

CREATE TABLE jobs (
    key INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    person TEXT NOT NULL,
    created TEXT NOT NULL,
    request TEXT NOT NULL,
    stage TEXT NOT NULL DEFAULT '',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER,
    counts TEXT NOT NULL DEFAULT '{}',
    notes TEXT NOT NULL DEFAULT '[]',
    error TEXT
);

CREATE TABLE accounts (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password TEXT);
CREATE TABLE tokens (
    digest TEXT PRIMARY KEY,
    account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts ON DELETE CASCADE,
    created TEXT NOT NULL,
    expires TEXT  -- a browser's session has one; an API token does not
);
