"""Results as a notebook shows them, with the evidence highlighted."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from rubrika._util.markup import marked, more, panel, share, table
from rubrika._util.wording import counted
from rubrika.corpus.corpus import Document
from rubrika.policy.results import Result, Suggestion

_EXCERPT_CHARACTERS = 500


def result_html(result: Result) -> str:
    explained = any(rubric.reason for rubric in result.rubrics)
    rows = (
        [rubric.name, share(rubric.score), _standing(rubric), *([_evidence(rubric)] if explained else [])]
        for rubric in result.rubrics
    )
    header = ["rubric", "score", "", *(["evidence"] if explained else [])]
    parts = [table(header, rows)] if result.rubrics else [result.error or "No rubric is suggested."]
    broader = [f"Filed more broadly under {one.name}." for one in result.broader]
    return panel(f"Document {result.id}: {result.status}", *parts, *broader)


def results_html(results: Sequence[Result], documents: Sequence[Document], notes: Sequence[str]) -> str:
    """Show the first results beside their documents."""
    rows = [
        [result.id, result.error or highlighted(document, result), result.status, _rubrics(result)]
        for result, document in zip(results, documents, strict=False)
    ]
    listing = table(["id", "text", "status", "rubrics"], rows)
    return panel(counted(len(results), "result"), *notes, listing, *more(len(rows), len(results)))


def highlighted(document: Document, result: Result) -> Markup:
    """Mark, in an excerpt, the words that speak for the assigned rubrics, or else for the best."""
    text = document.full_text
    places = sorted(
        (start, end, f"{rubric.name} {cue.weight:+.2f}")
        for rubric in [one for one in result.rubrics if one.assigned] or result.rubrics[:1]
        if rubric.reason
        for cue in (*rubric.reason.supporting, *rubric.reason.names)
        for start, end in cue.places
    )
    first = places[0][0] if places else 0
    at = 0 if 2 * first < _EXCERPT_CHARACTERS else first - _EXCERPT_CHARACTERS // 5
    stop, pieces = at + _EXCERPT_CHARACTERS, ["…" * bool(at)]
    for start, end, title in places:
        if at < end and start < stop:
            pieces += text[at:start], marked(text[max(at, start) : end], title=title)
            at = end
    pieces += text[at:stop], "…" * (max(at, stop) < len(text))
    return Markup('<div style="white-space:pre-line;max-width:44em">{}</div>').format(Markup().join(pieces))


def _standing(rubric: Suggestion) -> str:
    return "filed" if rubric.filed else "assigned" if rubric.assigned else ""


def _rubrics(result: Result) -> Markup:
    form = {True: Markup("{} <b>{}</b>"), False: Markup("{} {}")}
    return Markup("<br>").join(
        form[one.assigned].format(share(one.score), one.name) for one in result.rubrics
    )


def _evidence(rubric: Suggestion) -> Markup:
    return Markup(" ").join(_cues(rubric))


def _cues(rubric: Suggestion) -> Iterator[str]:
    if reason := rubric.reason:
        cues = (*reason.names, *reason.supporting, *reason.rules, *reason.opposing)
        for cue in {cue.text: cue for cue in cues}.values():
            yield marked(cue.text, against=cue in reason.opposing, title=f"{cue.weight:+.2f}")
        if reason.similar:
            yield f"Like: {', '.join(other.id for other in reason.similar)}."
