"""How kernels are compiled.

Numba's cache notices an edit to a kernel's own file only. After editing this package, run `make clean`.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Reordered sums and fused multiplications are allowed; assuming that no infinity occurs is not.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all of Numba's compiler, which takes a quarter second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, keep the result on disk, and let it run beside other threads."""
    compiled = njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder can be written
        compiled._cache = _QuickCache(function)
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
