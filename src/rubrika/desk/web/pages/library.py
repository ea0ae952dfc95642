"""The Library page."""

from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Response

from rubrika.desk.library.browsing import Filter, Selection
from rubrika.desk.library.full_text import Query as TextQuery
from rubrika.desk.store import documents
from rubrika.desk.web.pages.reading import Stretch, stretches
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.requests import Many

router = APIRouter(prefix="/p/{project}")

_PAGE = 20
_SEARCHED_CHARACTERS, _EXCERPT_CHARACTERS, _LEAD_IN = 10_000, 240, 60
_ALL_BRANCHES = 500


class Row(NamedTuple):
    stored: documents.Stored
    title: list[Stretch]
    excerpt: list[Stretch]


class Links:
    """Addresses that change one part of the filter and keep the rest."""

    def __init__(self, visit: Visit, selection: Selection) -> None:
        self.visit = visit
        self.filter = selection.filter
        self.rubrics = selection.rubrics
        self.fields = [f"{name}={value}" for name, value in self.filter.fields]

    def to(self, **changes: Any) -> str:
        kept = {"q": self.filter.text, "rubric": self.filter.rubrics, "status": self.filter.status}
        return self.visit.url("library", **(kept | {"field": self.fields} | changes))

    def rubric(self, id_: str) -> str:
        """Drop a chosen rubric, or add one in place of those above and below it."""
        way, chosen = self.rubrics.way_down, self.filter.rubrics
        others = [other for other in chosen if other not in way(id_) and id_ not in way(other)]
        return self.to(rubric=others if id_ in chosen else [*others, id_])

    def field(self, name: str, value: str) -> str:
        return self.to(field=sorted({*self.fields} ^ {f"{name}={value}"}))


@router.get("/library")
def library(
    visit: ThisVisit,
    rubric: Many,
    field: Many,
    q: str = "",
    status: str = "",
    page: Annotated[int, Query(ge=1, le=10**9)] = 1,
    wide: bool = False,
) -> Response:
    selection = Selection(visit.served.index, Filter.parse(q, rubric, status, field))
    keys = selection.keys[(page - 1) * _PAGE : page * _PAGE].tolist()
    found = documents.by_keys(visit.project, keys, _SEARCHED_CHARACTERS if q else _EXCERPT_CHARACTERS + 1)
    return visit.page(
        "library",
        selection=selection,
        tree=selection.tree(_ALL_BRANCHES) if wide else selection.tree(),
        wide=wide,
        links=Links(visit, selection),
        rows=[_row(stored, selection.query) for stored in found],
        number=page,
        pages=-(-len(selection) // _PAGE),
    )


def _row(stored: documents.Stored, query: TextQuery) -> Row:
    def marked(text: str) -> list[Stretch]:
        return stretches(text, ((start, end, 0) for start, end in query.places(text)))

    text = " ".join((stored.error or stored.text).split())
    first = next(iter(query.places(text)), (0, 0))[0]
    start = text.find(" ", first - _LEAD_IN, first) + 1 if first > 2 * _LEAD_IN else 0
    excerpt = text[start : start + _EXCERPT_CHARACTERS]
    if len(excerpt) == _EXCERPT_CHARACTERS or len(stored.text) == _EXCERPT_CHARACTERS + 1:
        excerpt = f"{excerpt.rpartition(' ')[0] or excerpt} …"
    return Row(
        stored, marked(stored.title[:_EXCERPT_CHARACTERS]), marked(f"… {excerpt}" if start else excerpt)
    )
