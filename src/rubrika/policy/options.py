"""What a caller may narrow for one run or one request. A model's policy has the same settings."""

from collections.abc import Iterable
from typing import Any

import msgspec

from rubrika.errors import InputError, RecipeError
from rubrika.scheme.labels import Finder
from rubrika.settings import Count, Settings, Share, parse_settings


class RunOptions(Settings, frozen=True):
    """Rubrics are given by id, URI, notation or name, and stand for their whole branch or collection."""

    max_rubrics: Count | None = None
    """Assign at most this many rubrics to a document."""
    within: tuple[str, ...] = ()
    """Suggest only these."""
    never_suggest: tuple[str, ...] = ()
    level: Count | None = None
    """Give the rubrics at this depth of the scheme. The top level is 1."""
    threshold: Share | None = None
    """List the rubrics that have at least this score, and no others."""
    limit: Count | None = None
    """List this many of the best rubrics, and no more."""

    @classmethod
    def of(cls, **options: Any) -> "RunOptions":
        """Check a caller's options. None means not given, and one rubric needs no list around it."""
        given = {key: plain_value(key, value) for key, value in options.items() if value is not None}
        try:
            return parse_settings(cls, given, "")
        except RecipeError as error:
            raise InputError(str(error)) from None

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in msgspec.structs.asdict(self).items() if value not in (None, ())}


LISTING_OPTIONS = ("threshold", "limit")
"""These shorten a result, and change nothing in what is filed."""
LIMITS = ("max_rubrics", "level", *LISTING_OPTIONS)
RUBRIC_SETTINGS = {
    "within": "Suggested only within",
    "never_suggest": "Never suggested",
    "always_review": "Always reviewed",
}


def plain_value(key: str, value: Any) -> Any:
    """Return a setting's value in the types that a recipe has."""
    if key in RUBRIC_SETTINGS:
        return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return value.item() if hasattr(value, "item") else value


def named_groups(finder: Finder, labels: Iterable[str]) -> set[str]:
    """Return the rubrics and collections that the labels name. Successors stand for a retired rubric."""
    scheme, found = finder.scheme, (id_ for label in labels for id_ in finder.find_group(label))
    return {now for id_ in found for now in (scheme.successors(id_) if id_ in scheme else [id_])}
