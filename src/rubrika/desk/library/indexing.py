"""Writing documents' terms to the full-text index. Triggers note which documents are due."""

from contextlib import closing

import msgspec

from rubrika.desk.library.terms import Terms
from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project
from rubrika.text.languages import COMPOUNDING

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 1000, 2_000_000
_DUE = "FROM unindexed CROSS JOIN items USING (key) CROSS JOIN texts USING (key) WHERE collection = ?"


def terms_of(project: Project) -> Terms:
    """A collection is read in the language of its first project."""
    first = next(iter(project.siblings()), project)
    analyser = first.current.model.analyser if first.language in COMPOUNDING and first.has_model else None
    return Terms(first.language, analyser if analyser and analyser.splits_compounds else None)


def due(project: Project) -> int:
    """Count the documents to index: the new and changed ones, or all if their analysis has changed."""
    if not project.language:
        return 0
    database, collection, analysis = project.database, project.collection, terms_of(project).analysis
    if database.value("SELECT analysis FROM search_analyses WHERE collection = ?", collection) != analysis:
        with database.writing():
            stored = "SELECT key FROM items WHERE collection = ? AND id IS NOT NULL"
            database.run(f"INSERT OR IGNORE INTO unindexed {stored}", collection)
            database.run("REPLACE INTO search_analyses VALUES (?, ?)", collection, analysis)
    return database.value(f"SELECT count(*) {_DUE}", collection)


def catch_up(project: Project) -> None:
    left = due(project)
    while left > 0:
        # The texts are read under the lock, so that the words of one being erased cannot come back.
        with project.database.writing():
            left -= _index_some(project, terms_of(project)) or left


def _index_some(project: Project, terms: Terms) -> int:
    database, keys, size = project.database, [], 0
    texts: list[str] = []
    sql = f"SELECT key, title, text, id, metadata {_DUE} ORDER BY key LIMIT {_BATCH_DOCUMENTS}"
    with closing(database.run(sql, project.collection)) as rows:
        for key, title, text, id_, metadata in rows:
            keys.append(key)
            texts += title, text, "\n".join([id_, *msgspec.json.decode(metadata).values()])
            if (size := size + len(text)) > _BATCH_CHARACTERS:
                break
    termed = terms.analyse(texts)
    has_others = termed.others.astype(bool)

    def row(place: int) -> list[str]:
        words = termed.words[termed.starts[3 * place] : termed.starts[3 * place + 3]]
        columns = [" ".join(termed.terms[termed.of(3 * place + column)].tolist()) for column in range(3)]
        return [*columns, "".join(termed.others[words[has_others[words]]].tolist())]

    for table in ("search", "unindexed"):
        database.run(f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))", as_json(keys))
    database.connection.executemany(
        "INSERT INTO search (rowid, title, text, about, spellings) VALUES (?, ?, ?, ?, ?)",
        [(key, *row(place)) for place, key in enumerate(keys)],
    )
    return len(keys)
