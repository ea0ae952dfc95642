"""What finding a document's nearest rubrics costs as the scheme grows: python -m benchmarks.nearest

The schemes are synthetic: unit vectors of 256 numbers around one topic for each 50 rubrics. A document lies
between three rubrics. The exact search compares it with every rubric, by the same kernel.
"""

import time

import numpy as np

from benchmarks.common import print_table
from rubrika.experts.neural.towers.nearest import Cells, Index, cells_of, find_centres
from rubrika.experts.neural.towers.settings import TowerSettings
from rubrika.experts.neural.towers.space import unit_vectors

SIZES, DOCUMENTS = (12_500, 50_000, 200_000), 1000


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def measure(count):
    random, settings = np.random.default_rng(0), TowerSettings()
    topics = random.standard_normal((count // 50, settings.width), np.float32)
    noise = random.standard_normal((count, settings.width), np.float32)
    rubrics = unit_vectors(topics[np.arange(count) // 50] + noise)
    own = random.integers(count, size=(DOCUMENTS, 3), dtype=np.int32)
    documents = unit_vectors(rubrics[own].sum(1) + noise[:DOCUMENTS] / settings.width**0.5)

    def build():
        centres = find_centres(rubrics, settings.probes)
        return Index(rubrics, centres, cells_of(rubrics, centres))

    index, building = timed(build)
    found, searching = timed(index.nearest, documents, settings.proposed, settings.probes)
    exact = timed(Cells(rubrics).nearest, documents[:200], settings.proposed)[1]
    each = (f"{1e6 * seconds:,.0f}" for seconds in (searching / DOCUMENTS, exact / 200))
    return f"{count:,}", *each, f"{(found.locate(own) >= 0).mean():.1%}", f"{building:.1f}"


if __name__ == "__main__":
    measure(5000)  # compiles
    header = ["rubrics", "µs for a document", "exact search", "its rubrics found", "building, s"]
    print_table(header, list(map(measure, SIZES)))
