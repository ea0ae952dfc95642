"""From filed documents to a model."""

from rubrika.model.training.entry import train
from rubrika.model.training.fitting import fit

__all__ = ["fit", "train"]
