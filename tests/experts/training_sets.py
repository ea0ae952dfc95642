"""Training sets for testing an expert without the rest of the pipeline."""

import numpy as np

from rubrika import Executor, Scheme
from rubrika.experts.registry import EXPERTS
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.rows import Rows
from rubrika.model.recipes.files import read_recipe
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings


def training_set(texts, labels, scheme=None, *, folds=3, threads=1, negatives=()):
    """`labels` has each text's rubric ids. Every document is its own group, and shortlists every rubric."""
    scheme = scheme or Scheme.from_labels(label for row in labels for label in row)
    documents = Analyser(AnalyserSettings(), "en").fit(texts, Executor(1))
    documents.groups = np.arange(len(texts), dtype=np.int32)
    return TrainingSet(
        documents,
        Rows.from_lists([sorted(scheme.positions[label] for label in row) for row in labels], len(scheme)),
        scheme,
        np.array([str(row) for row in range(len(texts))], object),
        documents.groups % folds,
        Executor(threads),
        negatives,
        every_rubric(len(texts), len(scheme)),
    )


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


def every_rubric(documents, rubrics):
    return np.tile(np.arange(rubrics, dtype=np.int32), (documents, 1))


def new_expert(name, **settings):
    """Make an expert from settings as a recipe would give them."""
    return EXPERTS[name](read_recipe({"experts": {name: settings}}).experts[name].settings)


def all_scores(expert, documents):
    """Return documents by rubrics."""
    return expert.score(documents, every_rubric(len(documents), expert.rubric_count_))[..., 0]
