"""The stored documents as results in any result format, or as a corpus."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import tee
from typing import IO, Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.corpus.corpus import Document
from rubrika.desk.errors import DeskError
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import documents
from rubrika.desk.store.database import timestamp
from rubrika.desk.store.documents import STATUSES, Stored
from rubrika.desk.store.project import Project
from rubrika.errors import offer_choices
from rubrika.export.destinations import open_destination
from rubrika.export.documents import CORPUS_FORMATS, label_cell, write_documents
from rubrika.export.writing import FORMATS, choose_format, write_results
from rubrika.inputs.excel import EXCEL_CHARACTERS
from rubrika.kernels.arrays import Array
from rubrika.policy.results import Broader, Result, Suggestion

_AT_ONCE = 500
_ADDED = ("status", "rubrics", "names", "scores")
_CUT = " […]"


class Selection(NamedTuple):
    """Which documents to export, and with what."""

    since: str = ""
    only: Collection[str] = ()
    """Their statuses in the exporting project; none stands for all."""
    texts: bool = False
    """Write a corpus: one row for each document, with its title, text, labels and metadata."""
    suggestions: bool = False
    """Add the assigned rubrics that are neither filed nor decided."""
    schemes: Sequence[str] = ()
    """Other projects of the collection, whose headings go into the same records."""


def count(project: Project, selection: Selection) -> Counter[str]:
    """Return how many documents of each status have changed since the selection's date."""
    if not selection.since:
        return documents.tallies(project)
    chosen = _chosen(_projects(project, selection), selection._replace(only=()))
    return Counter({status: len(keys) for status, keys in chosen.items()})


def export(
    project: Project,
    destination: StrPath | IO[Any],
    format: str | None = None,
    selection: Selection | None = None,
    notes: list[str] | None = None,
) -> Counter[str]:
    """Write the documents as they are at one moment, and return how many there were of each status."""
    selection = selection or Selection()
    is_stream = not isinstance(destination, str | os.PathLike)
    format = choose_format(destination, format or ("csv" if selection.texts and is_stream else None))
    if selection.texts and format not in CORPUS_FORMATS:
        raise DeskError(
            f"The format {format} has no place for texts. Choose from: {', '.join(CORPUS_FORMATS)}."
        )
    projects = _projects(project, selection)
    for each in projects:
        each.refresh()
    with project.database.reading():
        run = _Export(projects, selection, format)
        if selection.texts:
            with open_destination(destination) as file:
                write_documents(file, format, run.corpus(), run.fields())
        else:
            run.write_results(destination)
    if run.cut and notes is not None:
        notes.append(
            f"Cut the text of {counted(len(run.cut), 'document')} at {EXCEL_CHARACTERS:,} characters, "
            "which is all that a cell in Excel holds."
        )
    return run.counts


