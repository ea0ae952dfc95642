"""What each setting of the analyser is worth, in many languages, in mixed collections and with metadata.

The texts are Debian's translations of the package descriptions on the training side of debtags-en.
On Debian 12 with only `bookworm main` among its sources:

    mkdir -p lists/partial
    apt-get update -o Dir::State::Lists=$PWD/lists -o Acquire::GzipIndexes=false \\
        -o Acquire::Languages=da,de,fi,fr,it,ko,sk,uk
    python -m benchmarks.languages lists
"""

import argparse
import hashlib
import re
import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import rubrika
from benchmarks.common import SHARED, print_table, read_rows
from rubrika import Corpus, Document

DEBTAGS = SHARED / "corpora" / "debtags-en"
FOLDS, RESAMPLES = 4, 1000
# A collection is the languages that its documents take turns in. Beside it is the setting to switch off.
CASES = {
    "de": ("compounds", False),
    "da": ("compounds", False),
    "fi": ("compounds", False),
    "ko": ("compounds", False),
    "uk": ("truncate", 0),
    "sk": ("truncate", 0),
    "en+de": ("compounds", False),
    "en+da": ("compounds", False),
    "en+fr+it": ("truncate", 0),
    "en": ("double_colons", False),
    "metadata": ("fields", []),
    "metadata read once": ("field_repeats", 1),
    "metadata never hidden": ("fields_hidden", 0),
    "metadata, then text alone": ("fields_hidden", 0),
    "metadata never read, then text alone": ("fields", []),
}


def read_packages(lists, ending):
    """Return the paragraphs of one of APT's lists, by package."""
    (path,) = lists.glob(f"*{ending}")
    paragraphs = path.read_text("utf-8", "replace").split("\n\n")
    fields = (dict(re.findall(r"^(\S+): (.*(?:\n .*)*)", one, re.MULTILINE)) for one in paragraphs)
    return {one["Package"]: one for one in fields if "Package" in one}


def read_descriptions(lists, language):
    return {
        name: re.sub(r"\n (\.$)?", "\n", fields[f"Description-{language}"], flags=re.MULTILINE)
        for name, fields in read_packages(lists, f"Translation-{language}").items()
    }


def metadata_of(package):
    return {
        "keywords": package.get("Section", ""),
        "author": package.get("Maintainer", "").partition(" <")[0],
        "publisher": re.sub(r"^\w+://(www\.)?|/.*", "", package.get("Homepage", "")),
    }


def collection(case, lists, packages, most):
    """Return the documents, and for each a number that all the packages of its source share."""
    rows = {row["id"]: row for row in read_rows(DEBTAGS / "train.jsonl.gz") if row["id"] in packages}
    has_metadata = case.startswith("metadata")
    english = {name: row["text"] for name, row in rows.items()}
    languages = ["en"] if has_metadata else case.split("+")
    texts = [english if language == "en" else read_descriptions(lists, language) for language in languages]
    sources = {
        name: int(hashlib.sha256(packages[name].get("Source", name).split()[0].encode()).hexdigest()[:12], 16)
        for name in rows
        if all(name in one for one in texts)
    }
    names = sorted(sources, key=sources.get)[:most]
    documents = [
        Document(
            name,
            texts[sources[name] // FOLDS % len(texts)][name],
            labels=tuple(rows[name]["labels"]),
            metadata=metadata_of(packages[name]) if has_metadata else {},
        )
        for name in names
    ]
    return Corpus(documents), np.array([sources[name] for name in names])


def cross_validate(corpus, sources, settings, text_alone):
    """Return micro-F1's numerator and denominator for each source, and the models' own mean estimate."""
    scheme, tallies = rubrika.read_scheme(DEBTAGS / "rubrics.tsv"), np.zeros((len(corpus), 2))
    estimates = []
    for fold in range(FOLDS):
        held = sources % FOLDS == fold
        model = rubrika.train(corpus.take(np.flatnonzero(~held)), scheme, settings=settings, threads=1)
        estimates.append(model.summary.estimate.micro_f1)
        unseen = corpus.take(np.flatnonzero(held))
        if text_alone:
            unseen = Corpus([replace(document, metadata={}) for document in unseen])
        tallies[held] = [
            (2 * len({*result.assigned} & {*document.labels}), len(result.assigned) + len(document.labels))
            for result, document in zip(model.classify(unseen), unseen, strict=True)
        ]
    groups = np.unique(sources, return_inverse=True)[1]
    return np.stack([np.bincount(groups, column) for column in tallies.T], 1), 100 * np.mean(estimates)


def micro_f1(tallies):
    sums = tallies.sum(-2)
    return 100 * sums[..., 0] / sums[..., 1]


def compare(case, corpus, sources):
    setting, off = CASES[case]
    text_alone = case.endswith("text alone")
    without, _ = cross_validate(corpus, sources, {f"analyser.{setting}": off}, text_alone)
    default, estimate = cross_validate(corpus, sources, {}, text_alone)
    print(f"{case}: the default's own held-out estimate is {estimate:.1f}.", file=sys.stderr)
    draws = np.random.default_rng(0).integers(len(default), size=(RESAMPLES, len(default)))
    low, high = np.quantile(micro_f1(default[draws]) - micro_f1(without[draws]), [0.025, 0.975])
    gain = f"{micro_f1(default) - micro_f1(without):+.1f} ({low:+.1f} to {high:+.1f})"
    scores = f"{micro_f1(without):.1f}", f"{micro_f1(default):.1f}"
    return case, f"{len(corpus):,}", f"`{setting}`", *scores, gain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="a folder with Packages and Translation-*, uncompressed")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--documents", type=int, default=5000, help="the most in a collection")
    options = parser.parse_args()
    packages = read_packages(options.lists, "Packages")
    print_table(
        ["collection", "documents", "setting", "without", "default", "gain (95% interval)"],
        [
            compare(case, *collection(case, options.lists, packages, options.documents))
            for case in options.cases
        ],
    )


if __name__ == "__main__":
    main()
