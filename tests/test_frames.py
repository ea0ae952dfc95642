"""Every call that takes documents takes a frame of any library, and gives one back."""

import random

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rubrika
from rubrika import Document, RubrikaError
from rubrika.estimator import RubricClassifier

WORDS = {
    "billing": "invoice refund charge payment card receipt price",
    "bug": "crash freeze error dashboard sync button screen",
    "shipping": "parcel courier tracking address package delivery late",
}
COLUMNS = {"label_columns": "queue"}
KINDS = {
    "pandas": lambda columns: pd.DataFrame(columns, index=np.arange(len(columns["body"]))[::-1] * 10),
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
    "datasets": datasets.Dataset.from_dict,
}


def tickets(count=90):
    rng = random.Random(0)
    queues = [list(WORDS)[number % 3] for number in range(count)]
    return {
        "subject": [" ".join(rng.sample(WORDS[queue].split(), 4)) for queue in queues],
        "body": [f"Hello, the {' and the '.join(rng.sample(WORDS[queue].split(), 3))}." for queue in queues],
        "queue": queues,
    }


def listed(frame, column):
    return frame[column].to_pylist() if isinstance(frame, pa.Table) else list(frame[column])


@pytest.fixture(scope="module")
def model():
    return rubrika.train(pd.DataFrame(tickets()), recipe="fast", language="en", **COLUMNS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_goes_in_and_one_of_its_kind_comes_out(model, kind):
    frame = KINDS[kind](tickets())
    assert rubrika.train(frame, recipe="fast", language="en", **COLUMNS).fingerprint == model.fingerprint
    wide = model.classify(frame).to_frame()
    assert type(wide) is type(frame)
    assert listed(wide, "rubric") == tickets()["queue"]
    evaluation = rubrika.evaluate(model, frame, **COLUMNS)
    assert type(evaluation.to_frame()) is type(evaluation.to_frame("document")) is type(frame)
    assert listed(evaluation.to_frame(), "true") == [30, 30, 30]


def test_the_subject_lines_are_titles_and_the_model_says_which_columns_it_read(model):
    assert "title from 'subject'; text from 'body'; labels from 'queue'" in model.summary.notes[0]
    with pytest.raises(RubrikaError, match=r"(?s)No document has a label.*'queue'.*label_columns="):
        rubrika.train(pd.DataFrame(tickets()))


def test_the_index_is_kept_in_every_shape(model):
    frame = KINDS["pandas"](tickets(3))
    results = model.classify(frame, top=2, explain=True)
    assert frame.join(results.to_frame())["rubric"].to_dict() == frame["queue"].to_dict()
    long = results.to_frame("long")
    assert long.index.tolist() == [20, 20, 10, 10, 0, 0]
    assert long[long["assigned"]]["rubric"].tolist() == list(WORDS)
    assert set(long["evidence"].iloc[0].split(", ")) & set(WORDS["billing"].split())
    assert results.to_frame("scores").idxmax(axis=1).to_dict() == frame["queue"].to_dict()
    assert model.classify(frame["body"]).to_frame().index.tolist() == [20, 10, 0]
    assert isinstance(results.to_frame(library="polars"), pl.DataFrame)
    results.reverse()
    assert results.to_frame()["rubric"].to_dict() == frame["queue"].to_dict()
    assert model.classify(frame[:0]).to_frame().empty


def test_an_audit_and_an_evaluation_point_at_the_rows_of_the_frame(model):
    frame = KINDS["pandas"](tickets())
    frame.loc[890, "queue"], frame.loc[880, ["subject", "body"]] = None, None
    assert frame.loc[300, "queue"] == "shipping"
    frame.loc[300, "queue"] = "bug"
    by_document = rubrika.evaluate(model, frame, **COLUMNS).to_frame("document")
    assert by_document.index[~by_document["right"]].tolist() == [300]
    audit = rubrika.audit(frame, recipe="fast", language="en", **COLUMNS)
    assert set(audit.to_frame().index) == {300}
    assert "may be wrong" in audit._repr_html_()


@pytest.mark.parametrize(
    "texts",
    [
        ["parcel", float("nan"), None, pd.NA],
        pd.Series(["parcel", np.nan, None, None]),
        pd.Series(["parcel", None, None, None], dtype="string"),
        pl.Series(["parcel", None, None, None]),
        pa.chunked_array([["parcel", None], [None, None]]),
        pd.DataFrame({"text": ["parcel", None, None, None], "seen": pd.to_datetime(["2020", None] * 2)}),
        pl.LazyFrame({"text": ["parcel", None, None, None]}),
        [{"text": "parcel"}, *[{"text": None}] * 3],
    ],
)
def test_a_missing_text_keeps_its_place(model, texts):
    assert [result.assigned for result in model.classify(texts)] == [["shipping"], [], [], []]


def test_texts_with_their_labels_apart():
    texts, queues = tickets()["body"], tickets()["queue"]
    expected = rubrika.train(list(zip(texts, queues, strict=True)), recipe="fast", language="en")
    for given in (
        (texts, queues),
        (iter(texts), queues),
        (datasets.Dataset.from_dict(tickets())["body"], queues),
        (pd.Series(texts), pd.Series(queues, dtype="category")),
        (np.array(texts), [[queue] for queue in queues]),
        (pl.DataFrame({"text": texts}), pl.Series(queues)),
        (texts, pd.get_dummies(queues)),
    ):
        assert rubrika.train(*given, recipe="fast", language="en").fingerprint == expected.fingerprint
    with pytest.raises(RubrikaError, match="90 documents and 89 labels"):
        rubrika.train(texts, queues[1:])


@pytest.mark.parametrize(
    "scheme",
    [[*WORDS, "other"], dict.fromkeys([*WORDS, "other"], ""), pd.DataFrame({"id": [*WORDS, "other"]})],
)
def test_a_scheme_as_a_list_a_dict_or_a_frame(scheme):
    model = rubrika.train(pl.DataFrame(tickets()), scheme, recipe="fast", language="en", **COLUMNS)
    assert model.rubric_sizes == {"billing": 30, "bug": 30, "shipping": 30, "other": 0}
    assert len(rubrika.train([], scheme, language="en").scheme) == 4


def test_the_classes_of_a_dataset_have_their_names():
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["a; b", "c"])
    )
    dataset = datasets.Dataset.from_dict({"text": ["x", "y", "z"], "label": [0, 1, -1]}, features)
    for source in (dataset, dataset.to_iterable_dataset(), dataset.data.table):
        assert [document.labels for document in rubrika.read_corpus(source)] == [("a; b",), ("c",), None]
    with pytest.raises(RubrikaError, match="Give one of them: train"):
        rubrika.read_corpus(datasets.DatasetDict(train=dataset))


