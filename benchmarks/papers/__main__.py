"""Repeat the papers' experiments: python -m benchmarks.papers [winnow|itemsets|skat]..."""

import argparse
import sys
from importlib import import_module

from benchmarks.common import BenchmarkError

PAPERS = ("winnow", "itemsets", "skat")

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__.partition(":")[0])
    parser.add_argument("papers", nargs="*", metavar="|".join(PAPERS), help="default: all three")
    papers = parser.parse_args().papers or PAPERS
    for unknown in set(papers) - set(PAPERS):
        parser.error(f"unknown paper {unknown!r}")
    try:
        for paper in papers:
            print(f"# {paper}\n", flush=True)
            import_module(f"benchmarks.papers.{paper}").main()
    except BenchmarkError as error:
        sys.exit(str(error))
