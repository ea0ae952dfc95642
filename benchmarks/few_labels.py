"""The first day: learning curves, the gain from a simulated teacher, and the encoder's speed.

python -m benchmarks.few_labels curves [CORPUS...] [--plot FILE.png] [--setfit FILE.json]
python -m benchmarks.few_labels teacher [CORPUS...]
python -m benchmarks.few_labels speed [CORPUS...]
"""

import argparse
import json
import random
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import rubrika
from benchmarks.common import corpus_folder, print_table
from benchmarks.few_labels_data import UNFILED, sides, training_corpus
from rubrika import Corpus, Document
from rubrika.experts.neural.encoders.backend import EncoderSettings
from rubrika.experts.neural.encoders.choice import ENGLISH, REVISIONS
from rubrika.experts.neural.encoders.encoder import forget_vectors, open_encoder
from rubrika.scheme.describing import describe_rubric
from rubrika.studies.teaching.labelling import prepare_questions

SIZES = (0, 10, 30, 100, 300)
RECIPES = ("default", "thorough")
REGRESSION, SETFIT = "logistic regression", "SetFit"
CORPORA = {
    "curves": ["amazon-htc", "debtags-en", "eurlex-eurovoc", "sib200-en", "sib200-cs", "sib200-ru"],
    "teacher": ["amazon-htc", "debtags-en"],
    "speed": ["amazon-htc"],
}
TEACHER_ACCURACY, TEACHER_CALLS = 0.8, 300


@cache
def scheme_of(name):
    return rubrika.read_scheme(corpus_folder(name) / "rubrics.tsv")


def documents_of(rows):
    return [Document(row["id"], row["text"], row["labels"] and tuple(row["labels"])) for row in rows]


def train(name, documents, recipe):
    return rubrika.train(Corpus(documents), scheme_of(name), recipe=recipe)


def precision_at_1(name, best):
    return 100 * np.mean([one in row["labels"] for one, row in zip(best, sides(name)[1], strict=True)])


def judge(name, model):
    results = model.classify([row["text"] for row in sides(name)[1]], top=1)
    return precision_at_1(name, [result.rubrics[0].id if result.rubrics else None for result in results])


def encoder_of(model):
    return open_encoder(EncoderSettings(model.pipeline.experts["embedding"].origin_[0]))


def regression(name, filed, encoder):
    """scikit-learn on the same vectors. A document counts once for each of its labels."""
    from sklearn.linear_model import LogisticRegression

    texts, labels = zip(*((one.text, label) for one in filed for label in one.labels), strict=True)
    warnings.filterwarnings("ignore", "The number of unique classes")
    fitted = LogisticRegression(C=10, max_iter=200).fit(encoder.embed(texts), labels)
    return precision_at_1(name, fitted.predict(encoder.embed([row["text"] for row in sides(name)[1]])))


def curve(name, draws):
    figures = {method: {} for method in (*RECIPES, REGRESSION)}
    for size in SIZES:
        for draw in range(draws if size else 1):
            documents = documents_of(training_corpus(name, size, draw))
            for recipe in RECIPES:
                model = train(name, documents, recipe)
                figures[recipe].setdefault(size, []).append(judge(name, model))
            if size:
                figure = regression(name, documents[:size], encoder_of(model))
                figures[REGRESSION].setdefault(size, []).append(figure)
    return {method: {size: np.mean(some) for size, some in one.items()} for method, one in figures.items()}


