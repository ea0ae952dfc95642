-- Format 2: the MARC record that a document was imported from, as MARC-in-JSON.

CREATE TABLE records (document INTEGER PRIMARY KEY REFERENCES documents, content TEXT NOT NULL);
