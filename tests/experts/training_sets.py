"""Training sets for testing an expert without the rest of the pipeline."""

import numpy as np

from rubrika.testing.training_sets import every_rubric, new_expert, training_set

__all__ = ["all_scores", "corpus_set", "every_rubric", "new_expert", "random_set", "training_set"]


def corpus_set(corpus, scheme=None, **options):
    return training_set([doc.text for doc in corpus], [doc.labels for doc in corpus], scheme, **options)


def random_set(documents=150, rubrics=20, words=300, length=25, **options):
    """A noisy corpus in which each rubric favours five words, and a document has up to three rubrics."""
    rng = np.random.default_rng(0)
    texts, labels = [], []
    for _ in range(documents):
        chosen = rng.choice(rubrics, rng.integers(4), replace=False)
        terms = [*rng.integers(words, size=rng.integers(length // 2, length))]
        terms += [5 * rubric + term for rubric in chosen for term in rng.integers(5, size=4)]
        texts.append(" ".join(f"w{term}" for term in terms))
        labels.append([f"r{rubric:02}" for rubric in chosen])
    return training_set(texts, labels, **options)


def all_scores(expert, documents):
    """Return documents by rubrics."""
    return expert.score(documents, every_rubric(len(documents), expert.rubric_count_))[..., 0]
