"""Checks for the authors of experts."""

from rubrika.testing.contract import check_expert

__all__ = ["check_expert"]
