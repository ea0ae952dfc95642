"""From filed documents to a model."""

from rubrika.model.training.fitting import fit, train

__all__ = ["fit", "train"]
