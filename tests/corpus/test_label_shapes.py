"""Labels as other tools export them, and the check on what comes of them."""

import csv
import io
import json
import random

import datasets
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rubrika
from rubrika import Document, Executor, Rubric, RubrikaError, Scheme, read_corpus, read_documents
from rubrika.corpus import partitions
from rubrika.corpus.values import as_labels
from rubrika.model.backlog import classify_files

NAMES = ["bees", "mills", "rivers"]
FILINGS = [("bees",), ("mills",), ("rivers",), ("bees", "mills"), ("mills", "rivers"), ("bees",)]


def labels_of(source, **options):
    return [document.labels for document in read_corpus(source, **options)]


def as_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(cells):
    return as_csv([{"text": f"story {number}", "label": cell} for number, cell in enumerate(cells)])


def choices(labels, **more):
    return {"id": 9, "result": [{"type": "choices", "value": {"choices": list(labels)}}], **more}


CELLS = {
    "stack exchange": lambda labels: "".join(f"<{label}>" for label in labels),
    "stack exchange since 2024": lambda labels: f"|{'|'.join(labels)}|",
    "doccano": "#".join,
    "spaces": " ".join,
    "unquoted list": lambda labels: f"[{', '.join(labels)}]",
    "postgresql": lambda labels: f"{{{','.join(labels)}}}",
    "tuple": repr,
    "r": lambda labels: f"c({json.dumps(labels)[1:-1]})",
    "label studio": lambda labels: json.dumps({"choices": labels}) if labels[1:] else labels[0],
    "numpy 2": lambda labels: str(list(np.array(labels))),
    "sharepoint": lambda labels: ";#".join(f"{len(label)};#{label}" for label in labels),
    "printed flags": lambda labels: repr({name: name in labels for name in NAMES}),
    "dspace": lambda labels: "||".join(f"{label}::http://x/{len(label)}::600" for label in labels),
}
RECORDS = {
    "spacy": lambda labels: {"cats": {name: float(name in labels) for name in NAMES}},
    "spacy 2": lambda labels: {"cats": [{"label": name, "value": float(name in labels)} for name in NAMES]},
    "label studio": lambda labels: {"annotations": [choices(labels)], "predictions": [choices(NAMES)]},
    "label studio, brief": lambda labels: {"topic": {"choices": labels} if labels[1:] else labels[0]},
    "github": lambda labels: {"labels": [{"id": 2080 + len(label), "name": label} for label in labels]},
    "prodigy, numbered": lambda labels: {
        "options": [{"id": number, "text": name} for number, name in enumerate(NAMES)],
        "accept": list(map(NAMES.index, labels)),
        "answer": "accept",
    },
    "prodigy": lambda labels: {
        "options": [{"id": name} for name in NAMES],
        "accept": labels,
        "answer": "accept",
    },
}


@pytest.mark.parametrize("kind", CELLS)
def test_labels_in_a_cell(file, kind):
    assert labels_of(file("a.csv", table(map(CELLS[kind], FILINGS)))) == FILINGS


@pytest.mark.parametrize("kind", RECORDS)
def test_labels_in_a_record(file, kind):
    rows = [{"text": "a story", **RECORDS[kind](labels)} for labels in FILINGS]
    assert labels_of(file("a.jsonl", as_lines(rows))) == labels_of(rows) == FILINGS


@pytest.mark.parametrize("spell", [list, json.dumps, lambda flags: f"[{' '.join(f'{n}.' for n in flags)}]"])
def test_a_list_of_flags_has_a_rubric_for_each_place(spell):
    rows = [{"text": "a", "labels": spell(flags)} for flags in ([0, 1, 0], [1, 0, 1], [0, 0, 0])]
    assert labels_of(rows) == [("1",), ("0", "2"), ()]
    assert labels_of([("a", [0, 1]), ("b", [1]), ("c", [0, 2])]) == [("0", "1"), ("1",), ("0", "2")]


