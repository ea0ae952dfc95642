"""Taking documents in: people's labels become decisions, and the model files or queues the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from rubrika._util.wording import counted
from rubrika.corpus.corpus import LABELLED_BY_MODEL, REJECTED, Document
from rubrika.desk.library import indexing
from rubrika.desk.store import decisions, documents, jobs, records
from rubrika.desk.store.database import as_json
from rubrika.desk.store.identity import Identities, Place, has_own_id
from rubrika.desk.store.project import Project
from rubrika.desk.store.sources import Source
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
    source: Source | None
    labels: list[str] | None
    """The ids of its labels, a person's or a model's."""
    classified: documents.Classified | None = None

    @property
    def accepted(self) -> list[str] | None:
        """A person's rubrics."""
        return None if self.document.model_labelled else self.labels


class Intake:
    """A new version of a stored text is kept beside it, unless `overwrite` is set.

    A newer import's labels replace an older import's, and never a decision made at the desk.
    """

    def __init__(self, project: Project, person: str, *, overwrite: bool = False) -> None:
        self.project = project
        self.person = person
        self.overwrite = overwrite
        self._identities = Identities(project, overwrite=overwrite)
        self._warnings: list[str] = []
        self._doubtful_labels: Counter[str] = Counter()
        self._resolved: dict[str, list[str]] = {}
        self._told: Counter[str] = Counter()

    def take(self, batch: Sequence[Document]) -> list[Receipt]:
        """Store documents that have their own ids. The collection's other schemes follow in a job."""
        receipts = self.store(self.prepare(batch))
        for sibling in self.project.siblings():
            if sibling is not self.project or self._told["unclassified"]:
                jobs.requeue_if_stale(sibling, self.person)
        return receipts

    def prepare(self, batch: Sequence[Document], sources: Sequence[Source | None] = ()) -> list[Prepared]:
        """Resolve the labels and classify: the slow part, which needs no write lock."""
        if self.project.refresh():
            self._resolved.clear()
        prepared = [
            Prepared(document, source, self._labels(document))
            for document, source in zip(batch, sources or [None] * len(batch), strict=True)
        ]
        wanted = [
            row
            for row, each in enumerate(prepared if self.project.has_model else [])
            if each.accepted is None and ((place := self._place(each)).item is None or place.rewrite)
        ]
        if wanted:
            results = documents.classify(self.project, [batch[row] for row in wanted], self._warnings)
            for row, classified in zip(wanted, results, strict=True):
                prepared[row] = prepared[row]._replace(classified=classified)
        return prepared

    def store(self, batch: Sequence[Prepared]) -> list[Receipt]:
        """Store a batch, all or nothing."""
        with self.project.database.writing():
            self.project.next_revision()
            receipts = [self._store(prepared) for prepared in batch]
            indexing.catch_up(self.project)
        return receipts

    def notes(self) -> list[str]:
        rubrics = self.project.rubrics
        labels = self._doubtful_labels.elements()
        notes = resolve_labels(rubrics.scheme, labels, rubrics.language, strict=False).notes
        notes += self._warnings[:1]
        sentences = {
            "beside": "Kept {} beside the stored text under the same id or in the same place. "
            "To update the stored ones instead, import again with --overwrite.",
            "taken": "Gave a longer id, ID~…, to {} whose id another document has.",
            "displaced": "Gave a longer id, ID~…, to {} that people had decided and whose id now names "
            "a quite different text. Each decision stays with the text that it was made for.",
            "suggested": "The labels of {} are a model's, so they are shown as suggestions.",
        }
        told = ((sentence, self._told[kind]) for kind, sentence in sentences.items())
        return notes + [sentence.format(counted(count, "document")) for sentence, count in told if count]

    def _labels(self, document: Document) -> list[str] | None:
        """If none of the labels is known, the document is as good as unfiled."""
        if document.labels is None or document.error:
            return None
        if not document.labels and document.metadata.get(REJECTED):
            return None  # a no to one rubric says nothing of the others
        rubrics, ids = self.project.rubrics, []
        for label in document.labels:
            if label not in self._resolved:
                found = rubrics.finder.find(label)
                if len(found) > 1:
                    resolve_labels(rubrics.scheme, [label], rubrics.language)  # raises, naming the rubrics
                self._resolved[label] = rubrics.current(found)
            if not self._resolved[label]:
                self._doubtful_labels[label] += 1
            ids += self._resolved[label]
        return list(dict.fromkeys(ids)) if ids or not document.labels else None

    def _place(self, prepared: Prepared) -> Place:
        return self._identities.place(
            prepared.document, prepared.source, labelled=prepared.accepted is not None
        )

    def _store(self, prepared: Prepared) -> Receipt:
        project, place, document = self.project, self._place(prepared), prepared.document
        key, outcome = self._put(prepared, place)
        decided = None
        if prepared.accepted is not None:
            decided = self._decide(key, prepared.accepted, is_new=place.item is None)
        # A record whose headings have become the decision must be the one that is exported.
        overwrite = self.overwrite or decided == "decided"
        if document.record is not None and records.keep(project, key, document.record, overwrite=overwrite):
            if place.item:
                documents.touch(project, key)
            outcome = "updated" if outcome == "present" else outcome
        if prepared.accepted is not None:
            return Receipt(place.id, decided or outcome)
        if prepared.labels is not None and self._suggest(key, prepared.labels, document):
            outcome = "updated" if outcome == "present" else outcome
        if place.item is None or place.rewrite:
            if prepared.classified is None:
                self._told["unclassified"] += 1
            elif documents.set_result(project, key, prepared.classified) and outcome == "review":
                outcome = prepared.classified.result.status
        return Receipt(place.id, "unreadable" if document.error else outcome)

    def _put(self, prepared: Prepared, place: Place) -> tuple[int, str]:
        """Store the document itself, and return its key and what became of it."""
        project, (document, source, _, _), item = self.project, prepared, place.item
        own_id = has_own_id(document)
        checksum, row = (source.checksum, document.origin.row) if source and document.origin else (None, None)
        if place.copy:
            documents.erase(project, place.copy)
        if old := place.displaced:
            documents.rename(project, old.key, self._identities.longer_id(old.id, old.digest))
            self._told["displaced"] += 1
        if item is None:
            self._told["beside" if place.revises else "taken"] += bool(
                place.revises or (own_id and place.id != document.id)
            )
            new = replace(document, id=place.id)
            key = documents.insert(
                project, new, own_id=own_id, source=checksum, row=row, revises=place.revises
            )
            return key, "review"
        if item.id != place.id:
            documents.rename(project, item.key, place.id)
        if (place.rewrite or source) and (item.source, item.row) != (checksum, row):
            project.database.run(
                "UPDATE items SET source = ?, row = ? WHERE key = ?", checksum, row, item.key
            )
        if place.rewrite or (self.overwrite and self._metadata(item.key) != document.metadata):
            documents.rewrite(project, item.key, document)
            return item.key, "review" if item.error else "updated"
        return item.key, "present"

    def _decide(self, key: int, accepted: list[str], *, is_new: bool) -> str | None:
        """Make imported labels the document's decision. Return the outcome, unless they already were."""
        project, previous = self.project, None
        if not is_new:
            (stored,) = documents.by_keys(project, [key], characters=0)
            given, previous, current = accepted, stored.decision, project.rubrics.current
            for id_, applies in stored.rulings.items():
                accepted = [each for each in accepted if [each] != current([id_])] + current([id_]) * applies
            if previous is not None:
                earlier = decisions.find(project, previous)
                if set(current(earlier.accepted)) == set(accepted if earlier.kind == "import" else given):
                    return None
                if earlier.kind != "import":
                    return "kept"
        decisions.record(project, key, "import", self.person, accepted, previous=previous)
        return "decided"

    def _suggest(self, key: int, labels: list[str], document: Document) -> bool:
        """Keep a model's labels for a document that nobody has decided. Say whether they are news."""
        (stored,) = documents.by_keys(self.project, [key], characters=0)
        self._told["suggested"] += 1
        if stored.decision is not None or stored.model_labels == labels:
            return False
        marked = stored.metadata | {LABELLED_BY_MODEL: document.metadata[LABELLED_BY_MODEL]}
        self.project.database.run("UPDATE items SET metadata = ? WHERE key = ?", as_json(marked), key)
        documents.set_model_labels(self.project, key, labels)
        return True

    def _metadata(self, key: int) -> dict[str, str]:
        return msgspec.json.decode(
            self.project.database.value("SELECT metadata FROM items WHERE key = ?", key)
        )
