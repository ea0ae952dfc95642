"""Taking documents in: people's labels become decisions, and the model files or queues the rest."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from msgspec.structs import replace

from rubrika.corpus.corpus import Document
from rubrika.desk.store import decisions, documents, records
from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project
from rubrika.desk.store.twins import Twins
from rubrika.scheme.labels import resolve_labels

OUTCOMES = {
    "decided": "filed by people",
    "filed": "filed by the model",
    "review": "to review",
    "out_of_domain": "out of domain",
    "unreadable": "unreadable",
    "present": "already here",
    "updated": "updated",
    "kept": "left as people decided here",
}
"""What can become of a document that is taken in."""


class Receipt(NamedTuple):
    id: str
    """The id under which the document is stored."""
    outcome: str


class Prepared(NamedTuple):
    document: Document
    accepted: list[str] | None
    result: documents.Classified | None


class _Place(NamedTuple):
    id: str
    key: int | None = None
    """None for a document that is new."""
    rewrite: bool = False
    decision: int | None = None


class Intake:
    """A document is known by its id and text together, so nothing comes in twice and nothing is lost.

    Another text under a known id is kept beside it under a longer id, unless `overwrite` is set.
    `sources` are the files and folders that the documents are read from.
    """

    def __init__(
        self, project: Project, person: str, *, overwrite: bool = False, sources: Sequence[Path] = ()
    ) -> None:
        self.project = project
        self.person = person
        self.overwrite = overwrite
        self.renamed = 0
        self._twins = Twins(project, sources)
        self._warnings: list[str] = []
        self._doubtful_labels: Counter[str] = Counter()
        self._resolved: dict[str, list[str]] = {}

    def take(self, batch: Sequence[Document]) -> list[Receipt]:
        return self.store(self.prepare(batch))

    def prepare(self, batch: Sequence[Document]) -> list[Prepared]:
        """Resolve the labels and classify: the slow part, which needs no write lock."""
        accepted = [self._accepted(document) for document in batch]
        wanted = [
            row
            for row, document in enumerate(batch)
            if accepted[row] is None and ((place := self._place(document)).key is None or place.rewrite)
        ]
        classified = documents.classify(self.project, [batch[row] for row in wanted], self._warnings)
        results = dict(zip(wanted, classified, strict=True))
        return [Prepared(each, accepted[row], results.get(row)) for row, each in enumerate(batch)]

    def store(self, batch: Sequence[Prepared]) -> list[Receipt]:
        """Store a batch, all or nothing."""
        with self.project.database.writing():
            revision = self.project.next_revision()
            return [self._store(*prepared, revision) for prepared in batch]

    def notes(self) -> list[str]:
        rubrics = self.project.current.rubrics
        labels = self._doubtful_labels.elements()
        notes = resolve_labels(rubrics.scheme, labels, rubrics.language, strict=False).notes
        notes += self._warnings[:1]
        if self.renamed:
            notes.append(
                f"Documents whose id was taken by another text, and that are kept as ID~…: {self.renamed:,}. "
                "To update stored documents instead, import with `overwrite`."
            )
        return notes

    def _accepted(self, document: Document) -> list[str] | None:
        """Return a person's rubrics. If none of the labels is known, the document is as good as unfiled."""
        if document.labels is None or document.error:
            return None
        rubrics, ids = self.project.current.rubrics, []
        for label in document.labels:
            if label not in self._resolved:
                found = rubrics.finder.find(label)
                if len(found) > 1:
                    resolve_labels(rubrics.scheme, [label], rubrics.language)  # raises, naming the rubrics
                self._resolved[label] = rubrics.scheme.successors(found[0]) if found else []
            if not self._resolved[label]:
                self._doubtful_labels[label] += 1
            ids += self._resolved[label]
        return list(dict.fromkeys(ids)) if ids or not document.labels else None

    def _place(self, document: Document) -> _Place:
        digest = documents.digest(document)
        holder = self._holder(document.id)
        if holder and holder["digest"] == digest:
            return _Place(document.id, holder["key"], False, holder["decision"])
        if twin := self._twin(self._twins.in_same_place(document, digest), digest):
            return twin
        if holder is None:
            return _Place(document.id)
        if document.error and not holder["error"]:
            return _Place(document.id, holder["key"], False, holder["decision"])
        if self.overwrite or holder["error"]:
            return _Place(document.id, holder["key"], True, holder["decision"])
        # Files without ids number their rows, so the same id often means another document.
        longer = f"{document.id}~{digest[:8]}"
        if taken := self._holder(longer):
            return _Place(longer, taken["key"], False, taken["decision"])
        return self._twin(self._twins.anywhere(document, digest), digest) or _Place(longer)

    def _holder(self, id_: str) -> Row | None:
        sql = "SELECT key, digest, decision, error FROM documents WHERE project = ? AND key = ?"
        return self.project.database.row(sql, self.project.key, documents.key_of(self.project, id_))

    def _twin(self, id_: str | None, digest: str) -> _Place | None:
        """It may have been removed or overwritten since it was found."""
        if id_ and (holder := self._holder(id_)) and holder["digest"] == digest:
            return _Place(id_, holder["key"], False, holder["decision"])
        return None

    def _store(
        self,
        document: Document,
        accepted: list[str] | None,
        result: documents.Classified | None,
        revision: int,
    ) -> Receipt:
        project, place = self.project, self._place(document)
        key, outcome = place.key, "unreadable" if document.error else "present"
        if key is None:
            self.renamed += place.id != document.id
            key, outcome = documents.insert(project, replace(document, id=place.id)), "review"
        elif place.rewrite or (self.overwrite and self._has_other_metadata(key, document)):
            documents.rewrite(project, key, document)
            outcome = "updated"
        if document.record is not None and records.keep(
            project, key, document.record, overwrite=self.overwrite
        ):
            outcome = "updated" if outcome == "present" else outcome
        if accepted is not None:
            earlier = None if place.decision is None else decisions.find(project, place.decision)
            if earlier and set(project.current.rubrics.current(earlier.accepted)) == set(accepted):
                return Receipt(place.id, outcome)
            if earlier and not (self.overwrite and earlier.kind == "import"):
                return Receipt(place.id, "kept")
            decisions.record(project, key, "import", self.person, accepted, revision, previous=place.decision)
            return Receipt(place.id, "decided")
        if result and (place.key is None or place.rewrite):
            documents.set_result(project, key, result)
            outcome = "updated" if place.rewrite else result.result.status
        return Receipt(place.id, outcome)

    def _has_other_metadata(self, key: int, document: Document) -> bool:
        stored = self.project.database.value("SELECT metadata FROM items WHERE key = ?", key)
        return not document.error and stored != as_json(document.metadata)
