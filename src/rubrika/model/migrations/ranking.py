"""The experts and the combiner of earlier formats."""

from typing import Any

import numpy as np

from rubrika.model.migrations.added_settings import add_settings


def upgrade(tables: dict[str, Any], state: dict[str, Any], format_: int) -> None:
    if format_ < 2:
        _from_format_1(tables, state["pipeline"])
    if format_ < 3:
        add_settings(tables, "shortlist", {"per_doubling": 0.0})
        add_settings(tables, "centroids", {"most_documents": 0})
        add_settings(tables, "latent", {"common_share": 0.0})
    if format_ < 4:
        for combiner in ("network", "gradual"):
            add_settings(tables, combiner, {"rivals": False})


def _from_format_1(tables: dict[str, Any], pipeline: dict[str, Any]) -> None:
    add_settings(tables, "network", {"precedents": False, "leaders": 0})
    if "context_" in (combiner := pipeline["combiner"]):
        combiner["context_"]["leaders"] = np.empty(0, np.int32)
        combiner["size_weights_"] = np.zeros(2, np.float32)
    for key, expert in pipeline["experts"].items():
        if tables["experts"][key]["method"] == "latent":
            # It had 32 hidden units. Silent ones fill up to 64.
            expert |= {name: np.pad(expert[name], ((0, 0), (0, 32))) for name in ("inputs_", "outputs_")}
            expert["unseen_"] = -8.0
