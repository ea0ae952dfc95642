"""Making the C library give freed arrays back. It holds for the whole process, so only a command does it."""

import ctypes
import platform

# The parameters of mallopt(3).
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def return_freed_memory() -> None:
    """Call before any thread starts.

    Left alone, glibc keeps freed arrays of up to 32 MB in a heap for each thread, which adds a fifth or more
    to training's peak. NumPy asks for huge pages for large arrays, so mapping those afresh costs little.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 8 << 20)
        mallopt(_TRIM_THRESHOLD, 32 << 20)
