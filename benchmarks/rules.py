"""Rule mining beside mlxtend, efficient-apriori and pyfim: python -m benchmarks.rules [peers|command]..."""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import (
    ROOT,
    RUBRIKA,
    THREADS,
    BenchmarkError,
    corpus_folder,
    print_table,
    read_rows,
    time_command,
    write_rows,
)
from benchmarks.peers.installing import install
from benchmarks.peers.miners import MINERS, digest
from rubrika.executor import Executor
from rubrika.kernels.rows import Rows
from rubrika.mining.apriori import Search, apriori, least_documents
from rubrika.mining.association import positive_rules
from rubrika.mining.transactions import Transactions
from rubrika.studies.rules.mining import mine_rules
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings

# No rule's confidence is exactly this, where rounding would decide.
CONFIDENCE = 0.60001
# The largest share of documents that a word may be in, the support, and the largest size.
TASKS = [(0.25, 0.04, 3), (0.25, 0.02, 3), (1, 0.3, 20)]
COMMANDS = {
    "among terms": [],
    "within 5 words": ["--window", 5],
    "among rubrics": ["--among", "rubrics"],
    "terms to rubrics": ["--among", "terms-to-rubrics"],
    "negative": ["--negative", "--max-size", 2],
    "among terms, all saved": ["--format", "jsonl"],
}


def stories():
    return read_rows(corpus_folder("r90") / "train.jsonl.gz")


def bags_of(texts, max_share):
    """Return the items that `mine_rules` sees in each text."""
    analyser = Analyser(AnalyserSettings(), "en")
    counts = analyser.fit(texts).counts()
    kept = analyser.frequencies().counts <= max_share * len(texts)
    kept &= [not word.isdecimal() for word in analyser.vocabulary.spellings]
    counts = counts.where(kept[counts.columns])
    return [counts.row(row)[0].tolist() for row in range(len(texts))], analyser.vocabulary.spellings


def best_of_three(work):
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def ours(texts, bags, words, max_share, support, max_size):
    """Return the seconds from lists of items to arrays, those from raw text to records, and the rules."""

    def from_items():
        transactions = Transactions.of_rows(Rows.from_lists(bags, len(words)))
        frequent = apriori(transactions, least_documents(support, len(bags)), Search(max_size), Executor(1))
        rules = positive_rules(frequent, len(bags), CONFIDENCE)
        return rules.confidence, rules.lift

    options = {
        "max_share": max_share,
        "min_support": support,
        "max_size": max_size,
        "min_confidence": CONFIDENCE,
    }
    seconds, (confidences, _) = best_of_three(from_items)
    whole, records = best_of_three(lambda: list(mine_rules(texts, language="en", threads=THREADS, **options)))
    np.testing.assert_allclose(np.sort(confidences), sorted(rule.confidence for rule in records))
    numbers = {word: number for number, word in enumerate(words)}
    rules = [
        ([*map(numbers.get, r.antecedent)], [*map(numbers.get, r.consequent)], r.documents) for r in records
    ]
    return seconds, whole, rules


def peers(folder):
    python, texts, rows = install("miners") / "python", [story["text"] for story in stories()], []
    for max_share, support, max_size in TASKS:
        bags, words = bags_of(texts, max_share)
        seconds, whole, rules = ours(texts, bags, words, max_share, support, max_size)
        task, report = folder / "task.json", folder / "report.json"
        task.write_text(json.dumps([bags, support, CONFIDENCE, max_size]))
        rows.append([max_share, support, max_size, f"{len(rules):,}", f"{seconds:.3f}", f"{whole:.2f}"])
        for name in MINERS:
            time_command([python, "-m", "benchmarks.peers.miners", name, task], output=report, cwd=ROOT)
            theirs = json.loads(report.read_text())
            expected = digest(rule for rule in rules if name != "pyfim" or len(rule[1]) == 1)
            agreement = "" if theirs["digest"] == expected else f"; differs, {theirs['rules']:,} rules"
            rows[-1].append(f"{theirs['seconds']:.2f} ({theirs['seconds'] / seconds:.0f}x{agreement})")
            print(f"Support {support}, {name}: {rows[-1][-1]}", file=sys.stderr)
    print("Seconds to find all rules. Each peer's rules and counts equal ours, unless it says otherwise.")
    print("pyfim finds only those with one item on the right.\n")
    print_table(["max share", "support", "max size", "rules", "Rubrika", "from raw text", *MINERS], rows)


def command(folder):
    """The larger corpus has each story ten times, with a tenth of its words dropped at random."""
    rng, rows = random.Random(0), stories()
    copies = (
        row
        | {
            "id": f"{row['id']}-{copy}",
            "text": " ".join(w for w in row["text"].split() if rng.random() > 0.1),
        }
        for copy in range(10)
        for row in rows
    )
    paths = write_rows(folder / "1.jsonl", rows), write_rows(folder / "10.jsonl", copies)
    table = []
    for name, options in COMMANDS.items():
        line = [*RUBRIKA, "rules", "--language", "en", "--threads", THREADS, *options]
        time_command([*line, ROOT / "examples" / "catalogue.csv"])  # compiles
        timings = [time_command([*line, path]) for path in paths]
        table.append([name, *(f"{one.seconds:.1f} s, {one.peak_mb:,.0f} MB" for one in timings)])
    print_table(["rubrika rules", f"{len(rows):,} stories", f"{10 * len(rows):,} stories"], table)


if __name__ == "__main__":
    parts = {"peers": peers, "command": command}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for part in sys.argv[1:] or parts:
                parts[part](Path(scratch))
    except BenchmarkError as error:
        sys.exit(str(error))
