"""Kernels of `int8.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import kernel

ZERO = 128


@kernel
def quantise(rows: Array, out: Array, steps: Array) -> None:
    """Round each float32 row to bytes about ZERO, and note what one step of its bytes is worth."""
    bits, peak = rows.view(np.int32), np.empty(1, np.float32)
    for row in range(len(rows)):
        # Without its sign, a float orders as its bits do, and the maximum of integers vectorises.
        highest = np.int32(0)
        for column in range(rows.shape[1]):
            highest = max(highest, np.int32(bits[row, column] & np.int32(0x7FFFFFFF)))
        peak.view(np.int32)[0] = highest
        steps[row] = max(peak[0], np.float32(1e-12)) / np.float32(ZERO - 1)
        scale = np.float32(1) / steps[row]
        for column in range(rows.shape[1]):
            out[row, column] = np.uint8(np.int32(rows[row, column] * scale + np.float32(ZERO + 0.5)))