def test_an_object_of_flags_under_any_name_or_by_its_keys():
    rows = [{"text": "a", "kinds": {"x": 1, "y": 0}}, {"text": "b", "kinds": {"x": 0, "y": 0}}]
    assert labels_of(rows, label_columns="kinds") == [("x",), ()]
    assert labels_of(rows, label_columns=["kinds.x", "kinds.y"]) == [("kinds.x",), ()]


def test_the_annotations_of_label_studio():
    tree = {
        "result": [{"value": {"taxonomy": [["Nature", "Bees"]]}}, {"value": {"start": 0, "labels": ["X"]}}]
    }
    annotations = [
        [],
        [choices("a", was_cancelled=True)],
        [{"result": []}],
        [choices("ab"), choices("a"), choices("ac")],
        [choices("a"), choices("b", ground_truth=True)],
        [tree],
    ]
    tasks = [{"data": {"text": "a story", "label": "imported"}, "annotations": one} for one in annotations]
    assert labels_of(tasks) == [None, None, (), ("a",), ("b",), ("Nature > Bees",)]
    assert labels_of(tasks[4]) == [("b",)]


def test_the_answers_of_prodigy():
    lines = [
        (1, "A", "accept"),
        (2, "A", "reject"),
        (3, "A", "ignore"),
        (2, "B", "accept"),
        (4, "B", "reject"),
    ]
    rows = [{"text": f"t{id_}", "_input_hash": id_, "label": x, "answer": answer} for id_, x, answer in lines]
    corpus = read_corpus(rows)
    assert [document.labels for document in corpus] == [("A",), ("B",), None, None]
    assert corpus[3].metadata["rejected"] == "B"
    assert labels_of([{"text": "t", "accept": ["A"], "answer": "reject"}]) == [None]
    assert labels_of([{"text": "t", "label": "A", "answer": "No, it is not"}]) == [("A",)]


def test_a_rejection_is_an_example_only_if_every_label_was_rejected(file):
    answers = ["bees A accept", "mills B accept", "rivers A reject", "rivers B reject", "flour A reject"]
    rows = [
        {"text": text, "_input_hash": text, "label": label, "answer": answer}
        for text, label, answer in map(str.split, answers)
    ]
    assert labels_of(rows) == [("A",), ("B",), (), None]
    assert labels_of([rows[0], rows[4]]) == [("A",), ()]
    assert rubrika.train(file("a.jsonl", as_lines(rows)), recipe="fast", language="en").summary.documents == 3


@pytest.mark.parametrize("mark", [" ", ",", ", ", ";", "|"])
def test_flags_without_brackets(file, mark):
    assert labels_of(file("a.csv", table(map(mark.join, ["010", "101", "000"])))) == [("1",), ("0", "2"), ()]


def test_numbered_columns_of_flags_or_of_classes(file):
    assert labels_of(file("a.csv", "text,label_1,label_2\na,1,1\nb,0,1\n"))[1] == ("label_2",)
    assert labels_of(file("b.csv", "text,label_1,label_2\na,1,\nb,0,1\n")) == [("1",), ("0", "1")]


def test_hashtags_and_bracketed_words(file):
    assert labels_of(file("a.csv", table(["#bees #mills", "#bees"]))) == [("#bees", "#mills"), ("#bees",)]
    path = file("b.csv", table(f"[{' '.join(labels)}]" for labels in FILINGS))
    with pytest.raises(RubrikaError, match="one label or several"):
        read_corpus(path)
    assert labels_of(path, label_separator=" ") == FILINGS


def test_a_row_for_each_label_under_an_id_of_any_name(file):
    corpus = read_corpus(file("a.csv", "user_id,story_id,text,label\n7,s1,a,x\n7,s1,a,y\n7,s2,b,x\n"))
    assert [(document.id, document.labels) for document in corpus] == [("s1", ("x", "y")), ("s2", ("x",))]


