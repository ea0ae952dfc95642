"""Sychra's experiments on Reuters-21578, through the code behind `rubrika experiment`.

The thesis's stop lists are not published. Ours have the same sizes, and are the words that most training
stories have. scikit-learn's list of English function words is tried beside them.
"""

import re
import tempfile
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.common import SHARED, BenchmarkError, print_table
from rubrika import read_corpus
from rubrika.model.recipes.files import read_recipe
from rubrika.studies.winnow_thesis.config import Setup, Variables
from rubrika.studies.winnow_thesis.experiment import run_experiments

FILES = tuple(sorted((SHARED / "corpora" / "reuters21578").glob("reut2-*")))
STOP_LIST_SIZES = (39, 66, 76, 154, 250, 319, 544, 568)
# By split: alfa and minPrecision, then the thesis's figures for Positive and Balanced.
THESIS = {"lewis": (1.2, 95, 51.02, 69.30), "apte": (1.1, 90, 60.6, 76.71), "sychra": (1.3, 95, 62.2, 79.23)}
FIGURES = ["rounds", "micro P", "micro R", "micro (P+R)/2", "macro (P+R)/2", "true break-even"]


def setup(split="sychra", *, training_files=15, stop_list=None, **changes):
    """The thesis's best settings for a split, with changes. Beta is tied to alfa, as it was there."""
    alfa, min_precision, *_ = THESIS[split]
    values = {"alfa": alfa, "min_precision": min_precision, "weight_type": "sqrt"}
    if split != "sychra":
        values |= {"split_used": split, "min_document_length": 0}
    values |= changes
    variables = Variables(beta=round(2 - values["alfa"], 6), **values)
    return Setup(FILES[:training_files], FILES[training_files:], (stop_list,) if stop_list else (), variables)


def report(title, header, rows):
    """Run and print rows that are some cells and then a setup."""
    print(f"## {title}\n")
    table = []
    for row, outcome in zip(rows, run_experiments(row[-1] for row in rows), strict=True):
        overall = outcome.overall
        figures = *overall[:2], overall.micro_mean, overall.macro_mean, outcome.break_even
        documents = f"{outcome.training_documents:,} / {outcome.test_documents:,}"
        table.append([*row[:-1], documents, len(outcome.precisions), *(f"{one:.1f}" for one in figures)])
    print_table([*header, "documents", *FIGURES], table)


def splits():
    recipe = read_recipe("winnow").experts["winnow"].settings
    low, high = recipe.threshold_range
    long = {"alfa": recipe.promotion, "min_precision": recipe.min_precision}
    wide = long | {"theta_minus": low, "theta_plus": high}
    rows = []
    for split, (_, _, positive, balanced) in THESIS.items():
        plain = {"use_balanced": False, "min_precision": 75}
        rows += [
            (split, "Positive", positive, setup(split, **plain)),
            (split, "Positive, normalised", None, setup(split, **plain, normalise=True)),
            (split, "Balanced", balanced, setup(split)),
            (split, "Balanced, range 0.7-1.3", None, setup(split, **long, theta_minus=0.7, theta_plus=1.3)),
            (split, f"Balanced, range {low}-{high}", None, setup(split, **wide)),
            (split, f"Balanced, range {low}-{high}, discarding", None, setup(split, **wide, discard=True)),
        ]
    report("The three splits", ["split", "method", "thesis"], rows)


def promotion():
    thesis = {1.1: 68.28, 1.2: 69.30, 1.3: 69.27}
    rows = [("lewis", alfa, figure, setup("lewis", alfa=alfa)) for alfa, figure in thesis.items()]
    rows += [("sychra", alfa, None, setup(alfa=alfa)) for alfa in (1.1, 1.2, 1.3, 1.4, 1.5)]
    report("Alfa", ["split", "alfa", "thesis"], rows)


def stopping():
    rows = [
        (name, precision, setup(alfa=1.1, use_balanced=name == "Balanced", min_precision=precision))
        for name, precisions in (("Balanced", (80, 90, 95, 100)), ("Positive", (70, 80, 90)))
        for precision in precisions
    ]
    report("The stop rule, at alfa 1.1", ["method", "minPrecision"], rows)


def strengths():
    report(
        "Strength", ["strength"], [(kind, setup(weight_type=kind)) for kind in ("binary", "count", "sqrt")]
    )


def stop_lists():
    stories = (set(re.findall("[a-z]+", story.full_text.lower())) for story in read_corpus(*FILES[:15]))
    frequencies = Counter(word for words in stories for word in sorted(words))
    lists = {
        f"{size} commonest": [word for word, _ in frequencies.most_common(size)] for size in STOP_LIST_SIZES
    }
    lists[f"{len(ENGLISH_STOP_WORDS)} of scikit-learn"] = sorted(ENGLISH_STOP_WORDS)
    with tempfile.TemporaryDirectory() as folder:
        rows = [("none", setup(min_document_length=0))]
        for name, words in lists.items():
            (path := Path(folder, name)).write_text("\n".join(words))
            rows.append((name, setup(stop_list=path, min_document_length=0)))
        report("Stop lists, on the same documents", ["stop list"], rows)


def ratios():
    rows = [
        (f"{files}:{len(FILES) - files}", setup(training_files=files)) for files in (6, 11, 14, 16, 18, 20)
    ]
    report("Training files to test files", ["ratio"], rows)


def main():
    if len(FILES) != 22:
        raise BenchmarkError(
            f"The 22 files of Reuters-21578 are not in {SHARED / 'corpora' / 'reuters21578'}."
        )
    for study in (splits, promotion, stopping, strengths, stop_lists, ratios):
        study()
