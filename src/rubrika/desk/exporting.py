"""The stored documents as results, in any result format."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import tee
from typing import IO, Any

from rubrika._util.files import StrPath
from rubrika.corpus.corpus import Document
from rubrika.desk.errors import DeskError
from rubrika.desk.headings import apply_decision
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import decisions, documents, records
from rubrika.desk.store.database import as_json, timestamp
from rubrika.desk.store.documents import STATUSES, Stored
from rubrika.desk.store.project import Project
from rubrika.errors import offer_choices
from rubrika.export.writing import FORMATS, NEED_DOCUMENTS, choose_format, write_results
from rubrika.policy.results import Result, Suggestion


def export(
    project: Project,
    destination: StrPath | IO[Any],
    format: str | None = None,
    *,
    since: str = "",
    only: Collection[str] = (),
    texts: bool = False,
) -> Counter[str]:
    """Write all the documents, or those changed `since` a date or with `only` some statuses.

    With `texts`, a table has one row for each document, with its title, text and metadata.
    """
    format = choose_format(destination, format, texts)
    for status in set(only) - set(STATUSES):
        raise DeskError(f"Unknown status {status!r}. {offer_choices(status, STATUSES)}")
    rubrics = project.rubrics
    needs_texts = texts or format in NEED_DOCUMENTS
    selected = documents.select(
        project,
        "changed >= ? AND status IN (SELECT value FROM json_each(?)) ORDER BY key",
        *(_moment(since), as_json(list(only or STATUSES))),
        characters=None if needs_texts else 0,
    )
    streams = tee(selected, 2 if needs_texts else 1)
    as_marc = FORMATS[format][0] == "marc"
    originals = (_original(project, stored, rubrics, as_marc) for stored in streams[-1])
    decided: set[str] = set()

    def results() -> Iterator[Result]:
        for stored in streams[0]:
            if stored.status == "decided":
                decided.add(stored.id)
            yield _result(stored, rubrics)

    return write_results(
        results(),
        destination,
        format,
        documents=originals if needs_texts else None,
        scheme=rubrics.scheme,
        keep_columns=texts,
        language=rubrics.language,
        decided=decided,
    )


def _original(project: Project, stored: Stored, rubrics: Rubrics, with_record: bool) -> Document:
    document = stored.document(rubrics.current(stored.rubrics) if stored.status == "decided" else None)
    document.record = records.find(project, stored.key) if with_record else None
    if document.record is not None and stored.decision is not None:
        apply_decision(document.record, decisions.find(project, stored.decision), rubrics)
    return document


def _result(stored: Stored, rubrics: Rubrics) -> Result:
    """A decided document is `filed`, and each of a person's rubrics has the score 1."""
    if stored.status == "decided":
        accepted = rubrics.current(stored.rubrics)
        return Result(stored.id, "filed", [Suggestion(id_, rubrics.name(id_), 1.0, True) for id_ in accepted])
    assigned = [suggestion for suggestion in suggestions_of(stored, rubrics) if suggestion.assigned]
    return Result(stored.id, stored.status, assigned, stored.error)


def suggestions_of(stored: Stored, rubrics: Rubrics) -> list[Suggestion]:
    """Return what the model said, under today's scheme."""
    merged: dict[str, Suggestion] = {}
    for stored_id, score, assigned, filed in stored.suggestions:
        (id_,) = rubrics.current([stored_id])
        suggestion = merged.setdefault(id_, Suggestion(id_, rubrics.name(id_), score, False))
        suggestion.assigned |= assigned
        suggestion.filed |= filed
    return list(merged.values())


def _moment(since: str) -> str:
    try:
        moment = datetime.fromisoformat(since) if since else None
        return "" if moment is None else timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise DeskError(
            f"{since[:100]!r} is not a date. Write it as 2026-03-31 or 2026-03-31T14:00Z."
        ) from None
