"""How earlier formats read texts."""

from typing import Any

from rubrika.model.migrations.added_settings import add_settings


def upgrade(tables: dict[str, Any], state: dict[str, Any], format_: int) -> None:
    if format_ < 3:
        add_settings(tables, "analyser", {"private": False})
        add_settings(tables, "sleeping_experts", {"phrase_span": 1})
    if format_ < 2:
        plain_words = {"compounds": False, "truncate": 0, "double_colons": False}
        add_settings(tables, "analyser", plain_words | {"field_repeats": 1, "fields_hidden": 0.0})
