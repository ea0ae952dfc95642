"""Giving a stored recipe the settings that its format lacked."""

from typing import Any


def add_settings(tables: dict[str, Any], name: str, settings: dict[str, Any]) -> None:
    """Add settings to every table of this section or method. Their values must do what was done before."""
    for key, table in (*tables.items(), *tables["experts"].items()):
        if key != "experts" and table.get("method", key) == name:
            table.update(settings | table)
