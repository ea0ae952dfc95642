"""One smooth path from no labels to many."""

import random
from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.model.training.advice import few_labels_advice
from tests.samples import COMMON, TOPICS, sample_corpus, sample_scheme

NEWS = Scheme([*sample_scheme(), *(Rubric(name, {"en": name}) for name in ("earthquake", "tennis", "opera"))])


def train(documents, scheme=NEWS, **settings):
    return rubrika.train(Corpus(list(documents)), scheme, language="en", settings=settings)


def by_model(documents):
    return [replace(document, metadata={"labelled_by_model": "teacher"}) for document in documents]


def scores(model, text):
    return {rubric.id: rubric.score for rubric in model.classify(text, top=99)[0].rubrics}


def test_labels_from_one_corner_of_the_scheme_leave_the_rest_in_play():
    business = [one for one in sample_corpus(1000) if set(one.labels) <= {"rates", "shares"}][:300]
    found = []
    for size in (0, 2, 9, 10, 19, 20, 21, 100, len(business)):
        earthquake, rates = train(business[:size]).classify(
            ["Earthquake hits the country", TOPICS["rates"][2]]
        )
        assert (earthquake.assigned[0], earthquake.status, rates.assigned[0]) == (
            "earthquake",
            "review",
            "rates",
        )
        found.append(earthquake.rubrics[0].score)
    assert max(abs(found[3] - found[2]), *(abs(b - a) for a, b in pairwise(found[4:7]))) < 0.1


def test_with_many_labels_it_is_the_network():
    corpus, texts = sample_corpus(1500), [document.text for document in sample_corpus(30, seed=1)]
    model = train(corpus)
    tables = model.recipe.tables()
    own = {
        key: value for key, value in tables["combiner"].items() if key not in ("first_weights", "openness")
    }
    network = rubrika.train(
        corpus, NEWS, recipe=tables | {"combiner": own | {"method": "network"}}, language="en"
    )
    assert [scores(model, text) for text in texts] == [scores(network, text) for text in texts]


def test_labels_overrule_misleading_names():
    swapped = {"wheat": "oil", "oil": "wheat"}
    corpus = [
        replace(one, labels=tuple(swapped.get(id_, id_) for id_ in one.labels)) for one in sample_corpus(100)
    ]
    assert train(corpus).classify(TOPICS["wheat"][2])[0].assigned == ["oil"]


@pytest.mark.parametrize("filed", [10, 30])
def test_unfiled_documents_let_a_few_examples_speak_for_their_like(filed):
    generator = random.Random(0)

    def document(number):
        subject = number % 5
        words = [f"s{subject}w{generator.randrange(150)}" for _ in range(6)] + generator.sample(
            COMMON.split(), 5
        )
        return Document(str(number), " ".join(words), (f"r{subject}",))

    documents, scheme = (
        [document(number) for number in range(1200)],
        Scheme(Rubric(f"r{n}") for n in range(5)),
    )
    unfiled = [replace(one, labels=None) for one in documents[filed:1000]]
    alone, both = (
        rubrika.evaluate(train(documents[:filed] + more, scheme), Corpus(documents[1000:])).precision_at[1]
        for more in ([], unfiled)
    )
    assert both > alone + 0.2


def test_a_models_labels_teach_but_support_no_estimate_promise_or_filing(tmp_path):
    rubrika.write_corpus(by_model(sample_corpus(400)), tmp_path / "taught.csv")
    model = rubrika.train(tmp_path / "taught.csv", NEWS, language="en").with_promise(precision=0.8)
    results = model.classify(unseen := sample_corpus(100, seed=1))
    assert (
        np.mean(
            [set(result.assigned) == set(one.labels) for result, one in zip(results, unseen, strict=True)]
        )
        > 0.8
    )
    assert model.summary.estimate is None
    assert not any(result.filed or result.status == "filed" for result in results)
    assert "Documents labelled by a model: 400." in " ".join(model.summary.lines())
    assert train([*by_model(sample_corpus(400)), *unseen]).summary.estimate.documents == 100


def test_where_they_disagree_a_person_outweighs_a_model():
    corpus, scheme = sample_corpus(150, single=True), Scheme([*sample_scheme(), Rubric("r1"), Rubric("r2")])
    others, oil = ([one for one in corpus if ("oil" in one.labels) == wanted] for wanted in (False, True))
    a, b = ([replace(one, labels=(id_,)) for one in oil[first::2]] for first, id_ in enumerate(["r1", "r2"]))
    unseen = [one for one in sample_corpus(200, seed=1, single=True) if "oil" in one.labels]
    leads = []
    for documents in (a + by_model(b), a + b, by_model(a) + b):
        model = train(others + documents, scheme)
        leads.append(np.mean([(found := scores(model, one))["r1"] - found["r2"] for one in unseen]))
    assert leads[0] - 0.05 > leads[1] > leads[2] + 0.05


def test_train_says_what_thorough_would_do_and_how_to_get_it(cli, tmp_path, monkeypatch):
    (tmp_path / "scheme.csv").write_text("id,name\n1,Billing\n2,Shipping\n")
    arguments = "train", "--scheme", tmp_path / "scheme.csv", "-o", tmp_path / "model"
    monkeypatch.setattr("rubrika.model.training.advice.find_spec", lambda name: None)
    said = cli(*arguments).err
    assert "--recipe thorough" in said
    assert "pip install '.[embedding]'" in said
    assert not few_labels_advice(train(sample_corpus(100)))