@dataclass
class _Export:
    projects: list[Project]
    selection: Selection
    format: str
    counts: Counter[str] = field(default_factory=Counter)
    cut: set[int] = field(default_factory=set)

    def fields(self) -> list[str]:
        """Return the names of the corpus's metadata."""
        first, *others = self.projects
        own = first.database.rows(
            "SELECT field.key FROM items, json_each(metadata) AS field WHERE collection = ? "
            "GROUP BY field.key ORDER BY min(items.key), min(field.id)",
            first.collection,
        )
        added = [f"{self._prefix(each)}{name}" for each in self.projects for name in _ADDED]
        labels = [f"{self._prefix(each)}labels" for each in others]
        return list(dict.fromkeys([*(name for (name,) in own), *added, *labels, "rubrika_error"]))

    def corpus(self) -> Iterator[Document]:
        """Yield the documents as a corpus, with their results in columns that no reader takes in."""
        for filings in self._filings(None):
            document = self._example(filings[0], self.projects[0].rubrics)
            added: dict[str, str] = {}
            for project, stored in zip(self.projects, filings, strict=True):
                prefix = self._prefix(project)
                result = self._result(stored, project.rubrics)
                listed: list[Suggestion | Broader] = [*result.rubrics, *result.broader]
                added |= {
                    f"{prefix}status": result.status,
                    f"{prefix}rubrics": " | ".join(each.id for each in listed),
                    f"{prefix}names": " | ".join(each.name for each in listed),
                    f"{prefix}scores": " | ".join(f"{each.score:.3f}" for each in listed),
                }
                if stored is not filings[0] and stored.status == "decided":
                    added[f"{prefix}labels"] = label_cell(tuple(result.assigned)) or ""
            document.metadata = document.metadata | added | {"rubrika_error": document.error or ""}
            yield self._fitted(filings[0].key, document) if self.format == "xlsx" else document

    def write_results(self, destination: StrPath | IO[Any]) -> None:
        with_texts = FORMATS[self.format][0] == "annif"
        originals, *streams = tee(self._filings(None if with_texts else 0), 1 + len(self.projects))
        decided: dict[str, set[str]] = {each.id: set() for each in self.projects}

        def results(place: int) -> Iterator[Result]:
            project = self.projects[place]
            for filings in streams[place]:
                if (stored := filings[place]).status == "decided":
                    decided[project.id].add(stored.id)
                yield self._result(stored, project.rubrics)

        write_results(
            {each.id: results(place) for place, each in enumerate(self.projects)},
            destination,
            self.format,
            documents=map(self._original, originals),
            scheme={each.id: each.rubrics.scheme for each in self.projects},
            language=self.projects[0].language,
            decided=decided,
            suggestions=self.selection.suggestions,
        )

    def _prefix(self, project: Project) -> str:
        return "rubrika_" if project is self.projects[0] else f"rubrika_{project.id}_"

    def _filings(self, characters: int | None) -> Iterator[tuple[Stored, ...]]:
        """Yield each document as each of the projects has it."""
        first, *others = self.projects
        keys = np.sort(np.concatenate([*_chosen(self.projects, self.selection).values()]))
        for start in range(0, len(keys), _AT_ONCE):
            some = keys[start : start + _AT_ONCE].tolist()
            own = documents.by_keys(first, some, characters)
            self.counts.update(stored.status for stored in own)
            yield from zip(own, *(documents.by_keys(each, some, 0) for each in others), strict=True)

    def _result(self, stored: Stored, rubrics: Rubrics) -> Result:
        """A decided document is `filed`, and each of a person's rubrics has the score 1."""
        accepted = rubrics.current(stored.accepted)
        theirs = [Suggestion(id_, rubrics.name(id_), 1.0, True, filed=True) for id_ in accepted]
        if stored.status == "decided":
            return Result(stored.id, "filed", theirs, confidence=1.0)
        settled = set(rubrics.current(stored.rulings))
        models = [
            each
            for each in suggestions_of(stored, rubrics)
            if each.id not in settled and (each.filed or (each.assigned and self.selection.suggestions))
        ]
        broader = [each for each in broader_of(stored, rubrics) if each.id not in settled]
        return Result(
            stored.id,
            stored.status,
            theirs + models,
            stored.error,
            confidence=stored.confidence or 0.0,
            broader=broader,
        )

    def _example(self, stored: Stored, rubrics: Rubrics) -> Document:
        document = stored.example()
        document.labels = None if document.labels is None else tuple(rubrics.current(document.labels))
        return document

    def _original(self, filings: tuple[Stored, ...]) -> Document:
        first, stored = self.projects[0], filings[0]
        document = stored.document(
            first.rubrics.current(stored.rubrics) if stored.status == "decided" else None
        )
        if FORMATS[self.format][0] == "marc":
            from rubrika.desk.decided_records import decided_record

            document.record = decided_record(self.projects, filings)
        return document

    def _fitted(self, key: int, document: Document) -> Document:
        def fit(cell: str) -> str:
            # Excel counts in UTF-16, where an emoji takes two places.
            if (
                len(cell) < EXCEL_CHARACTERS // 2
                or len(units := cell.encode("utf-16-le")) <= 2 * EXCEL_CHARACTERS
            ):
                return cell
            self.cut.add(key)
            return units[: 2 * (EXCEL_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT

        metadata = {name: fit(value) for name, value in document.metadata.items()}
        return replace(document, title=fit(document.title), text=fit(document.text), metadata=metadata)


def suggestions_of(stored: Stored, rubrics: Rubrics) -> list[Suggestion]:
    """Return what the model said, under today's scheme."""
    merged: dict[str, Suggestion] = {}
    for stored_id, score, assigned, filed in stored.suggestions:
        id_ = rubrics.merged.get(stored_id, stored_id)
        suggestion = merged.setdefault(id_, Suggestion(id_, rubrics.name(id_), score, False))
        suggestion.assigned |= assigned
        suggestion.filed |= filed
    return list(merged.values())


def broader_of(stored: Stored, rubrics: Rubrics) -> list[Broader]:
    scores = {rubrics.merged.get(id_, id_): score for id_, score in stored.broader}
    return [Broader(id_, rubrics.name(id_), score) for id_, score in scores.items()]


def _projects(project: Project, selection: Selection) -> list[Project]:
    siblings = {each.id: each for each in project.siblings()}
    for id_ in set(selection.schemes) - siblings.keys():
        raise DeskError(
            f"No project {id_[:200]!r} shares the documents of {project.id}. {offer_choices(id_, siblings)}"
        )
    return [project, *(siblings[id_] for id_ in dict.fromkeys(selection.schemes) if id_ != project.id)]


def _chosen(projects: list[Project], selection: Selection) -> dict[str, Array]:
    """Return the keys of the documents that have changed in any project, by their status in the first."""
    for status in set(selection.only) - set(STATUSES):
        raise DeskError(f"Unknown status {status[:100]!r}. {offer_choices(status, STATUSES)}")
    (first, *others), since = projects, _moment(selection.since)

    def keys(project: Project, status: str, comparison: str) -> Array:
        sql = "SELECT group_concat(document) FROM filings WHERE project = ? AND status = ?"
        sql += f" AND changed {comparison} ?"
        return np.fromstring(project.database.value(sql, project.key, status, since) or "", np.int64, sep=",")

    chosen = {status: keys(first, status, ">=") for status in selection.only or STATUSES}
    if since and others:
        elsewhere = np.concatenate([keys(each, status, ">=") for each in others for status in STATUSES])
        for status, own in chosen.items():
            rest = keys(first, status, "<")
            chosen[status] = np.concatenate([own, rest[np.isin(rest, elsewhere)]])
    return chosen


def _moment(since: str) -> str:
    try:
        moment = datetime.fromisoformat(since) if since else None
        return "" if moment is None else timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise DeskError(
            f"{since[:100]!r} is not a date. Write it as 2026-03-31 or 2026-03-31T14:00Z."
        ) from None