def test_an_object_of_unknown_shape_is_not_taken_for_no_label():
    rows = [{"text": "a", "labels": {"picked": ["x"], "by": "Ann"}}]
    with pytest.raises(RubrikaError, match=r"item 1: .*--label-column 'labels\.picked'"):
        read_corpus(rows)
    assert labels_of(rows, label_columns="labels.picked") == [("x",)]
    assert [document.error for document in read_documents(rows)] == [None]


def test_names_that_only_look_like_a_shape(file):
    names = [
        "C#",
        "F#",
        "role::program",
        "science fiction",
        "science",
        "fiction",
        "[other]",
        "(none)",
        "1.1",
        "1",
    ]
    assert labels_of(file("a.csv", table(names))) == [(name,) for name in names]


def test_a_semicolon_belongs_to_a_name_whose_parts_never_stand_apart(file):
    assert labels_of(file("a.csv", table(["Owls; bats", "Owls; bats|Bees"])))[0] == ("Owls; bats",)
    assert labels_of(file("a.csv", table(["Owls; bats", "Owls; bats", "Owls|Bees"])))[0] == ("Owls", "bats")


def test_fasttext_labels_without_a_space_between(file):
    path = file("a.txt", "__label__a,__label__b One\n__label__a__label__c Two\n")
    assert [(d.text, d.labels) for d in read_corpus(path)] == [("One", ("a", "b")), ("Two", ("a", "c"))]


def test_fasttext_labels_anywhere_in_a_line(file):
    path = file("a.txt", "__label__a One __label__b __label__c two x__label__d __label__e\n__label__a\n")
    assert [(d.text, d.labels) for d in read_corpus(path)] == [
        ("One two x__label__d", ("a", "b", "c", "e")),
        ("", ("a",)),
    ]


def test_the_classes_of_a_parquet_file_have_their_names(tmp_path, monkeypatch):
    classes = datasets.ClassLabel(names=NAMES)
    features = datasets.Features(text=datasets.Value("string"), label=classes, tags=datasets.List(classes))
    columns = {"text": list("abc"), "label": [2, -1, 0], "tags": [[0, 1], [], [-1]]}
    datasets.Dataset.from_dict(columns, features).to_parquet(path := tmp_path / "a.parquet")
    assert labels_of(path) == [("rivers",), None, ("bees",)]
    assert labels_of(path, label_columns="tags") == [("bees", "mills"), (), None]
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 1)
    model = rubrika.train(path, recipe="fast", language="en")
    assert model.rubric_sizes == {"bees": 1, "rivers": 1}
    assert len(list(classify_files(model, path, executor=Executor(1)))) == 3


@pytest.mark.parametrize("order", [list, sorted])
def test_a_row_for_each_label(file, order):
    rows = order(
        (label, f"d{n}", f"story about {'x' * n}") for n, labels in enumerate(FILINGS) for label in labels
    )
    path = file("a.csv", as_csv([{"id": id_, "text": text, "label": label} for label, id_, text in rows]))
    corpus = read_corpus(path)
    assert [document.labels for document in sorted(corpus, key=lambda one: one.id)] == FILINGS
    from_file, from_memory = (rubrika.train(one, recipe="fast", language="en") for one in (path, corpus))
    assert from_file.rubric_sizes == {"bees": 3, "mills": 3, "rivers": 2}
    assert from_file.fingerprint == from_memory.fingerprint


def test_rows_are_united_only_under_one_id_and_text_in_one_file(file):
    assert labels_of(file("a.csv", "id,text,label\n1,a,x\n1,,y\n")) == [("x", "y")]
    assert len(read_corpus(file("b.csv", "id,text,label\n1,a,x\n1,b,y\n2,a,z\n"))) == 3
    assert (
        len(read_corpus(file("c.csv", "id,text,label\n1,a,x\n"), file("d.csv", "id,text,label\n1,a,y\n")))
        == 2
    )


