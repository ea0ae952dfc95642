"""Install the peers, run them beside Rubrika, score all alike, and print the figures and the targets.

Examples:
  python -m benchmarks.peers r90 debtags-en
  python -m benchmarks.peers ../corpora/news --tools rubrika napkinxc annif
  python -m benchmarks.peers debtags-en --reuse --tools rubrika    # beside the peers' saved figures
  python -m benchmarks.peers debtags-en --reuse                    # run nothing
"""

import argparse
import sys

from benchmarks.common import WORK, BenchmarkError
from benchmarks.peers.corpora import Benchmark
from benchmarks.peers.product import measure_compiling
from benchmarks.peers.report import print_compiling, print_report
from benchmarks.peers.scoring import score
from benchmarks.peers.tools import TOOLS, measure, recall, record


def compare(corpus, named, reuse):
    """Print one corpus's report. Return whether every tool that was run ended well."""
    to_run = named or ([] if reuse else [name for name, tool in TOOLS.items() if tool.suits(corpus)])
    labels = [row["labels"] for row in corpus.test]
    measurements = {}
    for name, tool in TOOLS.items():
        path, measurement = corpus.work / f"{name}.json", None
        if name in to_run:
            print(f"{corpus.name}: running {tool.title}", file=sys.stderr)
            try:
                measurement = record(path, measure(name, corpus))
            except BenchmarkError as error:
                print(f"{corpus.name}: {tool.title} failed. {error}", file=sys.stderr)
        elif reuse:
            measurement = recall(path)
        if measurement:
            measurements[name] = measurement | score(
                labels, measurement["rankings"], tool.cut, measurement.get("assigned")
            )
    print_report(corpus.name, measurements)
    return set(to_run) <= measurements.keys()


def main(arguments=None):
    parser = argparse.ArgumentParser(
        "python -m benchmarks.peers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "corpora", nargs="+", metavar="CORPUS_FOLDER", help="has train.jsonl.gz and test.jsonl.gz"
    )
    parser.add_argument(
        "--tools", nargs="+", choices=TOOLS, help="what to run; default: all that suit the corpus"
    )
    parser.add_argument(
        "--reuse", action="store_true", help="run only the named tools; print the rest as saved"
    )
    parser.add_argument("--compiling", action="store_true", help="also time compiling, as a whole run does")
    options = parser.parse_args(arguments)
    try:
        corpora = [Benchmark(name) for name in options.corpora]
        ended_well = [compare(corpus, options.tools, options.reuse) for corpus in corpora]
        if options.compiling or not (options.tools or options.reuse):
            print_compiling(record(WORK / "compiling.json", measure_compiling()))
        elif options.reuse and (measurement := recall(WORK / "compiling.json")):
            print_compiling(measurement)
    except BenchmarkError as error:
        parser.exit(2, f"Error: {error}\n")
    return 0 if all(ended_well) else 1


if __name__ == "__main__":
    sys.exit(main())
