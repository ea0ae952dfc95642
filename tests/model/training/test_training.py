import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Corpus, Document, Executor, Rubric, Scheme
from rubrika.errors import InputError, RecipeError
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.fitting import fit
from rubrika.scheme.revision import revise
from tests.samples import COMMON, TOPICS, sample_corpus, sample_scheme

WHEAT, OIL = TOPICS["wheat"][2], TOPICS["oil"][2]


def train(documents, scheme=None, **options):
    return rubrika.train(Corpus(list(documents)), scheme, language="en", **options)


def relabelled(corpus, labels_of):
    return [replace(document, labels=tuple(labels_of(document))) for document in corpus]


def test_new_documents_are_filed_as_well_as_estimated(model):
    measured = rubrika.evaluate(model, sample_corpus(300, seed=1)).micro.f
    assert measured > 0.97
    assert model.summary.estimate.micro_f1 == pytest.approx(measured, abs=0.02)


def test_the_model_depends_neither_on_threads_nor_on_the_order_of_the_scheme():
    corpus, shuffled = sample_corpus(2500), Scheme(reversed(sample_scheme().rubrics))
    runs = [(sample_scheme(), 1), (sample_scheme(), 2), (shuffled, 3)]
    assert len({train(corpus, scheme, threads=threads).fingerprint for scheme, threads in runs}) == 1


def test_a_result_does_not_depend_on_the_documents_around_it(model):
    documents = sample_corpus(2000, seed=2).documents
    together = model.classify(documents, top=3)
    assert [result.id for result in together] == [document.id for document in documents]
    for row in (0, 777, 1999):
        (alone,) = model.classify(documents[row], top=3)
        assert [one.id for one in alone.rubrics] == [one.id for one in together[row].rubrics]
        assert alone.rubrics[0].score == pytest.approx(together[row].rubrics[0].score, abs=1e-5)


def test_copies_do_not_flatter_the_estimate():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.integers(3000, size=30)) for _ in range(300)]
    documents = [
        Document(f"{n}-{copy}", f"{text} v{copy}", (f"r{n % 10}",))
        for n, text in enumerate(texts)
        for copy in range(3)
    ]
    assert train(documents).summary.estimate.micro_f1 < 0.25


