"""The language identifier, py3langid.

Its own loader takes a third of a second and 70 MB in every process, and needs a temporary file, which a
read-only server cannot make. So its tables are unpacked once into the user's cache, and mapped from there.
"""

import lzma
from contextlib import suppress
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np

from rubrika._util.files import atomic_path
from rubrika.kernels.arrays import Array
from rubrika.kernels.cache import user_cache

_TABLES = "ptc", "pc", "classes", "nextmove", "nextmove_row", "out_feat"


@cache
def language_identifier(*, probabilities: bool = False) -> Any:
    from py3langid.langid import LanguageIdentifier

    weights, priors, classes, *automaton = _tables()
    moves, rows, features = (table.data for table in automaton)
    return LanguageIdentifier(weights, priors, classes.tolist(), moves, features, probabilities, tk_row=rows)


@cache
def _tables() -> list[Array]:
    from py3langid import __version__
    from py3langid.langid import MODEL_DIR, MODEL_FILE

    folder = f"py3langid-{__version__}"
    with suppress(OSError, ValueError, EOFError):  # not there yet, or damaged
        return [np.asarray(np.load(user_cache() / folder / f"{name}.npy", "r")) for name in _TABLES]
    packed = np.load(BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes())))
    tables = [packed[name] for name in _TABLES]
    with suppress(OSError):
        (user_cache() / folder).mkdir(parents=True, exist_ok=True)
        for name, table in zip(_TABLES, tables, strict=True):
            with atomic_path(user_cache() / folder / f"{name}.npy") as draft:
                np.save(draft, table)
    return tables
