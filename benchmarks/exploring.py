"""Clusters beside scikit-learn's, summaries beside the first sentences, and a model from a scheme alone.

python -m benchmarks.exploring [clusters] [commands] [summaries] [scheme]
"""

import re
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import mean, median

import rubrika
from benchmarks.common import (
    RUBRIKA,
    THREADS,
    corpus_folder,
    print_table,
    read_rows,
    scheme_files,
    time_command,
    write_rows,
)
from rubrika.studies.clusters.clustering import find_clusters
from rubrika.studies.summaries.extractive import summarise
from rubrika.studies.summaries.sentences import sentence_places

METHODS = ("kmeans", "bisecting", "scad", "itemsets")
TOPICS, SEEDS = 8, 5


def r90_rows():
    folder = corpus_folder("r90")
    return read_rows(folder / "train.jsonl.gz") + read_rows(folder / "test.jsonl.gz")


def clusters():
    """From a list of raw texts to each one's cluster, in one warm process."""
    from sklearn.cluster import BisectingKMeans, KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import normalized_mutual_info_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    rows = [row for row in r90_rows() if len(row["labels"]) == 1]
    largest = dict(Counter(row["labels"][0] for row in rows).most_common(TOPICS))
    rows = [row for row in rows if row["labels"][0] in largest]
    texts, topics = [row["text"] for row in rows], [row["labels"][0] for row in rows]

    def ours(method, seed):
        return find_clusters(texts, TOPICS, method=method, seed=seed, threads=THREADS).fit.labels

    def theirs(seed, kind=KMeans, starts=1, prepared=True, reduced=False):
        words = {"sublinear_tf": True, "stop_words": "english", "min_df": 2} if prepared else {}
        steps = [TruncatedSVD(100, random_state=seed), Normalizer()] if reduced else []
        last = kind(TOPICS, n_init=starts, random_state=seed)
        return make_pipeline(TfidfVectorizer(**words), *steps, last).fit_predict(texts)

    entrants = {f"Rubrika, {method}": partial(ours, method) for method in METHODS} | {
        "scikit-learn KMeans, defaults": partial(theirs, prepared=False),
        "KMeans, log counts and a stop list": theirs,
        "the same, 8 starts": partial(theirs, starts=8),
        "the same, 1 start after LSA": partial(theirs, reduced=True),
        "BisectingKMeans, log counts and a stop list": partial(theirs, kind=BisectingKMeans),
    }
    table = []
    for name, run in entrants.items():
        scores, seconds = [], []
        for seed in range(SEEDS):
            start = time.perf_counter()
            labels = run(seed)
            seconds.append(time.perf_counter() - start)
            scores.append(normalized_mutual_info_score(topics, labels))
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        table.append([name, f"{mean(scores):.3f}", spread, f"{median(seconds):.2f}"])
    print(f"{len(texts):,} documents, {SEEDS} seeds")
    print_table(["method", "mean NMI", "range", "median seconds"], table)


def commands():
    """Whole commands on r90 and on ten copies of it."""
    rows = r90_rows()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "r90.rubrika"
        rubrika.train(corpus_folder("r90") / "train.jsonl.gz", language="en").save(model)
        corpora = [
            write_rows(
                folder / f"{times}.jsonl",
                ({"id": f"{row['id']}-{copy}", "text": row["text"]} for copy in range(times) for row in rows),
            )
            for times in (1, 10)
        ]
        drafts = ["--draft-scheme", folder / "scheme.csv", "--draft-corpus", folder / "draft.jsonl"]
        lines = {f"cluster --method {method}": ["cluster", "--method", method] for method in METHODS} | {
            "cluster, with the report and the drafts": ["cluster", "--report", folder / "map.html", *drafts],
            "cluster --model --doubtful": ["cluster", "--model", model, "--doubtful"],
            "summarise": ["summarise"],
            "summarise --model": ["summarise", "--model", model],
        }
        table = []
        for name, line in lines.items():
            command = [*RUBRIKA, *line, "--format", "jsonl", "--threads", THREADS]
            timings = [time_command([*command, corpus]) for corpus in corpora]
            table.append([f"`{name}`", *(f"{one.seconds:.1f} s, {one.peak_mb:,.0f} MB" for one in timings)])
    print_table(["command", f"{len(rows):,} documents", f"{10 * len(rows):,} documents"], table)


def summaries():
    """Two sentences of each longer test story, whose headline is hidden."""
    folder = corpus_folder("r90")
    model = rubrika.train(folder / "train.jsonl.gz", language="en")
    stories = [
        (*row["text"].partition("\n")[::2], row["labels"]) for row in read_rows(folder / "test.jsonl.gz")
    ]
    stories = [story for story in stories if story[0].strip() and len(sentence_places(story[1])) >= 8]
    headlines, bodies, labels = zip(*stories, strict=True)

    def words(text):
        return set(re.findall(r"\w+", text.lower()))

    entrants = {
        "the first two sentences": [body[: sentence_places(body)[1][1]] for body in bodies],
        "`summarise`": summarise(bodies),
        "`summarise --model`": summarise(bodies, model),
        "the whole story": bodies,
    }
    table = []
    for name, texts in entrants.items():
        recall = mean(len(words(a) & words(b)) / len(words(a)) for a, b in zip(headlines, texts, strict=True))
        quality = rubrika.evaluate(model, rubrika.read_corpus(list(zip(texts, labels, strict=True))))
        length = mean(len(text.split()) for text in texts)
        table.append([name, f"{length:.0f}", f"{100 * recall:.1f}", f"{100 * quality.micro_f1:.1f}"])
    print(f"{len(stories):,} stories")
    print_table(["text", "words", "headline's words found, %", "micro-F1 from it alone, %"], table)


def scheme():
    """EuroVoc's names and synonyms, alone, with unfiled documents, and with a few filed ones."""
    folder = corpus_folder("eurlex-eurovoc")
    eurovoc = rubrika.read_scheme(*scheme_files(folder))
    filed, test = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    table = []
    unfiled = [rubrika.Document(document.id, document.full_text) for document in filed]
    for count, texts in ((0, []), (0, unfiled), (30, []), (100, []), (300, [])):
        some = rubrika.Corpus([*filed.take(row * len(filed) // count for row in range(count)), *texts])
        quality = rubrika.evaluate(rubrika.train(some, eurovoc, language="en"), test)
        shares = quality.micro_f1, quality.macro_f1, quality.precision_at[1], quality.precision_at[5]
        table.append([count, f"{len(texts):,}", *(f"{100 * share:.1f}" for share in shares)])
    print_table(["filed", "unfiled", "micro-F1", "macro-F1", "precision at 1", "precision at 5"], table)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clusters, commands, summaries, scheme)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"Unknown part {min(unknown)!r}. Choose from: {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        parts[name]()
