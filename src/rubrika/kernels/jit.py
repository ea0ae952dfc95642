"""How kernels are compiled."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import config, njit
from numba.core import event

from rubrika.kernels.cache import cache_folder, compile_checked

# Reordered sums and fused multiplications are allowed; assuming that no infinity occurs is not.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
_SETTING = threading.Lock()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, keep the result on disk, and let it run beside other threads."""
    uncached = partial(njit, function, no_cfunc_wrapper=True, **_OPTIONS)
    if (everyones := cache_folder()) is None or config.DISABLE_JIT:
        return uncached()
    folder = everyones / f"{function.__module__.removeprefix('rubrika.')}.{function.__name__}"
    # Numba reads the setting only now, so other packages' kernels stay where they are.
    with _SETTING:
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            compiled = uncached(cache=True)
        except RuntimeError:
            return uncached()
        finally:
            config.CACHE_DIR = usual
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


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("rubrika."):
            self.given = True
            logging.getLogger("rubrika").warning("Compiling for this machine; later runs skip this.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
