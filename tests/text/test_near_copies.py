import numpy as np

from rubrika import Executor
from rubrika.text.analyser import Analyser
from rubrika.text.near_copies import find_near_copies, group_near_copies
from rubrika.text.stems import AnalyserSettings


def groups_of(word_lists):
    texts = [" ".join(f"w{word}" for word in words) for words in word_lists]
    return group_near_copies(find_near_copies(Analyser(AnalyserSettings(), "en").fit(texts), 0.7, Executor()))


def test_long_near_copies_are_grouped_and_strangers_are_not():
    random = np.random.default_rng(0)
    originals = random.integers(50_000, size=(100, 2000))
    edited = np.where(
        random.random(originals.shape) < 0.1, random.integers(50_000, size=originals.shape), originals
    )
    assert groups_of([*originals, *edited]).tolist() == [*range(100)] * 2


def test_a_long_chain_is_split_but_equal_texts_are_not():
    groups = groups_of([range(start, start + 40) for start in range(0, 1200, 4)] + [range(9000, 9020)] * 200)
    assert 2 <= np.bincount(groups[:300]).max() <= 10
    assert set(groups[300:]) == {300}
