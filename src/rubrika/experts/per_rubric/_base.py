"""Kernels of `base.py`."""

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def restrict(documents: tuple, rows: Array, chosen: tuple, models: Array, places: Array, out: tuple) -> None:
    """Keep of each row the features that its model chose, renumbered. Equal models stand together."""
    starts, columns, values = documents
    chosen_starts, chosen_columns = chosen
    new_starts, new_columns, new_values = out
    at = 0
    for i in range(len(rows)):
        first, stop = chosen_starts[models[i]], chosen_starts[models[i] + 1]
        if i == 0 or models[i - 1] != models[i]:
            for q in range(first, stop):
                places[chosen_columns[q]] = q - first + 1
        for p in between(starts[rows[i]], starts[rows[i] + 1]):
            place = places[columns[p]]
            new_columns[at], new_values[at] = place - 1, values[p]
            at += place > 0
        new_starts[i + 1] = at
        if i + 1 == len(rows) or models[i + 1] != models[i]:
            for q in range(first, stop):
                places[chosen_columns[q]] = 0
