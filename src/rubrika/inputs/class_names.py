"""The names that Hugging Face keeps beside a column of class numbers."""

from collections.abc import Mapping
from typing import Any

import msgspec


class ClassNames(dict[str, list[str]]):
    """For each column of classes, their names in order. In such a column, -1 stands for no label."""

    @classmethod
    def of(cls, features: Mapping[str, Any]) -> "ClassNames":
        return cls({column: names for column, feature in features.items() if (names := _names(feature))})

    @classmethod
    def stored(cls, metadata: str | bytes | None) -> "ClassNames":
        """Read what Parquet and Arrow hold under the key `huggingface`."""
        try:
            return cls.of(msgspec.json.decode(metadata or "")["info"]["features"])
        except (msgspec.DecodeError, LookupError, TypeError, AttributeError):
            return cls()

    def applied(self, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
        return columns | {
            column: [_named(value, names) for value in columns[column]]
            for column, names in self.items()
            if column in columns
        }


def _names(feature: Any) -> list[str] | None:
    if isinstance(feature, list):
        return _names(feature[0]) if feature else None
    if not isinstance(feature, Mapping):
        return None
    return feature.get("names") if feature.get("_type") == "ClassLabel" else _names(feature.get("feature"))


def _named(value: Any, names: list[str]) -> Any:
    """A name with a mark in it comes in a list, so that it stays whole."""
    numbers = value if isinstance(value, list) else [value]
    named = [
        names[number] if isinstance(number, int) and 0 <= number < len(names) else number
        for number in numbers
        if number not in (None, -1)
    ]
    if isinstance(value, list):
        return named if named or not value else None
    return (named if set(str(named[0])) & set("|;,[") else named[0]) if named else None
