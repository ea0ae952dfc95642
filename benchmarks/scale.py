"""Train and classify on a synthetic corpus: python -m benchmarks.scale [--titles] [DOCUMENTS...]

The corpus has a fifth as many rubrics as documents, up to 200,000, in families of fifty.
Rubric sizes and word frequencies
follow Zipf's law without an upper end to the vocabulary, so it grows with the corpus as a real one does.
Its quality figures say nothing about real text.
"""

import json
import sys

import numpy as np

from benchmarks.common import RUBRIKA, WORK, megabytes, print_table, time_command

FOLDER = WORK / "scale"
SYLLABLES = np.array([consonant + vowel for consonant in "bcdfgklmnprstvzh" for vowel in "aiou"], object)
FAMILY, OWN_WORDS, FAMILY_WORDS, BLOCK = 50, 24, 150, 10_000


def spell(numbers):
    distinct, places = np.unique(numbers, return_inverse=True)
    words = np.full(len(distinct), "", object)
    while (left := distinct > 0).any():
        words[left] += SYLLABLES[distinct[left] % len(SYLLABLES)]
        distinct = distinct // len(SYLLABLES)
    return words[places]


def topic_words(topics, ranks):
    """Return the topics' own words, spread evenly over the logarithm of the general rank."""
    mixed = (topics.astype(np.uint64) * np.uint64(1000) + ranks.astype(np.uint64)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (300 * 1000 ** (mixed / 2.0**64)).astype(np.int64)


def documents(first, count, rubrics, titles):
    random = np.random.default_rng(first)
    label_counts = 1 + random.poisson(1.6, count)
    labels = (30 * (rubrics / 30 + 1) ** random.random(label_counts.sum()) - 30).astype(np.int64)
    lengths = random.lognormal(5, 0.45, count).astype(np.int64) + 20
    lengths = lengths // 18 + 1 if titles else lengths
    rows = np.repeat(np.arange(count), lengths)
    label_starts = np.cumsum(label_counts) - label_counts
    topics = labels[label_starts[rows] + random.integers(label_counts[rows])]
    # Common words fall off as 1 / rank; rare ones faster, and without end.
    kind, draw = random.random((2, len(rows)))
    kind *= 0.3 if titles else 1  # most of a title is on its subject
    words = np.select(
        [kind < 0.05, kind < 0.15, kind < 0.19],
        [
            topic_words(topics, OWN_WORDS * draw**2),
            topic_words(rubrics + topics % (rubrics // FAMILY), FAMILY_WORDS * draw**2),
            np.minimum(8000 * (1 - draw) ** -1.25, 1e15).astype(np.int64),
        ],
        (8000**draw).astype(np.int64),
    )
    texts = np.split(spell(words), np.cumsum(lengths)[:-1])
    for row, (text, own) in enumerate(zip(texts, np.split(labels, label_starts[1:]), strict=True)):
        body = " ".join(text[:9].tolist()) + "\n" + " ".join(text[9:].tolist())
        yield {"id": str(first + row), "text": body, "labels": [f"r{label}" for label in own.tolist()]}


def generate(size, titles=False):
    corpus = FOLDER / f"{size}{'-titles' * titles}.jsonl"
    scheme, rubrics = corpus.with_suffix(".tsv"), min(size // 5, 200_000)
    if not scheme.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with corpus.open("w") as lines:
            for first in range(0, size, BLOCK):
                lines.writelines(
                    json.dumps(row) + "\n"
                    for row in documents(first, min(BLOCK, size - first), rubrics, titles)
                )
        numbers, families = np.arange(rubrics), rubrics // FAMILY
        names = (
            spell(topic_words(numbers, 0 * numbers + 2)) + " " + spell(topic_words(numbers, 0 * numbers + 5))
        )
        rows = [f"r{number}\t{name}\tf{number % families}\n" for number, name in enumerate(names)]
        scheme.write_text("".join(["id\tname\tparent\n", *rows, *(f"f{n}\t\t\n" for n in range(families))]))
    return corpus, scheme


def measure(size, titles):
    corpus, scheme = generate(size, titles)
    backlog = generate(min(size, 100_000), titles)[0]
    model, summary = FOLDER / "model.rubrika", FOLDER / "summary.json"
    train = [*RUBRIKA, "train", corpus, "--scheme", scheme, "--language", "en", "-o", model, "--json"]
    training = time_command(train, output=summary)
    classifying = time_command([*RUBRIKA, "classify", model, backlog, "--format", "jsonl"])
    facts = json.loads(summary.read_text())
    return [
        f"{size:,}",
        f"{facts['rubrics']:,}",
        f"{facts['rubrics_with_examples']:,}",
        f"{training.seconds:.0f}",
        f"{training.peak_mb / 1000:.1f}",
        f"{megabytes(model):,.0f}",
        f"{min(size, 100_000) / classifying.seconds:,.0f}",
    ]


if __name__ == "__main__":
    header = [
        "documents",
        "rubrics",
        "with examples",
        "training, s",
        "peak GB",
        "model MB",
        "classified a second",
    ]
    sizes = [int(word) for word in sys.argv[1:] if word != "--titles"] or (100_000, 1_000_000)
    print_table(header, [measure(size, "--titles" in sys.argv) for size in sizes])
