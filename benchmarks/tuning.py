"""What tuning gains on a test side that it never sees.

python -m benchmarks.tuning [--seconds S] [--recipe NAME]... [CORPUS...]
"""

import argparse

import rubrika
from benchmarks.common import corpus_folder, print_table, scheme_files
from rubrika.studies.tuning import tune


def measure(name, recipe, seconds):
    folder = corpus_folder(name)
    corpus, test = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    scheme = rubrika.read_scheme(*files) if (files := scheme_files(folder)) else None
    before = rubrika.evaluate(rubrika.train(corpus, scheme, recipe=recipe), test)
    tuned = tune(corpus, scheme, recipe, seconds)
    after = rubrika.evaluate(rubrika.train(corpus, scheme, recipe=tuned.recipe), test)
    print(*tuned.lines(), sep="\n", end="\n\n", flush=True)
    figures = (
        f"{100 * getattr(before, key):.1f} to {100 * getattr(after, key):.1f}"
        for key in ("micro_f1", "macro_f1")
    )
    return [name, recipe, f"{tuned.seconds:.1f}", tuned.trials, len(tuned.changes), *figures]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["debtags-ru"])
    parser.add_argument("--recipe", action="append")
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    recipes = arguments.recipe or ["default", "svm"]
    rows = [measure(name, recipe, arguments.seconds) for name in arguments.corpora for recipe in recipes]
    print_table(["corpus", "recipe", "seconds", "trials", "changes", "micro-F1", "macro-F1"], rows)


if __name__ == "__main__":
    main()
