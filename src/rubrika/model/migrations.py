"""Opening models of earlier formats."""

from typing import Any

SETTINGS_OF_FORMAT_1: dict[str, dict[str, Any]] = {
    "analyser": {"field_repeats": 1, "compounds": False, "truncate": 0, "double_colons": False},
}
"""By section or method: the settings added since, at the values that do what format 1 did."""


def current_tables(tables: dict[str, Any], format_: int) -> dict[str, Any]:
    """Return a stored recipe's tables with the settings that its format lacked."""
    if format_ > 1:
        return tables

    def completed(key: str, table: dict[str, Any]) -> dict[str, Any]:
        return SETTINGS_OF_FORMAT_1.get(table.get("method", key), {}) | table

    experts = {key: completed(key, table) for key, table in tables["experts"].items()}
    return {key: experts if key == "experts" else completed(key, table) for key, table in tables.items()}
