"""The scheme as nested boxes, each as large as its rubrics' documents and shaded by their F1."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rubrika._util.wording import counted
from rubrika.scheme.scheme import Scheme
from rubrika.studies.evaluation import RubricQuality
from rubrika.studies.excerpts import shorten

WIDTH, HEIGHT = 1120, 540
SHADES = ("under 20%", "20–40%", "40–60%", "60–75%", "75–90%", "90% and over")
_SHADE_STARTS = (0.2, 0.4, 0.6, 0.75, 0.9)
_SIZE_POWER = 0.5
"""By plain counts, a few common rubrics would leave no room for the weak ones."""
_HEADING, _PADDING, _LETTER = 18, 3, 7
_LEAST_AREA = 120


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Tile(NamedTuple):
    box: Box
    shade: int
    is_group: bool
    label: str
    figure: str
    tip: str


@dataclass
class _Branch:
    name: str
    size: float = 0.0
    rubrics: int = 0
    true: int = 0
    assigned: int = 0
    right: int = 0
    children: list["_Branch"] = field(default_factory=list)

    @classmethod
    def over(cls, name: str, parts: list["_Branch"], *, opens: bool = True) -> "_Branch":
        sums = {
            key: sum(getattr(part, key) for part in parts)
            for key in ("size", "rubrics", "true", "assigned", "right")
        }
        return cls(name, **sums, children=sorted(parts, key=lambda part: -part.size) if opens else [])


def draw_scheme(scheme: Scheme, rows: Sequence[RubricQuality], language: str | None) -> list[Tile]:
    """Return the tiles, each after the one that holds it. A rubric stands under its first parent."""
    whole = _grow(scheme, [row for row in rows if row.true], language)
    return list(_fill(whole.children or [whole], Box(0, 0, WIDTH, HEIGHT))) if whole.size else []


def _grow(scheme: Scheme, rows: list[RubricQuality], language: str | None) -> _Branch:
    def parent(id_: str) -> str | None:
        return next(iter(scheme[id_].parents), None) if id_ in scheme else None

    parts: dict[str | None, list[_Branch]] = defaultdict(list)
    depths: dict[str | None, int] = {None: 0}
    for row in rows:
        parts[row.id].append(_Branch(row.name, row.true**_SIZE_POWER, 1, row.true, row.assigned, row.right))
        path = [row.id]
        while (above := parent(path[-1])) not in depths:
            path.append(str(above))
        depths |= {id_: depths[above] + step for step, id_ in enumerate(reversed(path), 1)}
    for id_ in sorted(filter(None, depths), key=depths.__getitem__, reverse=True):
        own = parts.pop(id_)
        parts[parent(id_)].append(own[0] if len(own) == 1 else _Branch.over(scheme[id_].name(language), own))
    roots = parts[None]
    return roots[0] if len(roots) == 1 else _Branch.over("", roots)


def _fill(branches: list[_Branch], space: Box, depth: int = 0) -> Iterator[Tile]:
    scale = space.width * space.height / sum(branch.size for branch in branches)
    small = [branch for branch in branches if branch.size * scale < _LEAST_AREA]
    if len(small) > 1:
        name = f"{sum(branch.rubrics for branch in small):,} smaller rubrics"
        branches = [*branches[: -len(small)], _Branch.over(name, small, opens=False)]
    for branch, box in zip(branches, squarify([branch.size for branch in branches], space), strict=True):
        # Deeper frames need more room, or headings would fill the picture.
        opens = bool(branch.children) and min(box.width, box.height) > (2.5 if depth < 2 else 5) * _HEADING
        yield _tile(branch, box, opens)
        if opens:
            inner = box.width - 2 * _PADDING, box.height - _HEADING - _PADDING
            yield from _fill(branch.children, Box(box.x + _PADDING, box.y + _HEADING, *inner), depth + 1)


def _tile(branch: _Branch, box: Box, is_group: bool) -> Tile:
    f1 = 2 * branch.right / (branch.true + branch.assigned)
    letters = int((box.width - 8) / _LETTER)
    label = (
        shorten(branch.name, letters)
        if letters >= min(4, len(branch.name) + 1) and box.height >= _HEADING
        else ""
    )
    pooled = f" of {branch.rubrics:,} rubrics" if branch.rubrics > 1 else ""
    return Tile(
        box=Box(*(round(side, 1) for side in box)),
        shade=sum(f1 >= start for start in _SHADE_STARTS),
        is_group=is_group,
        label=label,
        figure=f"{f1:.0%}" if letters >= 4 and not is_group and box.height >= 2 * _HEADING else "",
        tip=f"{branch.name}: F1 {f1:.1%} over {counted(branch.true, 'label')}{pooled}",
    )


def squarify(sizes: Sequence[float], space: Box) -> Iterator[Box]:
    """Divide a box by sizes, largest first, in strips whose parts are as near square as can be."""
    x, y, width, height = space
    scale = width * height / sum(sizes)
    areas, start = [size * scale for size in sizes], 0
    while start < len(areas):
        side, stop = min(width, height), start + 1
        while stop < len(areas) and _worst(areas[start : stop + 1], side) <= _worst(areas[start:stop], side):
            stop += 1
        depth, offset = sum(areas[start:stop]) / side, 0.0
        for area in areas[start:stop]:
            length = area / depth
            yield Box(x, y + offset, depth, length) if width >= height else Box(x + offset, y, length, depth)
            offset += length
        if width >= height:
            x, width = x + depth, width - depth
        else:
            y, height = y + depth, height - depth
        start = stop


def _worst(areas: list[float], side: float) -> float:
    """Return the most oblong shape in a strip of these areas."""
    square = (sum(areas) / side) ** 2
    return max(max(areas) / square, square / min(areas))
