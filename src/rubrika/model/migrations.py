"""Opening models of earlier formats."""

from typing import Any

import numpy as np

SETTINGS_OF_FORMAT_1: dict[str, dict[str, Any]] = {
    "analyser": {
        "field_repeats": 1,
        "fields_hidden": 0.0,
        "compounds": False,
        "truncate": 0,
        "double_colons": False,
    },
    "network": {"precedents": False, "leaders": 0},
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


def update_pipeline(state: dict[str, Any], tables: dict[str, Any], format_: int) -> None:
    """Bring a stored pipeline's state up to date, so that it gives the results that it gave."""
    if format_ > 1:
        return
    if "context_" in (combiner := state["combiner"]):
        combiner["context_"]["leaders"] = np.empty(0, np.int32)
        combiner["size_weights_"] = np.zeros(2, np.float32)
    for key, expert in state["experts"].items():
        if tables["experts"][key]["method"] == "latent":
            # It had 32 hidden units. Silent ones fill up to 64.
            expert |= {name: np.pad(expert[name], ((0, 0), (0, 32))) for name in ("inputs_", "outputs_")}
            expert["unseen_"] = -8.0
