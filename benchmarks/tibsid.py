"""The default recipe on TIB-SID, beside the best published figures: python -m benchmarks.tibsid [--dev]

One model learns from the train and dev sides of the English and German records, and ranks the subjects of
both test sides. With --dev it learns from the train sides and ranks the dev sides; choose settings there.
"""

import argparse
import tempfile
from math import log2
from pathlib import Path
from statistics import fmean

import rubrika
from benchmarks.common import RUBRIKA, THREADS, corpus_folder, megabytes, print_table, time_command

LANGUAGES = {"English": "tibsid-en-gnd", "German": "tibsid-de-gnd"}
PUBLISHED = (0.602, 0.665, 0.564, 0.624, None, None, None)
"""The best in each column among the results of github.com/sciknoworg/tib-sid."""
DIFFERENCES = """The settings differ. The published systems chose among the whole GND, with its synonyms.
Rubrika is given only the preferred German names of the 38,267 subjects that the train and dev sides use.
So it has fewer wrong subjects to choose from, and every other subject of a test record counts as a miss."""


def ndcg(ranked, true, k):
    """With binary gains."""
    gained = sum(1 / log2(place + 2) for place, id_ in enumerate(ranked[:k]) if id_ in true)
    return gained / sum(1 / log2(place + 2) for place in range(min(len(true), k)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true")
    learnt, scored = (["train"], "dev") if parser.parse_args().dev else (["train", "dev"], "test")
    folders = {language: corpus_folder(name) for language, name in LANGUAGES.items()}
    sides = [folder / f"{side}.jsonl.gz" for folder in folders.values() for side in learnt]
    with tempfile.TemporaryDirectory() as work:
        path, scheme = Path(work, "tibsid.rubrika"), folders["German"] / "rubrics-benchmark.tsv"
        timing = time_command(
            [*RUBRIKA, "train", *sides, "--scheme", scheme, "-o", path, "--threads", THREADS]
        )
        model, size = rubrika.load(path), megabytes(path)

    records = {}
    for language, folder in folders.items():
        corpus = rubrika.read_corpus(folder / f"{scored}.jsonl.gz")
        records[language] = [
            ([rubric.id for rubric in result.rubrics], set(result.assigned), set(document.labels))
            for document, result in zip(corpus, model.stream(corpus, top=100), strict=True)
            if document.labels
        ]
    every = [record for some in records.values() for record in some]
    columns = [(every, 5), (every, 20), *((some, k) for k in (5, 20) for some in records.values())]
    figures = [fmean(ndcg(ranked, true, k) for ranked, _, true in some) for some, k in columns]
    figures.append(fmean(len(true.intersection(ranked)) / len(true) for ranked, _, true in every))
    by_language = [f"@{k} {language}" for k in (5, 20) for language in LANGUAGES]
    rows = [["Rubrika", *(f"{figure:.3f}" for figure in figures)]]
    print_table(
        ["nDCG", "@5", "@20", *by_language, "recall at 100"],
        rows + [["best published", *PUBLISHED]] * (scored == "test"),
    )
    micro_f1 = 2 * sum(len(made & true) for _, made, true in every)
    micro_f1 /= sum(len(made) + len(true) for _, made, true in every)
    print(
        f"{len(every):,} records. Micro-F1 {micro_f1:.1%}; estimated {model.summary.estimate.micro_f1:.1%}."
    )
    print(
        f"Training on {model.summary.documents:,}: {timing.seconds:.0f} s, "
        f"{timing.cpu_seconds:.0f} s of CPU, {timing.peak_mb:,.0f} MB at its peak. "
        f"The model has {size:.0f} MB.\n\n{DIFFERENCES}"
    )


if __name__ == "__main__":
    main()
