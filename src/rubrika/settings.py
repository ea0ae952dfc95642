"""Typed, frozen settings, validated in one place."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec

from rubrika.errors import RecipeError, offer_choices

Count = Annotated[int, msgspec.Meta(ge=1, le=2**31 - 1)]
Natural = Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every table in a recipe. Fields declare their ranges with the types above."""


S = TypeVar("S", bound=Settings)


def parse_settings(kind: type[S], values: Mapping[str, Any], place: str) -> S:
    """Check `values` against `kind`. `place` is the table's dotted key, for the message."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at `$")
        path = re.findall(r"\.(\w+)", where)
        key = ".".join(filter(None, [place, *path]))
        inner: Any = kind
        for name in path:
            inner = next((f.type for f in msgspec.structs.fields(inner) if f.name == name), None)
            if not hasattr(inner, "__struct_fields__"):
                break
        if unknown := re.search(r"unknown field `(.*)`", cause):
            offer = offer_choices(unknown[1], getattr(inner, "__struct_fields__", ()))
            raise RecipeError(f"unknown key {f'{key}.{unknown[1]}'.lstrip('.')!r}. {offer}") from None
        if choice := re.search(r"Invalid enum value '(.*)'", cause):
            cause = f"unknown value {choice[1]!r}. {offer_choices(choice[1], map(str, inner.__args__))}"
        raise RecipeError(f"{key}: {cause}") from None
