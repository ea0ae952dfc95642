"""Telling the user about labels that are ambiguous, unknown or retired."""

from collections import Counter
from collections.abc import Callable

from rubrika._util.wording import counted, some
from rubrika.scheme.scheme import Scheme

LONGEST_SHOWN = 80
_MOST_SHOWN = 8


def quoted(label: str) -> str:
    return repr(label if len(label) <= LONGEST_SHOWN else label[:LONGEST_SHOWN] + "…")


def describe_shared(scheme: Scheme, shared: dict[str, list[str]], language: str | None) -> str:
    def place(id_: str) -> str:
        parents = scheme[id_].parents
        return f"{id_!r} (under {scheme[parents[0]].name(language)})" if parents else repr(id_)

    label, *others = sorted(shared)
    also = f" The same goes for {some(map(quoted, others))}." if others else ""
    return (
        f"The label {quoted(label)} fits {len(shared[label])} rubrics: {some(map(place, shared[label]))}."
        f"{also} Give the rubric's id instead, or its path, as in 'Parent > Name'."
    )


def describe_unknown(nearest: Callable[[str], str | None], unknown: Counter[str]) -> str:
    described = []
    for label, count in unknown.most_common(_MOST_SHOWN):
        near = nearest(label)
        hint = f"; did you mean {quoted(near)}?" if near else ""
        described.append(f"{quoted(label)} ({counted(count, 'time')}{hint})")
    return some([*described, *[""] * (len(unknown) - len(described))], _MOST_SHOWN)


def describe_retired(retired: Counter[str], rubrics: dict[str, list[str]]) -> list[str]:
    commonest = [label for label, _ in retired.most_common()]
    notes = []
    if moved := [
        f"{label!r} to {' and '.join(map(repr, rubrics[label]))}" for label in commonest if rubrics[label]
    ]:
        notes.append(f"Followed {counted(len(moved), 'retired label')} to a replacement: {some(moved)}.")
    if lost := [repr(label) for label in commonest if not rubrics[label]]:
        notes.append(f"Left out {counted(len(lost), 'retired label')} with no replacement: {some(lost)}.")
    return notes


def describe_split(scheme: Scheme, split: Counter[str], rubrics: dict[str, list[str]]) -> str:
    listed = some(
        f"{quoted(label)} ({counted(count, 'time')}; now {some(scheme.successors(rubrics[label][0]))})"
        for label, count in split.most_common()
    )
    return f"The parts of a split rubric go to review until its documents are refiled: {listed}."
