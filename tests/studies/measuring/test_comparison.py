import json
import random

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import rubrika
from rubrika import Corpus, Document
from rubrika.errors import InputError, RecipeError
from rubrika.studies.measuring.comparison_plot import draw_comparison
from tests.samples import TOPICS, sample_corpus, sample_scheme, write_jsonl

CORPUS, TEST, SCHEME = sample_corpus(120), sample_corpus(80, seed=1), sample_scheme()


def compare(recipes=(), corpus=CORPUS, **options):
    return rubrika.compare(corpus, recipes, scheme=SCHEME, language="en", **options)


def ranked(document):
    """What a middling tool might suggest, best first."""
    rng = random.Random(document.id)
    scores = {id_: round(0.3 * (id_ in document.labels) + 0.6 * rng.random(), 2) for id_ in sorted(TOPICS)}
    return sorted(scores.items(), key=lambda pair: -pair[1])


def annif_file(path, documents=TEST, ids=True):
    lines = [
        {
            "text": document.text,
            "document_id": document.id if ids else None,
            "results": [
                {
                    "uri": f"http://example.org/{len(id_)}{id_}",
                    "label": TOPICS[id_][0],
                    "notation": None,
                    "score": score,
                }
                for id_, score in ranked(document)
            ],
        }
        for document in documents
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def micro_f1(limit, threshold):
    binariser = MultiLabelBinarizer(classes=sorted(TOPICS))
    made = [[id_ for id_, score in ranked(doc)[:limit] if score >= threshold] for doc in TEST]
    return f1_score(
        binariser.fit_transform(d.labels for d in TEST), binariser.transform(made), average="micro"
    )


def test_a_test_set_gives_what_evaluate_gives(tmp_path):
    comparison = compare(["names", "default"], test=TEST)
    model = rubrika.train(CORPUS, SCHEME, language="en")
    model.save(tmp_path / "model")
    best, worse = comparison.entries
    assert (best.name, best.difference) == ("default", None)
    assert best.evaluation == rubrika.evaluate(model, TEST)
    assert best.cost.megabytes == (tmp_path / "model").stat().st_size / 1e6
    low, high = worse.difference.micro
    assert low < worse.evaluation.micro_f1 - best.evaluation.micro_f1 < high < 0


def test_every_recipe_gets_the_same_folds():
    comparison = compare(["svm", "svm"], folds=3)
    assert (comparison.documents, comparison.folds) == (120, 3)
    assert comparison["svm (2)"].difference.micro == (0, 0)


def test_folds_keep_copies_together():
    rng = random.Random(0)
    texts = [" ".join(f"w{rng.randrange(3000)}" for _ in range(30)) for _ in range(60)]
    labels = rng.choices(sorted(TOPICS), k=60)
    corpus = Corpus(
        [Document("same id", text, (label,)) for text, label in zip(texts, labels, strict=True)] * 3
    )
    assert compare("neighbours", corpus).entries[0].evaluation.micro_f1 < 0.4


def test_a_test_set_that_repeats_the_corpus_is_noted():
    assert "also in the corpus" in compare("names", test=CORPUS).notes[0]


def test_a_recipe_that_cannot_train_does_not_lose_the_others():
    comparison = compare(["svm", "names"], Corpus([]), test=TEST)
    assert [entry.name for entry in comparison.entries] == ["names"]
    assert comparison.notes[-1].startswith("Left out svm")
    with pytest.raises(RecipeError, match="Left out svm"):
        compare("svm", Corpus([]), test=TEST)


@pytest.mark.parametrize(("limit", "threshold"), [(None, None), (2, None), (None, 0.5), (3, 0.4), (6, 0.0)])
def test_annif_gets_its_best_cut_unless_one_is_given(tmp_path, limit, threshold):
    path = annif_file(tmp_path / "annif.jsonl", TEST.documents[::-1])
    comparison = compare(test=TEST, results=path, limit=limit, threshold=threshold)
    thresholds = [step / 100 for step in range(35, 70)] if threshold is None else [threshold]
    expected = max(micro_f1(k, cut) for k in ([limit] if limit else range(1, 5)) for cut in thresholds)
    assert comparison.entries[0].evaluation.micro_f1 == pytest.approx(expected)
    assert ("flatters" in comparison.notes[0]) == (None in (limit, threshold))


def test_annif_gets_its_best_cut_where_ids_repeat(tmp_path):
    path = annif_file(tmp_path / "annif.jsonl", ids=False)
    repeating = Corpus([Document("same", document.text, document.labels) for document in TEST])
    first, second = (compare(test=test, results=path).entries[0].evaluation for test in (TEST, repeating))
    assert second.micro_f1 == first.micro_f1


def test_annif_results_without_ids_and_in_a_folder(tmp_path):
    for document in TEST:
        rows = [f"<{id_}>\t{TOPICS[id_][0]}\t{score:.4f}\n" for id_, score in ranked(document)]
        (tmp_path / f"{document.id}.annif").write_text("".join(rows))
    test = Corpus([Document(f"{doc.id}.txt", doc.text, doc.labels) for doc in TEST])
    paths = [tmp_path, annif_file(tmp_path / "annif.jsonl", ids=False)]
    entries = compare(test=test, results=paths, limit=2, threshold=0.5).entries
    assert [entry.evaluation.micro_f1 for entry in entries] == pytest.approx([micro_f1(2, 0.5)] * 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: annif_file(path, TEST.documents[1:]), "no result for 1 test document: '1-0'"),
        (lambda path: annif_file(path, TEST.documents[1:], ids=False), "79 results for 80"),
        (lambda path: annif_file(path, TEST.documents[::-1], ids=False), "for another text"),
        (lambda path: path.write_text('{"results": []}\n{"results": [{"uri"'), "line 2: this is no result"),
        (lambda path: path.write_text('{"results": [{"uri": "x:y", "score": 1}]}\n' * 80), "--scheme"),
    ],
)
def test_results_for_other_documents_or_rubrics_are_refused(tmp_path, make, message):
    make(path := tmp_path / "annif.jsonl")
    with pytest.raises(InputError, match=message):
        compare(test=TEST, results=path)


