"""Hynek and Ježek's experiments on Reuters-21578, with the recipe `itemsets`.

As in the paper, precision and recall leave out the documents on which the classifier abstains, and M is
their share. The paper's split and stop list are not published: here every fourth story is a test story,
and the stop list is scikit-learn's.
"""

import time
from collections import Counter
from itertools import product

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import rubrika
from benchmarks.common import SHARED, BenchmarkError, corpus_folder, print_table
from rubrika.quality import metrics

# The paper's Q on the training side, and its P, R, Q and M on the test side, by PC1, MPD and PAT.
PAPER = dict(
    zip(
        product((20, 40), (10, 20, 30), (40, 65, 90)),
        [
            (92.08, 85.59, 93.52, 89.56, 2.61),
            (91.72, 89.05, 90.46, 89.75, 2.61),
            (90.81, 90.21, 87.70, 88.96, 2.61),
            (89.54, 82.33, 95.43, 88.88, 0),
            (89.90, 87.86, 91.58, 89.72, 0),
            (88.02, 90.13, 87.88, 89.01, 0),
            (86.64, 79.09, 94.85, 86.97, 0),
            (87.27, 84.87, 91.15, 88.01, 0),
            (87.11, 86.82, 85.78, 86.30, 0),
            (92.28, 84.03, 95.79, 89.91, 0),
            (93.09, 90.03, 93.18, 91.61, 0),
            (91.63, 91.75, 89.48, 90.61, 0),
            (89.52, 80.90, 95.86, 88.38, 0),
            (90.92, 88.49, 92.24, 90.36, 0),
            (89.24, 90.08, 88.32, 89.20, 0),
            (86.83, 78.85, 94.99, 86.92, 0),
            (87.28, 85.18, 91.22, 88.20, 0),
            (87.35, 87.08, 85.99, 86.54, 0),
        ],
        strict=True,
    )
)
VARIANTS = {
    "the recipe: single terms": {},
    "pairs too": {"max_size": 2},
    "pairs within 10 words": {"max_size": 2, "window": 10},
    "pairs within 10 words, twice": {"max_size": 2, "window": 10, "occurrences": 2},
    "pairs and triples": {"max_size": 3},
    "PC1 as a percentage of the best weight": {"selection": "percent"},
}


def read_stories():
    folder = SHARED / "corpora" / "reuters21578"
    if not folder.is_dir():
        raise BenchmarkError(f"Reuters-21578 is not in {folder}.")
    return [replace(story, metadata={}) for story in rubrika.read_corpus(folder) if story.labels]


def sides(stories, *, largest=None, least=0, quarter=3):
    """Keep the stories of the chosen classes, and divide them 3:1."""
    sizes = Counter(label for story in stories for label in story.labels)
    classes = {label for label, size in sizes.most_common(largest) if size >= least}
    kept = [replace(story, labels=tuple(filter(classes.__contains__, story.labels))) for story in stories]
    kept = [story for story in kept if story.labels]
    training = [story for row, story in enumerate(kept) if row % 4 != quarter]
    return rubrika.Corpus(training), rubrika.Corpus(kept[quarter::4])


def train(corpus, stop_words=ENGLISH_STOP_WORDS, **changes):
    settings = {f"experts.itemsets.{key}": value for key, value in changes.items()}
    # Percent-of-best needs no held-out scores, so the folds are spared.
    settings |= {"analyser.stop_words": sorted(stop_words), "validation.method": "resubstitution"}
    settings["policy.out_of_domain"] = False  # so that M counts abstentions alone
    return rubrika.train(corpus, recipe="itemsets", settings=settings, language="en")


def figures(model, corpus):
    """Return P, R and Q averaged over documents, then M, then micro-averaged Q; all in percent."""
    evaluation = rubrika.evaluate(model, corpus)
    truth, assigned = evaluation.outcomes.truth, evaluation.outcomes.assigned
    decided = np.flatnonzero(assigned.sum(1))
    each = metrics.per_document(truth[decided], assigned[decided])
    pooled = metrics.micro(truth[decided], assigned[decided])
    means = [(quality.precision + quality.recall) / 2 for quality in (each, pooled)]
    return [100 * share for share in (each.precision, each.recall, means[0], evaluation.unassigned, means[1])]


def cells(numbers):
    return [f"{number:.2f}" for number in numbers]


def ten_largest(stories):
    training, test = sides(stories, largest=10)
    print(f"## The ten largest classes: {len(training):,} and {len(test):,} stories\n")
    train(test)  # loads the kernels
    rows = [["the paper", "91.90", None, None, "91.36", None, None, None]]
    for name, changes in (VARIANTS | {"single terms, no stop list": {"stop_words": ()}}).items():
        start = time.process_time()
        model = train(training, **changes)
        seconds = time.process_time() - start
        rows.append([name, *cells([figures(model, training)[2], *figures(model, test), seconds])])
    print_table(["itemsets", "Q train", "P", "R", "Q", "M", "micro Q", "CPU seconds to train"], rows)
    quarters = [sides(stories, largest=10, quarter=quarter) for quarter in range(4)]
    qualities = [figures(train(training), test)[2] for training, test in quarters]
    listed = ", ".join(cells(qualities))
    print(f"Q with each quarter as the test side: {listed}; mean {np.mean(qualities):.2f}.\n")


def small_rubrics():
    """The recipe's two guards against the paper's plain weight, on a corpus that has rare rubrics."""
    training, test = (
        rubrika.read_corpus(corpus_folder("r90") / f"{side}.jsonl.gz") for side in ("train", "test")
    )
    print("## All 90 topics of r90\n")
    rows = []
    for name, changes in {
        "the recipe": {},
        "the paper's weight": {"min_documents": 1, "least_size": 1},
    }.items():
        evaluation = rubrika.evaluate(train(training, (), **changes), test)
        rows.append([name, *cells(100 * share for share in (evaluation.micro_f1, evaluation.macro_f1))])
    print_table(["itemsets", "micro-F1", "macro-F1"], rows)


def grid(stories, **classes):
    training, test = sides(stories, **classes)
    print(
        f"## The grid on {len(set(training.labels()))} classes: {len(training):,} and {len(test):,} stories\n"
    )
    rows = []
    for (keep, min_percent, percent_of_best), paper in PAPER.items():
        chosen = {"keep": keep, "min_percent": min_percent, "percent_of_best": percent_of_best}
        model = train(training, **chosen, min_documents=1, least_size=1)
        ours = [figures(model, training)[2], *figures(model, test)]
        beside = [f"{own:.1f} ({theirs:.1f})" for own, theirs in zip(ours, paper, strict=False)]
        rows.append([keep, min_percent, percent_of_best, *beside, f"{ours[-1]:.1f}"])
    print("The paper's figures are in brackets.\n")
    print_table(["PC1", "MPD", "PAT", "Q train", "P", "R", "Q", "M", "micro Q"], rows)


def main():
    stories = read_stories()
    ten_largest(stories)
    grid(stories, largest=10)
    grid(stories, least=50)
    small_rubrics()
