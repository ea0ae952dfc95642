"""A synthetic news corpus: each rubric has words of its own, mixed with common ones."""

import random

from rubrika.corpus.corpus import Corpus, Document
from rubrika.scheme.scheme import Rubric, Scheme

TOPICS = {
    "wheat": ("Wheat", "grain", "wheat flour bushel harvest bread milling durum sowing acreage"),
    "maize": ("Maize", "grain", "maize corn cob ethanol silage kernel feedlot starch hybrid"),
    "oil": ("Crude oil", "energy", "crude oil barrel refinery opec tanker drilling petroleum offshore"),
    "gas": ("Natural gas", "energy", "natural gas pipeline methane liquefied terminal heating cubic valve"),
    "rates": (
        "Interest rates",
        "finance",
        "interest rates bank lending inflation deposit mortgage yield bond",
    ),
    "shares": ("Shares", "finance", "shares dividend stock investor listing broker equity portfolio profit"),
}
COMMON = (
    "the of and in to a said on for that with was by officials week market report today year new "
    "after government company month expected figures country spokesman prices trade higher lower"
)


def sample_scheme() -> Scheme:
    parents = [Rubric(id_, {"en": id_.title()}) for id_ in ("grain", "energy", "finance")]
    return Scheme(parents + [Rubric(id_, {"en": name}, (up,)) for id_, (name, up, _) in TOPICS.items()])


def sample_corpus(size: int, seed: int = 0, single: bool = False) -> Corpus:
    """Documents with one or two rubrics each, or exactly one if `single`."""
    rng = random.Random(seed)
    documents = []
    for number in range(size):
        labels = rng.sample(sorted(TOPICS), 1 if single or rng.random() < 0.7 else 2)
        words = rng.choices(COMMON.split(), k=rng.randint(15, 30))
        for label in labels:
            words += rng.choices(TOPICS[label][2].split(), k=rng.randint(4, 7))
        words += [rng.choice(topic[2].split()) for topic in rng.sample(list(TOPICS.values()), 1)]
        rng.shuffle(words)
        documents.append(Document(f"{seed}-{number}", " ".join(words).capitalize() + ".", tuple(labels)))
    return Corpus(documents)