def test_results_need_a_test_set_and_folds_need_documents(tmp_path):
    with pytest.raises(InputError, match="--test"):
        compare(results=annif_file(tmp_path / "annif.jsonl"))
    with pytest.raises(InputError, match="5 folds need"):
        compare("svm", CORPUS.take(range(3)))


def test_the_picture_shows_each_entry_s_figure(tmp_path):
    comparison = compare({"$\\a$": "svm"}, test=TEST, results=annif_file(tmp_path / "annif.jsonl"))
    micro = draw_comparison(comparison.entries, comparison.caption()).axes[0]
    assert [line.get_xdata()[0] for line in micro.lines] == [
        100 * e.evaluation.micro_f1 for e in comparison.entries
    ]
    comparison.plot(tmp_path / "picture.png")
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_the_command(cli, tmp_path, model_path):
    corpus, test = write_jsonl(CORPUS, tmp_path / "filed.jsonl"), write_jsonl(TEST, tmp_path / "test.jsonl")
    ours, theirs = tmp_path / "ours.jsonl", tmp_path / "theirs.jsonl"
    cli("classify", model_path, test, "-o", ours)
    cli("classify", model_path, test, "--top", 5, "--format", "annif", "-o", theirs)
    arguments = "compare", corpus, "--test", test, "--language", "en", "--results", ours, "--results", theirs
    entries = {entry["name"]: entry for entry in json.loads(cli(*arguments, "--json").out)["entries"]}
    assert entries.keys() == {"default", str(ours), str(theirs)}
    assert (
        entries[str(ours)]["micro_f1"]
        == json.loads(cli("evaluate", model_path, test, "--json").out)["micro_f1"]
    )
    assert entries[str(theirs)]["micro_f1"] >= entries[str(ours)]["micro_f1"] - 0.01
    assert f"{100 * entries['default']['micro_f1']:.1f}" in cli(*arguments).out
    assert "not a name for a picture" in cli(*arguments, "--plot", "x.doc").err