def test_the_other_calls_take_a_frame_and_its_columns(model, tmp_path):
    frame = pl.DataFrame(tickets()).rename({"body": "story"})
    text = {"text_columns": "story"}
    assert len(rubrika.select(model, frame, 3, **text)) == 3
    assert rubrika.summarise(frame.drop("subject"), model, **text) == tickets()["body"]
    assert (
        sorted(one.size for one in rubrika.find_clusters(frame, 3, language="en", **text).clusters)
        == [30] * 3
    )
    assert len(rubrika.mine_itemsets(frame, language="en", **text, **COLUMNS))
    assert rubrika.compare(frame, ["fast"], test=frame, language="en", **text, **COLUMNS).documents == 90
    corrections = pd.DataFrame({"story": ["late parcel"], "labels": ["bug"], "rejected": ["shipping"]})
    assert model.learn(corrections, **text).classify("late parcel")[0].assigned == ["bug"]
    rubrika.write_corpus(frame, tmp_path / "a.csv", **text, **COLUMNS)
    assert list(rubrika.read_corpus(tmp_path / "a.csv").labels()) == tickets()["queue"]
    table = pd.DataFrame(tickets())
    estimator = RubricClassifier(recipe="fast", language="en").fit(table[["subject", "body"]], table["queue"])
    assert estimator.predict(table[["subject", "body"]]).tolist() == tickets()["queue"]


def test_column_keywords_are_refused_where_there_are_no_columns(model):
    with pytest.raises(RubrikaError, match="text_columns= does nothing"):
        model.classify(["a"], text_columns="body")


def test_html_marks_the_evidence_and_keeps_text_as_text(model):
    results = model.classify(
        Document("<i>", "Hello, the parcel and the courier and the address <script>"), explain=True
    )
    for html in (results._repr_html_(), results[0]._repr_html_()):
        assert ">parcel</mark>" in html
        assert "<script>" not in html
        assert "<i>" not in html
    assert "&lt;script&gt;" in results._repr_html_()
    assert "Learnt from 90 documents" in model._repr_html_()
    assert "100.0%" in rubrika.evaluate(model, pd.DataFrame(tickets()), **COLUMNS)._repr_html_()


def test_a_slice_of_results_keeps_its_index(model):
    frame = KINDS["pandas"](tickets(6))
    assert list(model.classify(frame)[2:4].to_frame().index) == [30, 20]


def test_an_array_of_one_column_holds_texts(model):
    frame = pd.DataFrame(tickets(6))
    assert model.classify(frame[["body"]].to_numpy()) == model.classify(frame["body"])


def test_labels_beside_a_frame_are_told_from_a_scheme():
    frame, options = pd.DataFrame(tickets(9)), {"recipe": "fast", "language": "en"}
    texts, sizes = frame[["body"]], dict.fromkeys(WORDS, 3)
    assert rubrika.train(texts, pd.get_dummies(frame["queue"]), **options).rubric_sizes == sizes
    assert rubrika.train(pl.from_pandas(texts).lazy(), frame["queue"], **options).rubric_sizes == sizes
    with pytest.raises(RubrikaError, match="9 documents and 6 labels"):
        rubrika.train(texts, frame["queue"][:6])
