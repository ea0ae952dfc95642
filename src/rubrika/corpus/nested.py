"""Nested JSON as flat fields with dotted names."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from rubrika.corpus.columns import LABELS, base_key, named_columns
from rubrika.corpus.options import ReadOptions
from rubrika.inputs import limits

Fields = dict[str, Any]


class Flattener:
    """Fields under `metadata` keep their own names, and an object that stands for labels stays whole."""

    def __init__(self, options: ReadOptions) -> None:
        named = named_columns(options)
        self.paths = [name for name in named if "." in name or "/" in name]
        labels = {name.lower() for name in options.label_columns}

        @lru_cache(1024)
        def stays_whole(key: str) -> bool:
            is_opened = any(name.startswith(f"{key}.") for name in named)
            return key.lower() in labels or (base_key(key) in LABELS and not is_opened)

        self.stays_whole = stays_whole

    def __call__(self, fields: Fields) -> Fields:
        """Too deep a record is a RecursionError."""
        flat = self._flat(fields, "", 1) if dict in map(type, fields.values()) else fields
        for path in self.paths:
            if path not in flat and (found := dig(fields, path)):
                flat = flat | {path: found[0] if len(found) == 1 and type(found[0]) is not str else found}
        return flat

    def _flat(self, fields: Fields, prefix: str, depth: int) -> Fields:
        if depth > limits.NESTING:
            raise RecursionError
        flat: Fields = {}
        for key, value in fields.items():
            if type(value) is not dict or self.stays_whole(f"{prefix}{key}"):
                flat[f"{prefix}{key}"] = value
            elif key == "metadata" and not prefix:
                flat = self._flat(value, "", depth + 1) | flat
            else:
                flat |= self._flat(value, f"{prefix}{key}.", depth + 1)
        return flat


def dig(value: Any, path: str) -> list[Any]:
    """Return what lies at a path such as `subjects.name`.

    In a list, a number picks one item. Of the keys `name|uri`, the first that is present counts.
    """
    found = [value]
    for step in filter(None, path.replace("/", ".").split(".")):
        found = [inner for outer in found for inner in _step(outer, step) if inner is not None]
    return found


def _step(value: Any, step: str) -> list[Any]:
    if isinstance(value, Mapping):
        return [next((value[key] for key in step.split("|") if value.get(key) is not None), None)]
    if not isinstance(value, list):
        return []
    if step.isdecimal() and len(step) < 10:
        return value[int(step) : int(step) + 1]
    return [_step(item, step)[0] for item in value if isinstance(item, Mapping)]
