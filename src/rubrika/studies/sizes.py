"""How many training documents a model's rubrics had."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubrika.model.model import Model


def training_sizes(model: "Model") -> dict[str, int]:
    """Return the sizes by id. A rubric added since training is left out."""
    return dict(zip(model.scheme.ids, model.pipeline.cuts.sizes_.astype(int).tolist(), strict=False))
