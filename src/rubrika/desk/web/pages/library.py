"""The Library page."""

from dataclasses import replace
from typing import Any, NamedTuple

from fastapi import APIRouter, Response

from rubrika.desk.library.browsing import Filter, Selection
from rubrika.desk.store import documents
from rubrika.desk.web.pages.paging import PageNumber, Paging
from rubrika.desk.web.pages.reading import Stretch, stretches
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.requests import Many

router = APIRouter(prefix="/p/{project}")

_PAGE = 20
_SEARCHED_CHARACTERS, _EXCERPT_CHARACTERS, _LEAD_IN = 10_000, 240, 60
_ALL_BRANCHES = 500

Places = list[tuple[int, int]]


class Row(NamedTuple):
    stored: documents.Stored
    title: list[Stretch]
    excerpt: list[Stretch]
    found_by: list[Stretch]
    """Its id and metadata, where the search has found them."""


class Links:
    """Addresses that change one part of the filter and keep the rest."""

    def __init__(self, visit: Visit, selection: Selection) -> None:
        self.visit = visit
        self.filter = selection.filter
        self.rubrics = selection.rubrics
        self.fields = [f"{name}={value}" for name, value in self.filter.fields]
        self.kept = {
            "q": self.filter.text,
            "rubric": self.filter.rubrics,
            "status": self.filter.status,
            "field": self.fields,
        }

    def to(self, **changes: Any) -> str:
        return self.visit.url("library", **self.kept | changes)

    def rubric(self, id_: str) -> str:
        """Drop a chosen rubric, or add one in place of those above and below it."""
        if id_ in self.filter.rubrics:
            return self.to(rubric=[other for other in self.filter.rubrics if other != id_])
        return self.to(rubric=self.filter.with_rubric(id_, self.rubrics).rubrics)

    def field(self, name: str, value: str) -> str:
        return self.to(field=sorted({*self.fields} ^ {f"{name}={value}"}))


@router.get("/library")
def library(
    visit: ThisVisit,
    rubric: Many,
    field: Many,
    q: str = "",
    status: str = "",
    page: PageNumber = 1,
    wide: bool = False,
    values: str = "",
) -> Response:
    filter_, rubrics = Filter.parse(q, rubric, status, field), visit.project.current.rubrics
    chosen, filter_ = rubrics.current(filter_.rubrics), replace(filter_, rubrics=())
    for id_ in chosen:
        filter_ = filter_.with_rubric(id_, rubrics)
    selection = Selection(visit.served.index, filter_)
    paging = Paging.of(selection.keys, page, _PAGE)  # type: ignore[arg-type]
    keys = [*map(int, paging.items)]
    found = documents.by_keys(visit.project, keys, _SEARCHED_CHARACTERS if q else _EXCERPT_CHARACTERS + 1)
    return visit.page(
        "library",
        selection=selection,
        tree=selection.tree(_ALL_BRANCHES) if wide else selection.tree(),
        wide=wide,
        fields=selection.fields(values),
        in_full=values,
        links=Links(visit, selection),
        rows=_rows(found, selection),
        paging=paging,
    )


def _rows(found: list[documents.Stored], selection: Selection) -> list[Row]:
    texts = [
        " ".join(part.split())
        for stored in found
        for part in (
            stored.title[:_EXCERPT_CHARACTERS],
            stored.error or stored.text,
            " · ".join([stored.id, *filter(None, stored.metadata.values())])[:_SEARCHED_CHARACTERS],
        )
    ]
    parts, rows = iter(zip(texts, selection.query.places(texts), strict=True)), []
    for stored, title, text, about in zip(found, parts, parts, parts, strict=True):
        excerpt = _excerpt(*text, is_cut=len(stored.text) == _EXCERPT_CHARACTERS + 1)
        rows.append(Row(stored, _marked(*title), excerpt, _excerpt(*about) if about[1] else []))
    return rows


def _marked(text: str, places: Places, offset: int = 0) -> list[Stretch]:
    return stretches(text, ((start, end, 0) for start, end in places), offset)


def _excerpt(text: str, places: Places, is_cut: bool = False) -> list[Stretch]:
    """Return the part of a text around its first marked place."""
    first = places[0][0] if places else 0
    start = max(text.find(" ", first - _LEAD_IN, first) + 1, first - _LEAD_IN) if first > 2 * _LEAD_IN else 0
    excerpt, gap = text[start : start + _EXCERPT_CHARACTERS], []
    if is_cut or len(text) > start + _EXCERPT_CHARACTERS:
        whole_words = excerpt.rpartition(" ")[0]
        excerpt, gap = whole_words if len(whole_words) > 2 * _LEAD_IN else excerpt, [Stretch(" …", [])]
    return [Stretch("… ", [])] * bool(start) + _marked(excerpt, places, start) + gap
