"""Each corpus reader at one and ten times its input: the time to read it, and the memory to stream it.

python -m benchmarks.readers [--corpus tibsid-en-bk] [--only corpus.csv pdf ...]
"""

import argparse
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import BenchmarkError, corpus_folder, megabytes, print_table, read_rows, time_command
from rubrika import Document, read_corpus
from tests.corpus.writers import FOLDERS, LINES, RECORDS, WITH_IDS

WRITERS = WITH_IDS | LINES | RECORDS | FOLDERS
ROWS = 3_500
FILES = 200
STREAM = "import rubrika, sys\nfor _ in rubrika.read_documents(sys.argv[1]): pass"


def documents_from(name):
    """Take each text's first line for its title, and drop the control characters that XML forbids."""
    documents = []
    for row in read_rows(corpus_folder(name) / "train.jsonl.gz"):
        title, _, text = (
            row["text"].translate(dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {10})).partition("\n")
        )
        documents.append(Document(row["id"], text.strip() or title, tuple(row["labels"]), title[:1000]))
    return documents


def measure(name, documents, folder):
    """Return the size on disk, the best time of `read_corpus`, and the peak memory of `read_documents`."""
    path = folder / name
    WRITERS[name](documents, path)
    times = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 1):
        start = time.perf_counter()
        count = len(read_corpus(path))
        times.append(time.perf_counter() - start)
        if count != len(documents):
            raise BenchmarkError(f"{name}: read {count} of {len(documents)} documents.")
    return megabytes(path), min(times), time_command([sys.executable, "-c", STREAM, path]).peak_mb


def compare(name, documents):
    count, figures = FILES if name in FOLDERS else ROWS, []
    for size in (count, 10 * count):
        with tempfile.TemporaryDirectory() as folder:
            figures.append(measure(name, list(islice(cycle(documents), size)), Path(folder)))
    (_, short, small), (size, long, large) = figures
    label = f"folder of {name}" if name in FOLDERS else name
    timings = f"{short:.3f}", f"{long:.2f}", f"{long / short:.1f}"
    return label, f"{10 * count:,}", f"{size:.0f}", *timings, f"{small:.0f} / {large:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", default="tibsid-en-bk", help="a folder with train.jsonl.gz")
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=WRITERS, metavar="FORMAT")
    arguments = parser.parse_args()
    documents = documents_from(arguments.corpus)
    header = ["input", "documents at 10x", "MB", "1x, s", "10x, s", "ratio", "streamed at 1x / 10x, MB"]
    print_table(header, [compare(name, documents) for name in arguments.only])


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