def plot(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.2 * -(-len(curves) // 3)), layout="constrained")
    styles = {"thorough": "C0o-", "default": "C1o-", REGRESSION: "C7s--", SETFIT: "C2^:"}
    lines = {}
    for number, (name, methods) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(-(-len(curves) // 3), 3, number, title=name, ylim=(0, 100))
        for method, points in methods.items():
            places = [SIZES.index(int(size)) for size in points]
            lines[method] = axes.plot(places, list(points.values()), styles[method])[0]
        axes.set_xticks(range(len(SIZES)), SIZES)
        axes.grid(alpha=0.3)
    figure.supxlabel("Filed documents")
    figure.supylabel("The best suggestion is right, %")
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=len(lines), frameon=False)
    figure.savefig(path, dpi=90)


def report_curves(arguments):
    setfit = json.loads(arguments.setfit.read_text()) if arguments.setfit else {}
    curves = {name: curve(name, arguments.draws) for name in arguments.corpora}
    for name in curves.keys() & setfit.keys():
        curves[name][SETFIT] = {int(size): figure for size, figure in setfit[name].items()}
    rows = [
        [name, method, *(f"{points[size]:.1f}" if size in points else None for size in SIZES)]
        for name, methods in curves.items()
        for method, points in methods.items()
    ]
    print(f"P@1, with up to {UNFILED:,} unfiled documents.\n")
    print_table(["corpus", "method", *SIZES], rows)
    if arguments.plot:
        plot(curves, arguments.plot)


def simulated_answer(question, truth, generator):
    """Keep each true candidate with the stated chance, and else put a random wrong one in its place."""
    right = [id_ for id_ in question.candidates if id_ in truth][: question.most]
    wrong = [id_ for id_ in question.candidates if id_ not in truth]
    return {id_ if generator.random() < TEACHER_ACCURACY else generator.choice(wrong) for id_ in right}


def report_teacher(arguments):
    rows = []
    for name in arguments.corpora:
        truth = {row["id"]: row["labels"] for row in sides(name)[0]}
        unfiled = documents_of(training_corpus(name, 0, 0))
        for recipe in RECIPES:
            first, generator = train(name, unfiled, recipe), random.Random(0)
            questions = prepare_questions(first, unfiled, "simulated.jsonl", TEACHER_CALLS)
            taught = [
                Document(
                    document.id, document.text, tuple(sorted(labels)), "", {"labelled_by_model": "simulated"}
                )
                for question in questions
                if (
                    labels := simulated_answer(question, truth[(document := question.document).id], generator)
                )
            ]
            figures = (judge(name, model) for model in (first, train(name, taught + unfiled, recipe)))
            rows.append([name, recipe, len(taught), *(f"{figure:.1f}" for figure in figures)])
    print(
        f"P@1. The teacher is simulated: {TEACHER_CALLS} calls, {TEACHER_ACCURACY:.0%} of its labels right.\n"
    )
    print_table(["corpus", "recipe", "documents labelled", "before", "after"], rows)


def nearest_rubrics(name, texts, rubrics):
    """Return P@1 and the mean reciprocal rank of a true rubric, by the centred vectors alone."""
    scheme, rubrics = scheme_of(name), rubrics - rubrics.mean(0)
    order = np.argsort(-(texts - texts.mean(0)) @ rubrics.T / np.linalg.norm(rubrics, axis=1), axis=1)
    truths = ([scheme.positions[label] for label in row["labels"]] for row in sides(name)[1])
    ranks = np.array([np.isin(row, truth).argmax() + 1 for row, truth in zip(order, truths, strict=False)])
    return f"{100 * np.mean(ranks == 1):.1f}", f"{100 * np.mean(1 / ranks):.1f}"


def report_speed(arguments):
    from sentence_transformers import SentenceTransformer

    theirs, rows = SentenceTransformer(ENGLISH, revision=REVISIONS[ENGLISH]), []
    ours = open_encoder(EncoderSettings(ENGLISH, tokens=theirs.max_seq_length))
    for name in arguments.corpora:
        texts = [row["text"] for row in sides(name)[1]][: arguments.texts]
        wordings = [describe_rubric(scheme_of(name), id_, "en") for id_ in scheme_of(name).ids]
        for tool, encode in (("sentence-transformers", theirs.encode), ("Rubrika", ours.embed)):
            rubrics = encode(wordings)
            forget_vectors()
            wall, processor = time.perf_counter(), time.process_time()
            vectors = encode(texts)
            seconds = time.perf_counter() - wall, time.process_time() - processor
            rates = (f"{len(texts) / taken:.1f}" for taken in seconds)
            rows.append([name, tool, *rates, *nearest_rubrics(name, vectors, rubrics)])
    print_table(["corpus", "encoder run by", "documents a second", "a CPU second", "P@1", "MRR"], rows)


def main():
    reports = {"curves": report_curves, "teacher": report_teacher, "speed": report_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=reports)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--draws", type=int, default=3, help="How many sets of filed documents are averaged.")
    parser.add_argument("--texts", type=int, default=600, help="How many texts are timed.")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--setfit", type=Path, help="What benchmarks.few_labels_setfit wrote.")
    arguments = parser.parse_args()
    arguments.corpora = arguments.corpora or CORPORA[arguments.report]
    reports[arguments.report](arguments)


if __name__ == "__main__":
    main()
