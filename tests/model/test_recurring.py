import random

import pytest

import rubrika
from rubrika import Corpus, Document

WORDS, LABELS = [f"w{n}" for n in range(3000)], [f"r{n}" for n in range(20)]


def estimate(copies, alike=True):
    """Train on 600 texts that say nothing of their labels, and second records of some."""
    rng = random.Random(0)
    firsts = [(" ".join(rng.sample(WORDS, 30)), (rng.choice(LABELS),)) for _ in range(600)]
    seconds = [(text, labels if alike else (f"r{(int(labels[0][1:]) + 1) % 20}",)) for text, labels in firsts]
    corpus = Corpus([Document(str(n), *one) for n, one in enumerate(firsts + seconds[:copies])])
    summary = rubrika.train(corpus, recipe="fast", language="en").summary
    return summary.estimate.micro_f1, [note for note in summary.notes if "near-copy" in note]


def test_documents_that_come_twice_count_as_filed_like_their_copies():
    micro_f1, (note,) = estimate(40)
    assert micro_f1 == pytest.approx(80 / 640 + 560 / 640 / 20, abs=0.03)
    assert "80 of 640" in note


@pytest.mark.parametrize(
    "case", [(0,), (600,), (40, False)], ids=["none", "a file twice", "filed differently"]
)
def test_other_copies_do_not_flatter(case):
    micro_f1, notes = estimate(*case)
    assert micro_f1 < 0.09
    assert not notes
