"""Evaluations and audits as frames of the caller's kind, and as a notebook shows them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from rubrika._util.markup import more, panel, share, table
from rubrika._util.wording import counted
from rubrika.errors import InputError, offer_choices
from rubrika.inputs.frames import FrameColumns
from rubrika.studies.excerpts import excerpt

if TYPE_CHECKING:
    from rubrika.studies.audit import Audit
    from rubrika.studies.evaluation import Evaluation

_SHOWN = 15


def evaluation_frame(evaluation: "Evaluation", by: str, library: str | None) -> Any:
    outcomes = evaluation.outcomes
    if by == "rubric":
        names = ("id", "name", "true", "assigned", "right", "precision", "recall", "f")
        return outcomes.corpus.frame_like(_columns(evaluation.by_rubric, names), None, library)
    if by != "document":
        raise InputError(f"Unknown value {by!r} for by. {offer_choices(by, ('rubric', 'document'))}")

    def listed(matrix: Any) -> list[list[str]]:
        ids, ends = [outcomes.rubric_ids[column] for column in matrix.indices], matrix.indptr.tolist()
        return [sorted(ids[start:end]) for start, end in pairwise(ends)]

    true, assigned = listed(outcomes.truth), listed(outcomes.assigned)
    columns = {
        "id": [document.id for document in outcomes.corpus],
        "status": outcomes.statuses.tolist(),
        "true": true,
        "assigned": assigned,
        "right": [one == other for one, other in zip(true, assigned, strict=True)],
    }
    return outcomes.corpus.frame_like(columns, outcomes.corpus, library)


def evaluation_html(evaluation: "Evaluation") -> str:
    f = f"F{evaluation.beta:g}"
    averages = {"micro": evaluation.micro, "macro": evaluation.macro, "per document": evaluation.per_document}
    rubrics = [
        [row.name, row.true, row.assigned, *map(share, (row.precision, row.recall, row.f))]
        for row in evaluation.by_rubric[:_SHOWN]
    ]
    statuses = ", ".join(f"{status} {part:.1%}" for status, part in evaluation.statuses.items() if part)
    return panel(
        f"Evaluation of {counted(evaluation.documents, 'document')}",
        *evaluation.notes,
        table(
            ["average", "precision", "recall", f],
            ([name, *map(share, (one.precision, one.recall, one.f))] for name, one in averages.items()),
        ),
        f"Statuses: {statuses}.",
        table(["rubric", "true", "assigned", "precision", "recall", f], rubrics),
        *more(len(rubrics), len(evaluation.by_rubric)),
    )


def audit_frame(audit: "Audit", library: str | None) -> Any:
    columns = _columns(audit.findings, ("id", "kind", "rubric", "name", "score", "probability", "reason"))
    return audit.corpus.frame_like(columns, (audit.corpus[one.row] for one in audit.findings), library)


def audit_html(audit: "Audit") -> str:
    rows = [
        [one.id, excerpt(audit.corpus[one.row]), one.kind, one.name, share(one.score), one.reason]
        for one in audit.findings[:_SHOWN]
    ]
    listing = [table(["id", "text", "label is", "rubric", "score", "reason"], rows)] if rows else []
    return panel("Audit", audit.summary(), *audit.notes, *listing, *more(len(rows), len(audit.findings)))


def _columns(rows: Sequence[Any], names: Sequence[str]) -> FrameColumns:
    return {name: [getattr(row, name) for row in rows] for name in names}
