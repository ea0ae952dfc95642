"""Experts that give each term a weight for each rubric."""

from rubrika.experts.linear.base import LinearExpert

__all__ = ["LinearExpert"]
