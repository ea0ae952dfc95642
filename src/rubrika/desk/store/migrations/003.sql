-- Format 3: a document is stored once, with a filing under each scheme of its collection.
-- The scheme and the policy are the project's, and outlive its models.

ALTER TABLE desk ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0;  -- since the file was last purged
UPDATE desk SET erasures = (SELECT count(*) FROM documents WHERE id IS NULL);

ALTER TABLE projects ADD COLUMN collection INTEGER;  -- projects with the same one share their documents
ALTER TABLE projects ADD COLUMN policy TEXT;  -- null until it is taken from a model
ALTER TABLE projects ADD COLUMN edited TEXT NOT NULL DEFAULT '[]';  -- what editors set, and no model file changes
ALTER TABLE projects ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;  -- rises with its model, scheme and policy
ALTER TABLE projects ADD COLUMN sample REAL;  -- the share of filed documents to check, if an editor chose it
UPDATE projects SET collection = key;
UPDATE projects SET edited = '["scheme"]'
WHERE key IN (SELECT project FROM models WHERE origin = 'revised' AND used IS NOT NULL);

-- A changed scheme that waits for an editor's word.
CREATE TABLE revisions (
    project INTEGER PRIMARY KEY REFERENCES projects,
    rubrics BLOB NOT NULL,
    person TEXT NOT NULL,
    created TEXT NOT NULL
);

UPDATE jobs SET state = 'cancelled', error = 'Send the scheme again, on the Scheme page.'
WHERE kind = 'revise' AND state IN ('waiting', 'running');

-- Renaming first makes every reference to the old table lead to the new one.
DROP TRIGGER tally_new;
DROP TRIGGER tally_changed;
ALTER TABLE documents RENAME TO items;

CREATE TABLE filings (
    project INTEGER NOT NULL REFERENCES projects,
    document INTEGER NOT NULL REFERENCES items,
    status TEXT NOT NULL,
    rubrics TEXT NOT NULL DEFAULT '[]',  -- those it stands under
    decision INTEGER REFERENCES decisions,
    model INTEGER REFERENCES models,
    edition INTEGER,  -- the project's, when the model classified it
    promise REAL,  -- the precision that was promised then
    model_status TEXT NOT NULL DEFAULT 'review',
    usefulness REAL NOT NULL DEFAULT 0,
    lot REAL NOT NULL,  -- random from 0 to 1: a document with filed headings and a low one is in the sample
    revision INTEGER NOT NULL,
    changed TEXT NOT NULL,
    suggestions TEXT NOT NULL DEFAULT '[]',  -- [rubric, score, assigned, filed]
    broader TEXT NOT NULL DEFAULT '[]',  -- [rubric, score]
    confidence REAL,
    rulings TEXT NOT NULL DEFAULT '{}',  -- {rubric: whether it applies}: people's word on single headings
    model_labels TEXT NOT NULL DEFAULT '[]',  -- what a language model chose in an imported file
    PRIMARY KEY (project, document)
) WITHOUT ROWID;

-- The suggested headings that wait for a person, by rubric.
CREATE TABLE doubts (
    project INTEGER NOT NULL, rubric TEXT NOT NULL, document INTEGER NOT NULL, score REAL NOT NULL,
    PRIMARY KEY (project, rubric, document)
) WITHOUT ROWID;
CREATE TRIGGER doubts_settled BEFORE UPDATE OF status, suggestions, rulings ON filings
WHEN old.status = 'review' AND old.suggestions != '[]' BEGIN
    DELETE FROM doubts WHERE project = old.project AND document = old.document
    AND rubric IN (SELECT json_extract(value, '$[0]') FROM json_each(old.suggestions));
END;
CREATE TRIGGER doubts_raised AFTER UPDATE OF status, suggestions, rulings ON filings
WHEN new.status = 'review' BEGIN
    INSERT OR IGNORE INTO doubts
    SELECT new.project, json_extract(each.value, '$[0]'), new.document, json_extract(each.value, '$[1]')
    FROM json_each(new.suggestions) AS each
    WHERE NOT json_extract(each.value, '$[3]')
    AND (json_extract(each.value, '$[2]') OR json_extract(each.value, '$[1]') >= 0.2)
    AND json_extract(each.value, '$[0]') NOT IN (SELECT key FROM json_each(new.rulings));
END;

INSERT INTO filings (
    project, document, status, rubrics, decision, model, edition, promise, model_status, usefulness, lot,
    revision, changed, suggestions
)
SELECT
    items.project, items.key, status, rubrics, decision, items.model,
    CASE WHEN items.model = projects.model THEN 0 END, json_extract(report, '$.promise'), model_status,
    usefulness, lot, items.revision, changed, suggestions
FROM items JOIN projects ON projects.key = items.project LEFT JOIN models ON models.key = items.model;
UPDATE filings SET suggestions = (
    SELECT json_group_array(json_insert(value, '$[#]', json(
        CASE WHEN model_status = 'filed' AND json_extract(value, '$[2]') THEN 'true' ELSE 'false' END
    ))) FROM json_each(suggestions)
) WHERE suggestions != '[]';

CREATE INDEX filings_by_revision ON filings (project, revision);
CREATE INDEX filings_by_change ON filings (project, status, changed);

