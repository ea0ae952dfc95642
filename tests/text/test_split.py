import numpy as np
import pytest

from rubrika import Executor
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from tests.samples import sample_corpus

TEXTS = ["", "Žluťoučký KŮŇ\nC++ 日本語", *(document.text for document in sample_corpus(60))]


def new_analyser():
    return Analyser(AnalyserSettings(stop_words=("the",)), "en", keeps_texts=True)


@pytest.mark.parametrize("seed", range(5))
def test_neither_cuts_nor_dropped_texts_leave_a_trace(seed):
    rng = np.random.default_rng(seed)
    kept = rng.random(len(TEXTS)) < seed / 4
    whole, pieced = new_analyser(), new_analyser()
    blocks = [
        pieced.split([TEXTS[row] for row in rows]).take(np.flatnonzero(kept[rows]))
        for rows in np.split(np.arange(len(TEXTS)), np.sort(rng.integers(0, len(TEXTS), 4)))
    ]
    expected = whole.fit([TEXTS[row] for row in np.flatnonzero(kept)])
    documents = pieced.fit_split(blocks, Executor(1))
    for name in ("starts", "terms", "first_lines", "texts"):
        np.testing.assert_array_equal(getattr(documents, name), getattr(expected, name))
    np.testing.assert_equal(pieced.state(), whole.state())
