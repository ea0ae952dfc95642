"""How kernels are compiled."""

import logging
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import config, njit
from numba.core import event

from rubrika.kernels.cache import Locator, compile_checked, find_cache, is_sound

# Reordered sums and fused multiplications are allowed; assuming that no infinity occurs is not.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
_SETTING = threading.Lock()
_FIRST_RUN = "Compiling for this machine; later runs skip this."
_EVERY_RUN = "Compiling for this machine. To do it only once, name a writable folder in NUMBA_CACHE_DIR."


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, keep the result on disk, and let it run beside other threads."""
    uncached = partial(njit, function, no_cfunc_wrapper=True, **_OPTIONS)
    everyones, is_writable = find_cache()
    if everyones is None or config.DISABLE_JIT:
        return uncached()
    folder = everyones / f"{function.__module__.removeprefix('rubrika.')}.{function.__name__}"
    if not is_writable and not is_sound(folder):  # damaged files could not be removed
        return uncached()
    # Numba reads the settings only now, so other packages' kernels stay where they are.
    with _SETTING:
        usual = config.CACHE_DIR, getattr(config, "CACHE_LOCATOR_CLASSES", "")
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{Locator.__module__}.Locator"
        try:
            compiled = uncached(cache=True)
        except RuntimeError:
            return uncached()
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual
    if not Path(compiled.stats.cache_path).is_relative_to(folder):  # it could not write there
        return uncached()
    compiled.compile = partial(compile_checked, compiled.compile, folder)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


@subroutine
def between(start: int, stop: int) -> range:
    """A range of unsigned numbers, which index an array without the check for negative ones."""
    return range(np.uint64(start), np.uint64(stop))


def start_without_blas() -> None:
    """Let Numba start as it does where SciPy is missing. Only for a command, before it starts a thread.

    With its first kernel Numba imports `scipy.linalg`, for a tenth of a second, to choose how to compile
    `np.convolve` and `np.correlate`. Everything else looks for BLAS when it is needed, and still finds it.
    """
    if "scipy.linalg" not in sys.modules:
        sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
        try:
            _nothing()
        finally:
            del sys.modules["scipy.linalg"]


@kernel
def _nothing() -> None:
    pass


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, event: Any) -> None:
        dispatcher = event.data["dispatcher"]
        if (
            not self.given
            and dispatcher is not _nothing
            and dispatcher.py_func.__module__.startswith("rubrika.")
        ):
            self.given = True
            logging.getLogger("rubrika").warning(_FIRST_RUN if find_cache().is_writable else _EVERY_RUN)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
