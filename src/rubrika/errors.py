"""The errors that a user can cause and mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class RubrikaError(Exception):
    """Bad input. The message names the file, the place, the cause and the remedy."""


class InputError(RubrikaError):
    """A corpus or another input file cannot be read as it is."""


class SchemeError(RubrikaError):
    """A scheme is inconsistent, or labels do not fit it."""


class RecipeError(RubrikaError):
    """A recipe or a setting is unknown, out of range or unfit for the corpus."""


class ModelError(RubrikaError):
    """A model file is damaged, foreign or too new."""


class MissingExtraError(RubrikaError):
    """An optional library is not installed."""


def offer_choices(given: str, choices: Iterable[str]) -> str:
    """Return the sentence that follows "unknown ...": the nearest choice, or all of them."""
    known = sorted(choices)
    if near := get_close_matches(given, known, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(known)}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, which is not installed. "
            f"In a clone of Rubrika, run: pip install '.[{extra}]'"
        ) from error
