"""The embedding expert of earlier formats, which ran an ONNX graph on the rubrics' bare names."""

from typing import Any

from rubrika.model.migrations.added_settings import add_settings


def upgrade(tables: dict[str, Any], state: dict[str, Any], format_: int) -> None:
    if format_ < 3:
        add_settings(tables, "embedding", {"describe": False, "name_examples": 0.0, "unfiled": 0.0})
