"""What the embedding expert gains and costs: with few examples, and for rubrics with none.

python -m benchmarks.embedding [--encoder NAME|FOLDER] [CORPUS...]
"""

import argparse
import random
import time

import rubrika
from benchmarks.common import corpus_folder, print_table, scheme_files
from rubrika import Corpus
from rubrika.experts.neural.encoder import EncoderSettings, open_encoder
from rubrika.quality.intervals import difference_intervals

RECIPES = ("default", "thorough")


def sample(folder, side, size):
    documents = rubrika.read_corpus(folder / f"{side}.jsonl.gz").documents
    return Corpus(documents if len(documents) < 1.1 * size else random.Random(0).sample(documents, size))


def train_both(corpus, scheme, language, encoder):
    settings = {"default": {}, "thorough": {"experts.embedding.encoder": encoder}}
    return [rubrika.train(corpus, scheme, recipe=r, settings=settings[r], language=language) for r in RECIPES]


def found_in_top(model, test, rubrics, top=10):
    """The share of the test's labels among `rubrics` that stand in a document's best ten."""
    results = model.classify(test, top=top)
    hits = [
        label in [each.id for each in result.rubrics[:top]]
        for document, result in zip(test, results, strict=True)
        for label in document.labels
        if label in rubrics
    ]
    return f"{100 * sum(hits) / max(len(hits), 1):.1f}", len(hits)


def measure(name, encoder):
    folder = corpus_folder(name)
    scheme = rubrika.read_scheme(*scheme_files(folder))
    training, test = sample(folder, "train", 1600), sample(folder, "test", 400)
    language = rubrika.train(Corpus(training.documents[:200]), scheme, recipe="names").language
    shuffled = random.Random(1).sample(training.documents, len(training))
    for size in (0, 100, 400, len(training)):
        corpus = Corpus(shuffled[:size])
        unseen = set(scheme.ids) - set(corpus.labels())
        models = train_both(corpus, scheme, language, encoder)
        plain, thorough = evaluations = [rubrika.evaluate(model, test) for model in models]
        gain = difference_intervals(plain.outcomes.truth, thorough.outcomes.assigned, plain.outcomes.assigned)
        found = [found_in_top(model, test, unseen) for model in models]
        yield [
            name,
            f"{size:,}",
            " / ".join(f"{100 * each.micro_f1:.1f}" for each in evaluations),
            " to ".join(f"{100 * end:+.1f}" for end in gain.micro),
            " / ".join(f"{100 * each.macro_f1:.1f}" for each in evaluations),
            " / ".join(f"{100 * each.precision_at[1]:.1f}" for each in evaluations),
            f"{found[0][0]} / {found[1][0]} of {found[0][1]:,}",
        ]


def cost(name, encoder):
    """Time texts that the other measurements have not embedded."""
    texts = [f"{n} {doc.full_text}" for n, doc in enumerate(sample(corpus_folder(name), "test", 100))]
    opened = open_encoder(EncoderSettings(), encoder)
    started = time.process_time()
    opened.embed(texts)
    return [name, f"{1000 * (time.process_time() - started) / len(texts):.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["debtags-cs", "tibsid-en-bk"])
    parser.add_argument("--encoder", default=EncoderSettings().encoder)
    arguments = parser.parse_args()
    print("Each pair of figures is default / thorough.\n")
    header = ["corpus", "examples", "micro-F1", "gain", "macro-F1", "P@1", "no example: in the best ten"]
    print_table(header, [row for name in arguments.corpora for row in measure(name, arguments.encoder)])
    print_table(
        ["corpus", "CPU ms a document"], [cost(name, arguments.encoder) for name in arguments.corpora]
    )


if __name__ == "__main__":
    main()
