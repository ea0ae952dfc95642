"""Moved to `encoders/`."""

from rubrika.experts.neural.encoders.encoder import forget_vectors

__all__ = ["forget_vectors"]
