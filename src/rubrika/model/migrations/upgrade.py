"""Bringing a stored model up to the present format, so that it gives the results that it gave."""

from typing import Any

from rubrika.model.migrations import analyser, few_labels, ranking

_PARTS = (analyser, few_labels, ranking)


def upgrade(tables: dict[str, Any], state: dict[str, Any], format_: int) -> None:
    """Change a recipe's tables and the model's state in place."""
    for part in _PARTS:
        part.upgrade(tables, state, format_)