CREATE TABLE new_items (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    collection INTEGER NOT NULL,
    id TEXT,  -- null once it is removed
    own_id INTEGER NOT NULL DEFAULT 1,  -- false if the id only tells the file and the row
    digest TEXT NOT NULL,  -- of the title and the text
    source INTEGER,  -- a checksum of the file that it last came from
    row INTEGER,  -- its place in that file
    revises INTEGER,  -- the document that it would have updated, had the import been told to overwrite
    metadata TEXT NOT NULL,
    error TEXT,
    UNIQUE (collection, id)
);
-- Earlier imports were not told apart, so they count as one file.
INSERT INTO new_items (key, collection, id, digest, source, row, metadata, error)
SELECT key, project, id, digest, CASE WHEN id IS NOT NULL THEN 0 END, key, metadata, error FROM items;
DROP TABLE items;
ALTER TABLE new_items RENAME TO items;
CREATE INDEX items_by_digest ON items (collection, digest);
CREATE INDEX items_by_place ON items (collection, source, row) WHERE source IS NOT NULL;

-- SQLite reads the row for the columns in an index's condition, unless the index holds them too.
CREATE INDEX classified ON filings (project, model_status, model) WHERE model IS NOT NULL;
CREATE INDEX queue ON filings (project, usefulness DESC) WHERE status IN ('review', 'out_of_domain');
CREATE INDEX sample ON filings (project, lot, model, promise, status, decision, rubrics)
WHERE decision IS NULL AND rubrics != '[]';

CREATE TRIGGER tally_new AFTER INSERT ON filings BEGIN
    INSERT INTO tallies VALUES (new.project, new.status, 1)
    ON CONFLICT (project, status) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF status ON filings WHEN old.status != new.status BEGIN
    UPDATE tallies SET count = count - 1 WHERE project = old.project AND status = old.status;
    INSERT INTO tallies VALUES (new.project, new.status, 1)
    ON CONFLICT (project, status) DO UPDATE SET count = count + 1;
END;

-- A document as one project has it. Its key is the same in each project of the collection.
CREATE VIEW documents AS
SELECT document AS key, filings.*, id, digest, metadata, error FROM filings JOIN items ON items.key = document;

ALTER TABLE decisions ADD COLUMN seat TEXT;  -- the browser that it was made in
ALTER TABLE decisions ADD COLUMN action INTEGER;  -- the first of the decisions that are undone together
ALTER TABLE decisions ADD COLUMN filed TEXT;  -- what the model had filed unattended
ALTER TABLE decisions ADD COLUMN broader TEXT;
ALTER TABLE decisions ADD COLUMN promise REAL;
UPDATE decisions SET filed = proposed, broader = '[]' WHERE sampled;
UPDATE decisions SET promise = (SELECT json_extract(report, '$.promise') FROM models WHERE models.key = model)
WHERE model IS NOT NULL;
CREATE INDEX decisions_by_seat ON decisions (seat) WHERE seat IS NOT NULL;
CREATE INDEX decisions_by_action ON decisions (action) WHERE action IS NOT NULL;

CREATE TABLE new_findings (
    key INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used twice, since an open page may name it
    project INTEGER NOT NULL REFERENCES projects,
    document INTEGER NOT NULL REFERENCES items,
    rubric TEXT NOT NULL,
    kind TEXT NOT NULL,
    score REAL NOT NULL,
    reason TEXT NOT NULL,
    settled INTEGER REFERENCES decisions,
    UNIQUE (document, project, rubric)
);
INSERT INTO new_findings SELECT * FROM findings;
DROP TABLE findings;
ALTER TABLE new_findings RENAME TO findings;
CREATE INDEX open_findings ON findings (project, document, rubric, kind, score, settled) WHERE settled IS NULL;

CREATE TABLE holds (
    reviewer TEXT NOT NULL,
    project INTEGER NOT NULL,
    document INTEGER NOT NULL,
    until TEXT NOT NULL,
    skipped INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (reviewer, project, document)
) WITHOUT ROWID;

CREATE TABLE harvests (
    collection INTEGER NOT NULL,
    feed TEXT NOT NULL,
    progress TEXT NOT NULL,  -- the date, and the resumption token if the harvest was interrupted
    PRIMARY KEY (collection, feed)
);

-- The index holds the analyser's terms. A collection without an analysis is indexed anew.
DROP TABLE search;
CREATE VIRTUAL TABLE search USING fts5(title, text, about, spellings, tokenize = "ascii tokenchars '+#='");
CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, row);
CREATE TABLE search_analyses (collection INTEGER PRIMARY KEY, analysis TEXT NOT NULL);
CREATE TABLE unindexed (key INTEGER PRIMARY KEY);
CREATE TRIGGER text_new AFTER INSERT ON texts BEGIN
    INSERT OR IGNORE INTO unindexed VALUES (new.key);
END;
CREATE TRIGGER text_changed AFTER UPDATE ON texts BEGIN
    INSERT OR IGNORE INTO unindexed VALUES (new.key);
END;
CREATE TRIGGER item_changed AFTER UPDATE OF id, metadata ON items
WHEN new.id IS NOT NULL AND (old.id != new.id OR old.metadata != new.metadata) BEGIN
    INSERT OR IGNORE INTO unindexed VALUES (new.key);
END;
CREATE TRIGGER text_erased AFTER DELETE ON texts BEGIN
    DELETE FROM search WHERE rowid = old.key;
    DELETE FROM unindexed WHERE key = old.key;
END;