def test_dated_documents_are_held_out_by_period():
    documents = [
        replace(doc, metadata={"date": f"{2000 + row // 50}-06-01"})
        for row, doc in enumerate(sample_corpus(350))
    ]
    trained = fit(Corpus(documents), None, read_recipe(), "en", Executor())
    assert np.mean(trained.held_out.training.folds == np.arange(350) // 50) > 0.9
    assert any("periods" in line for line in trained.model.summary.lines())


@pytest.mark.parametrize("size", [0, 1, 2, 30])
def test_a_tiny_corpus_gives_a_usable_model(size):
    assert train(sample_corpus(size), sample_scheme()).classify(WHEAT)[0].assigned[0] == "wheat"


def test_two_documents_and_no_names_are_enough_to_suggest_but_not_to_file():
    (result,) = train([Document("1", WHEAT, ("r1",)), Document("2", OIL, ("r2",))]).classify(
        "a barrel of crude"
    )
    assert (result.assigned, result.status) == (["r2"], "review")


def test_rubrics_with_no_one_or_every_example_get_finite_scores():
    documents = relabelled(
        sample_corpus(300), lambda doc: [*doc.labels, "all", *(["one"] if doc.id == "0-5" else [])]
    )
    scheme = Scheme([*sample_scheme(), Rubric("all"), Rubric("one"), Rubric("none")])
    (result,) = train(documents, scheme).classify(WHEAT, top=99)
    assert sorted(result.assigned) == ["all", "wheat"]
    assert len(result.rubrics) == len(scheme)
    assert all(0 <= rubric.score <= 1 for rubric in result.rubrics)


def test_one_rubric_and_mostly_empty_labels():
    model = train(relabelled(sample_corpus(300), lambda doc: {"wheat"} & set(doc.labels)))
    assert [result.assigned for result in model.classify([WHEAT, OIL])] == [["wheat"], []]
    assert any("no rubric" in line for line in model.summary.lines())


def test_one_rubric_on_every_document():
    model = train(relabelled(sample_corpus(40), lambda doc: ["all"]), Scheme([Rubric("all")]))
    assert model.classify(WHEAT)[0].assigned == ["all"]


def test_exactly_one_rubric_is_noticed_and_kept():
    model = train(sample_corpus(400, single=True))
    assert model.summary.single_label
    assert {len(result.assigned) for result in model.classify(sample_corpus(100, seed=1))} == {1}


def test_an_inner_rubric_is_assigned_without_a_child():
    documents = relabelled(
        sample_corpus(300), lambda doc: ["energy" if one == "oil" else one for one in doc.labels]
    )
    assert train(documents, sample_scheme()).classify(OIL)[0].assigned == ["energy"]


def test_a_text_unlike_any_in_training_is_not_flooded_with_rubrics(model):
    trusting = model.with_policy(out_of_domain=False)
    (result,) = trusting.classify("the violinist in the cathedral of its with and for", top=9)
    assert max(rubric.score for rubric in result.rubrics) < 0.5


def test_two_letter_words_count():
    words = ["EU", "AI", "5G"]
    documents = [Document(str(n), f"news about {words[n % 3]} item{n}", (f"r{n % 3}",)) for n in range(60)]
    assert [result.assigned for result in train(documents).classify(words)] == [["r0"], ["r1"], ["r2"]]


def test_unknown_labels_teach_nothing():
    corpus = sample_corpus(100).documents
    extra = [Document("unknown", WHEAT, ("no such rubric",))]
    assert train(corpus + extra, sample_scheme()).classify(WHEAT, 9) == train(
        corpus, sample_scheme()
    ).classify(WHEAT, 9)


def test_labels_that_differ_only_in_case_are_one_rubric():
    labels = ["Birds", "birds", "Birds", "Fish"]
    assert train(Document(str(n), WHEAT, (label,)) for n, label in enumerate(labels)).scheme.ids == [
        "Birds",
        "Fish",
    ]


def test_a_document_of_20_megabytes(model):
    assert model.classify((WHEAT + " ") * (20_000_000 // len(WHEAT)), top=1)[0].rubrics[0].id == "wheat"


def test_a_revised_scheme_merges_and_adds_without_retraining(model):
    rubrics = [
        replace(r, retired=True, replaced_by=("gas",)) if r.id == "oil" else r for r in sample_scheme()
    ]
    revised = model.with_scheme(
        revise(model.scheme, Scheme([*rubrics, Rubric("bees", {"en": "Beekeeping"})]))
    )
    assert revised.classify(OIL)[0].assigned == ["gas"]
    assert "bees" in [one.id for one in revised.classify(f"Beekeeping: {COMMON}", top=3)[0].rubrics]
    assert model.classify(OIL)[0].assigned == ["oil"]


def test_what_cannot_be_learnt_is_explained():
    with pytest.raises(InputError, match="No document has a label"):
        train([Document("1", WHEAT)])
    with pytest.raises(InputError, match="No document has any words"):
        train([Document("1", "...", ("a",))])
    with pytest.raises(RecipeError, match="at least 1 filed document"):
        train([], sample_scheme(), recipe="svm")


@pytest.mark.shared
def test_reuters_reaches_its_published_quality(shared):
    folder = shared / "corpora" / "r90"
    model = rubrika.train(rubrika.read_corpus(folder / "train.jsonl.gz"))
    evaluation = rubrika.evaluate(model, rubrika.read_corpus(folder / "test.jsonl.gz"))
    assert model.language == "en"
    assert evaluation.micro.f > 0.903
    assert evaluation.macro.f > 0.66
