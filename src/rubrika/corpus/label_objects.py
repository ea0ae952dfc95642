"""The labels in the lists and objects that annotation tools and libraries write."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rubrika.inputs import limits
from rubrika.inputs.sheets import cell_text

_YES = {"1", "1.0", "1.", "x", "true", "yes", "y", "ano", "да", "pravda", "истина"}
_NO = {"0", "0.0", "0.", "false", "no", "n", "ne", "нет", "nepravda", "ложь"}
_NAMES = (
    "uri",
    "id",
    "label",
    "name",
    "notation",
    "code",
    "qcode",
    "literal",
    "term",
    "tag",
    "text",
    "title",
)
_LISTS = ("choices", "cats", "labels", "accept")


class UnknownShapeError(ValueError):
    """An object stands for labels in a way that is not known. The argument is its keys."""


def as_flag(value: Any) -> bool | None:
    """Read yes or no, however it is spelt. None for anything else."""
    text = cell_text(value).strip().lower()
    return True if text in _YES else False if text in _NO else None


def items_of(value: Any) -> Sequence[Any] | None:
    """Return the items of a list or anything like one."""
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if getattr(value, "ndim", 0) else None


def names_in(value: Any, depth: int = 0) -> list[Any] | None:
    """Return the labels in a list or an object. An empty list says that none applies; None says nothing."""
    if depth > limits.NESTING:
        raise RecursionError
    if type(value) is not list and isinstance(value, Mapping):
        is_flags = value.keys() - _NAMES and all(
            _applies(one) is not None or one is None for one in value.values()
        )
        return _flagged(value) if is_flags else _of_object(value, depth)
    if (listed := items_of(value)) is None:
        return [value]
    items = list(listed)
    if {str}.issuperset(map(type, items)):
        return items
    if list(map(type, items)) == [int, int, str] and depth:  # a span's start, end and label
        return items[2:]
    if items and all(isinstance(item, Mapping) and "result" in item for item in items):
        return _agreed(items, depth)
    found = [
        _of_object(item, depth) if isinstance(item, Mapping) else names_in(item, depth + 1) for item in items
    ]
    return (
        None if found and all(one is None for one in found) else [name for one in found for name in one or ()]
    )


def _applies(value: Any) -> bool | None:
    """Read a flag, or a share from 0 to 1 as spaCy has them."""
    if not isinstance(value, str | int | float):
        return None
    try:
        return float(value) >= 0.5 if 0 <= float(value) <= 1 else None
    except (ValueError, OverflowError):
        return as_flag(value)


def _flagged(flags: Mapping[Any, Any]) -> list[Any] | None:
    answers = {name: _applies(value) for name, value in flags.items()}
    return [name for name in answers if answers[name]] if set(answers.values()) - {None} else None


def _of_object(item: Mapping[Any, Any], depth: int) -> list[Any] | None:
    # Rubrika's own results also list rubrics that were not assigned, and spaCy's those of value 0.
    if not item.get("assigned", True) or ("label" in item and _applies(item.get("value")) is False):
        return []
    if "result" in item:
        return _agreed([item], depth)
    if item.get("taxonomy") is not None:
        return [
            " > ".join(map(cell_text, items_of(path) or [path])) for path in items_of(item["taxonomy"]) or ()
        ]
    # A number beside a name is the key of a database's row, and in doccano that of the annotation.
    worded = ("label", "name") if type(item.get("id")) is int and not item.get("uri") else ()
    for key in (*_LISTS, *worded, *_NAMES, "value"):
        if (value := item.get(key)) is not None and (not isinstance(value, str) or value):
            return names_in(value, depth + 1)
    if filled := [str(key) for key, value in item.items() if value is not None and key not in _NAMES]:
        raise UnknownShapeError(filled)
    return None


def _agreed(annotations: list[Mapping[Any, Any]], depth: int) -> list[Any] | None:
    """Label Studio: what at least half of the annotators chose, or else what is marked as the truth."""
    done = [one for one in annotations if not one.get("was_cancelled") and not one.get("skipped")]
    done = [one for one in done if one.get("ground_truth")] or done
    votes = Counter(name for one in done for name in dict.fromkeys(_choices(one["result"], depth)))
    return [name for name, count in votes.items() if 2 * count >= len(done)] if done else None


def _choices(result: Any, depth: int) -> Iterable[str]:
    """Spans, ratings and comments say nothing about the document as a whole."""
    for region in items_of(result) or ():
        value = region.get("value") if isinstance(region, Mapping) else None
        if isinstance(value, Mapping) and "start" not in value and value.keys() & {"choices", "taxonomy"}:
            yield from map(cell_text, _of_object(value, depth + 1) or ())