@pytest.mark.parametrize("mark", [",", ", ", "/", " + ", "~", " & ", "^^", " - "])
def test_labels_that_are_others_joined_stop_the_reading(file, mark):
    path = file("a.csv", table(map(mark.join, FILINGS)))
    with pytest.raises(RubrikaError, match=r"one label or several\?.*--label-separator '(.+?)';") as error:
        read_corpus(path)
    assert "In Python, --label-separator is label_separator=." in error.value.__notes__
    assert labels_of(path, label_separator=str(error.value).split("'")[3]) == FILINGS


@pytest.mark.parametrize("mark", [",", ", ", " "])
@pytest.mark.parametrize("sizes", [(1, 3), (4, 6)])
def test_joined_labels_of_a_large_scheme_whose_parts_seldom_stand_alone(file, mark, sizes):
    rng, names = random.Random(0), [f"r{number}" for number in range(300)]
    weights = [1 / rank for rank in range(1, 301)]
    cells = [mark.join(dict.fromkeys(rng.choices(names, weights, k=rng.randint(*sizes)))) for _ in range(400)]
    with pytest.raises(RubrikaError, match="one label or several"):
        read_corpus(file("a.csv", table(cells)))


@pytest.mark.parametrize(
    "names",
    [
        ["Art", "Music", "Art, French", "Art, Czech", "Music, French", "Music, Polish", "Dance, Czech"],
        ["grain", "oil", "grain/rye", "grain/oats", "oil/rape", "oil/flax"],
        [
            "card fee",
            "card lost",
            "transfer fee",
            "transfer lost",
            "card not working",
            "transfer not working",
        ],
        ["http://x/a#1", "http://x/a#2", "http://x/a#3"],
    ],
)
def test_names_that_share_their_parts_are_not_doubted(file, names):
    assert labels_of(file("a.csv", table(names * 3))) == [(name,) for name in names * 3]


def test_flags_and_unquoted_lists_that_come_late():
    late = [("a", [0, 1, 1]), ("b", "[bees, mills]"), ("c", [{"id": 77, "label": 2, "user": 1}])]
    assert labels_of([("a", None)] * 150 + late)[-3:] == [("1", "2"), ("bees", "mills"), ("2",)]


def test_a_name_that_the_scheme_has_is_not_doubted(file):
    names = ["Paris", "France", "Paris, France"]
    model = rubrika.train(
        file("a.csv", table(names)), Scheme(map(Rubric, names)), recipe="fast", language="en"
    )
    assert model.rubric_sizes == dict.fromkeys(names, 1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["a|b"] * 6, "All 6 filed documents have the same labels: 'a', 'b'"),
        ([f"case {number}" for number in range(25)], "Nearly every label is unique: 25 of 25"),
    ],
)
def test_labels_that_can_teach_nothing_stop_the_training(file, cli, tmp_path, cells, cause):
    path = file("a.csv", table(cells))
    outcome = cli("train", path, "-o", tmp_path / "m.rubrika")
    assert (outcome.status, cause in outcome.err) == (2, True)
    with pytest.raises(RubrikaError, match=cause):
        rubrika.train(read_corpus(path))
    scheme = Scheme(map(Rubric, set(read_corpus(path).labels())))
    assert rubrika.train(path, scheme, recipe="fast", language="en").summary.documents == len(cells)


def test_rows_without_text_are_no_examples(file):
    rows = [{"text": f"{name} story {n}", "label": name} for n in range(10) for name in NAMES]
    blank = [{"text": text, "label": name} for text in ("", " ", "N/A", "...") for name in NAMES]
    path, options = file("a.csv", as_csv(blank + rows)), {"recipe": "fast", "language": "en"}
    expected = rubrika.train(rows, **options)
    for model in (rubrika.train(path, **options), rubrika.train(read_corpus(path), **options)):
        assert (model.summary.documents, model.summary.estimate) == (30, expected.summary.estimate)
        assert "labels but no text: 12." in " ".join(model.summary.notes)
    assert rubrika.evaluate(expected, path).documents == 30


