"""Holding an expert to the contract."""

import inspect
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from rubrika.experts.expert import Expert
from rubrika.experts.registry import EXPERTS
from rubrika.testing import checks
from rubrika.testing.trial import Trial

CHECKS = {
    name: check
    for name, check in inspect.getmembers(checks, inspect.isfunction)
    if check.__module__ == checks.__name__ and not name.startswith("_")
}


def check_expert(
    expert: type[Expert] | str, settings: Mapping[str, Any] | None = None, **allowances: Any
) -> None:
    """Take an expert through every check, on a small sample corpus. Raise an AssertionError if any fails.

    Parameters
    ----------
    expert : a subclass of `Expert`, or the name of an installed one.
    settings : its settings, as a recipe would give them.
    allowances : for an expert that cannot meet the usual bounds.
        `least_auc` (0.9) and `least_f1` (0.6) are what it must reach alone.
        `leak_tolerance` (0.0001) is how far a held-out score may move with the labels of its own fold.
        `growth_tolerance` (0.0001) is how far scores may move when a rubric is added to the scheme.
        `holds_out_groups=True` says that it leaves out a document's near-copies, not its whole fold.
    """
    failures: dict[str, Exception] = {}
    with nullcontext(expert) if isinstance(expert, str) else EXPERTS.trying(expert) as name:
        trial = Trial(name, settings or {}, **allowances)
        title = trial.expert.__name__
        for duty, check in CHECKS.items():
            try:
                check(trial)
            except Exception as error:
                failures[duty.replace("_", " ")] = error
    if failures:
        message = f"{title} fails these checks: {'; '.join(failures)}."
        raise AssertionError(message) from ExceptionGroup("The failures", list(failures.values()))
