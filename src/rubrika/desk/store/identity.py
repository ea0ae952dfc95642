"""Which stored document, if any, an incoming one is. None comes in twice, and no decision moves."""

import re
from itertools import count, pairwise
from pathlib import PurePath
from typing import NamedTuple

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import printable_name
from rubrika.desk.store import documents
from rubrika.desk.store.project import Project
from rubrika.desk.store.sources import Source

_ALIKE = 0.5
"""The share of words that a new version of a text keeps, where its place in the file is known."""
_NEARLY_THE_SAME = 0.8
"""The share that it takes to be known by a file's name alone, or to keep a person's decision."""
_CONTAINED = 0.9
_LONG_WORDS, _COMPARED_CHARACTERS = 50, 100_000
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")


class Item(NamedTuple):
    key: int
    id: str
    own_id: bool
    digest: str
    source: int | None
    row: int | None
    revises: int | None
    error: str | None


class Place(NamedTuple):
    """What to do with a document."""

    id: str
    item: Item | None = None
    """None for a document that is new."""
    rewrite: bool = False
    revises: int | None = None
    """For a new one, the document that it would have updated if the import were to overwrite."""
    displaced: Item | None = None
    """Another text that has the id and a decision. It keeps the decision, and gets a longer id."""
    copy: int | None = None
    """Where an import that did not overwrite has put this text. That copy is no longer needed."""


class Identities:
    def __init__(self, project: Project, *, overwrite: bool) -> None:
        self._project = project
        self._overwrite = overwrite

    def place(self, document: Document, source: Source | None, *, labelled: bool) -> Place:
        digest, id_ = documents.digest(document), given_id(document)
        own_id, holder = has_own_id(document), self._item("id = ?", id_)
        if own_id and holder and holder.digest == digest:
            return Place(id_, holder)
        if same := self._same(document, digest, source, holder):
            original = (holder if own_id else self._item("key = ?", same.revises)) if same.revises else None
            if original and self._overwrite and not self._is_decided(same, labelled):
                return self._over(original, document, labelled)._replace(copy=same.key)
            id_ = id_ if own_id and not holder else same.id
            return Place(id_, same, same.digest != digest or same.id != id_)
        if holder and holder.error and not document.error and (own_id or self._is_alone(holder)):
            return Place(id_, holder, True)
        earlier = None if document.error else self._earlier(document, source, holder)
        if earlier and self._overwrite:
            return self._over(earlier, document, labelled)
        return Place(self.longer_id(id_, digest) if holder else id_, revises=earlier.key if earlier else None)

    def longer_id(self, id_: str, digest: str) -> str:
        ids = (f"{id_}~{digest[:8]}{f'-{number}' if number else ''}" for number in count())
        return next(each for each in ids if documents.key_of(self._project, each) is None)

    def _same(
        self, document: Document, digest: str, source: Source | None, holder: Item | None
    ) -> Item | None:
        """Return the stored document that is this very one."""
        if source and document.origin:
            row = document.origin.row
            if item := self._item("source = ? AND row = ?", source.checksum, row):
                return item
            twin = self._item("key = ?", source.twins[row]) if row in source.twins else None
            # A made-up id gives way to the document's own, unless another document has that.
            if twin and twin.digest == digest and not (holder and has_own_id(document)):
                return twin
        beside = (
            self._item("id = ?", f"{holder.id}~{digest[:8]}") if holder and has_own_id(document) else None
        )
        return beside if beside and beside.digest == digest else None

    def _earlier(self, document: Document, source: Source | None, holder: Item | None) -> Item | None:
        """Return the stored document of which this one is a new version."""
        checksum = source.checksum if source else None
        if has_own_id(document):
            # Two rows of one file are two documents, whatever their ids.
            if holder is None or (source and holder.source == checksum):
                return None
            # A column that only counts the rows says nothing across files.
            counts = source and source.rows > 1 and not source.anchors and _is_row_number(document)
            return None if counts and self._likeness(holder, document) < _ALIKE else holder
        assert source is not None
        assert document.origin is not None
        near = [(self._item("key = ?", key), _ALIKE) for key in source.neighbours(document.origin.row)]
        if holder and not source.anchors:
            near.append((holder, _NEARLY_THE_SAME if document.origin.row else _ALIKE))
        alike = [
            (likeness, item)
            for item, least in near
            if item and item.source != checksum and (likeness := self._likeness(item, document)) >= least
        ]
        return max(alike, key=lambda pair: pair[0])[1] if alike else None

    def _over(self, item: Item, document: Document, labelled: bool) -> Place:
        """Overwrite a document, unless that would leave a decision on a text that it was not made for."""
        if not self._is_decided(item, labelled) or self._likeness(item, document) >= _NEARLY_THE_SAME:
            return Place(item.id, item, True)
        return Place(item.id, displaced=item)

    def _is_decided(self, item: Item, replaced: bool) -> bool:
        """Whether people's word stands on it in any scheme, but for imported labels that are `replaced`."""
        rows = self._project.database.rows(
            "SELECT filings.project, kind, rulings FROM projects "
            "CROSS JOIN filings ON filings.project = projects.key "
            "LEFT JOIN decisions ON decisions.key = decision WHERE collection = ? AND filings.document = ?",
            *(self._project.collection, item.key),
        )
        return any(
            rulings != "{}" or (kind and not (kind == "import" and replaced and project == self._project.key))
            for project, kind, rulings in rows
        )

    def _is_alone(self, item: Item) -> bool:
        """Whether nothing else came from its file, so that only its name can tell a mended version."""
        return not item.source or self._item("source = ? AND key != ?", item.source, item.key) is None

    def _likeness(self, item: Item, document: Document) -> float:
        (stored,) = documents.by_keys(self._project, [item.key], _COMPARED_CHARACTERS)
        return likeness(stored.document().full_text, document.full_text[:_COMPARED_CHARACTERS])

    def _item(self, condition: str, *values: object) -> Item | None:
        row = self._project.database.row(
            "SELECT key, id, own_id, digest, source, row, revises, error FROM items "
            f"WHERE collection = ? AND {condition} AND +id IS NOT NULL LIMIT 1",
            *(self._project.collection, *values),
        )
        return None if row is None else Item(*row)


def has_own_id(document: Document) -> bool:
    return document.origin is None or document.origin.own_id


def likeness(first: str, second: str) -> float:
    """Return the share of words that two texts have in common; 1 if one only adds to the other."""
    words = [_WORD.findall(text.casefold()) for text in (first, second)]
    # Any two long texts share many words, but few pairs of them.
    one, other = (set(pairwise(each) if max(map(len, words)) > _LONG_WORDS else each) for each in words)
    shared = len(one & other)
    if shared > 1 and shared >= _CONTAINED * min(len(one), len(other)):
        return 1
    return 2 * shared / (len(one) + len(other) or 1)


def _is_row_number(document: Document) -> bool:
    return document.origin is not None and document.id in map(
        str, (document.origin.row, document.origin.row - 1)
    )


def given_id(document: Document) -> str:
    """A row's number alone would be every file's."""
    if document.origin and not document.origin.own_id and document.id == str(document.origin.row):
        return f"{printable_name(PurePath(document.origin.path).name)}:{document.id}"
    return document.id