def test_a_persons_labels_supersede_a_models():
    by_model = Document("1", "honey", ("mills",), metadata={"labelled_by_model": "some model"})
    documents = [by_model, Document("2", "honey", ("bees",)), Document("3", "flour", ("mills",))]
    assert rubrika.train(documents, recipe="fast", language="en").rubric_sizes == {"bees": 1, "mills": 1}


@given(st.text("ab1 <>[]{}()'\",:|;#c\\\n.", max_size=30))
def test_any_cell_gives_tidy_labels_or_none(cell):
    try:
        labels = read_corpus([{"text": "a", "labels": cell}])[0].labels
    except RubrikaError:
        return
    assert all(label and label == label.strip() for label in labels or ())


@given(st.lists(st.from_regex(r"[a-z][a-z.+#-]{0,8}", fullmatch=True).filter("null".__ne__), min_size=1))
def test_tags_survive_each_way_of_writing_them(tags):
    for kind in ("stack exchange", "stack exchange since 2024", "r", "label studio", "dspace"):
        assert as_labels(CELLS[kind](tags)) == tags


def filings(labels):
    return [label and (label,) for label in labels]


@pytest.mark.parametrize(("suffix", "export"), [("csv", "to_csv"), ("jsonl", "to_json")])
def test_minus_one_is_no_label_in_the_exports_of_a_dataset(tmp_path, suffix, export):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=NAMES))
    columns = {"text": ["bees hum", "a mill", "a river", "who knows"] * 2, "label": [0, 1, 2, -1] * 2}
    getattr(datasets.Dataset.from_dict(columns, features), export)(path := tmp_path / f"a.{suffix}")
    corpus = read_corpus(path)
    assert [document.labels for document in corpus] == filings(["0", "1", "2", None] * 2)
    assert "The label -1, on 2 documents, is read as no label." in " ".join(corpus.notes)
    assert rubrika.train(path, recipe="fast", language="en").rubric_sizes == {"0": 2, "1": 2, "2": 2}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["-1", "-1"], [None, None]),
        (["bees", "-1"], ["bees", None]),
        (["0.0", "2.0", "-1.0"], ["0.0", "2.0", None]),
        (["[2]", "[-1]", "3|-1"], ["2", None, "3"]),
        (["0", "1"] * 3 + ["-1"] * 5, ["0", "1"] * 3 + [None] * 5),
    ],
)
def test_minus_one_beside_classes_that_are_no_scale(file, cells, expected):
    assert labels_of(file("a.csv", table(cells))) == filings(expected)


@pytest.mark.parametrize(
    ("cells", "is_doubted"),
    [
        (["-1", "1"], False),
        (["-1", "0", "+1"], False),
        (["-2", "-1", "0", "1", "2"], False),
        (["-1", "0", "1"] * 6, True),
        (["1"] * 200 + ["0"] * 200 + ["-1"] * 200, True),
    ],
)
def test_minus_one_is_a_rubric_on_a_scale(file, cells, is_doubted):
    corpus = read_corpus(file("a.csv", table(cells)))
    assert list(corpus.labels()) == cells
    assert any("-1 is read as a rubric" in note for note in corpus.notes) == is_doubted


@pytest.mark.parametrize("read", [read_corpus, read_documents])
def test_a_scheme_settles_minus_one(file, read):
    path = file("a.csv", table(["-1", "0", "1"]))
    assert [one.labels for one in read(path, scheme=Scheme(map(Rubric, "01")))] == filings([None, "0", "1"])
    path = file("b.csv", table(["-1", "2"]))
    scheme = Scheme(map(Rubric, ["-1", "2"]))
    assert [one.labels for one in read(path, scheme=scheme)] == filings(["-1", "2"])


def test_training_asks_its_scheme_about_minus_one():
    rows = [("cold", "-1"), ("icy", "-1"), ("hot", "2"), ("warm", "2")]
    model = rubrika.train(rows, Scheme(map(Rubric, ["-1", "2"])), recipe="fast", language="en")
    assert model.rubric_sizes == {"-1": 2, "2": 2}
