"""The embedding expert, on a tiny encoder that knows each topic's words in two languages."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.errors import ModelError, RecipeError
from rubrika.experts.neural.embedding import CLOSE_TO_NAME
from rubrika.experts.neural.encoders.backend import EncoderSettings
from rubrika.experts.neural.encoders.encoder import SOURCE_VARIABLE, Encoder, forget_vectors, open_encoder
from rubrika.experts.neural.meanings import Meanings, about
from rubrika.scheme.revision import revise
from tests.experts.training_sets import corpus_set, every_rubric, new_expert
from tests.samples import COMMON, TOPICS, sample_corpus, sample_scheme

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime", reason="the extra `embedding` is not installed")

MEANINGS = {id_: words for id_, (_, _, words) in TOPICS.items()} | {"gold": "gold bullion ingots zlato"}
WORDS = ["[UNK]", *dict.fromkeys(f"{COMMON} {' '.join(MEANINGS.values())}".split())]
CORPUS, UNSEEN = sample_corpus(150), sample_corpus(60, seed=1)
TEXTS = [document.text for document in UNSEEN]
SCHEME = Scheme([*sample_scheme(), Rubric("gold", {"en": "Zlato"})])


def word_vectors(seed=0):
    table = np.random.default_rng(seed).normal(0, 0.08, (len(WORDS), 16)).astype(np.float32)
    for axis, words in enumerate(MEANINGS.values()):
        table[[WORDS.index(word) for word in words.split()], axis] += 1
    return table


def write_encoder(folder, seed=0):
    make, kinds = onnx.helper, onnx.TensorProto
    names = "input_ids", "attention_mask", "token_type_ids"
    graph = make.make_graph(
        [make.make_node("Gather", ["table", "input_ids"], ["states"])],
        "words",
        [make.make_tensor_value_info(name, kinds.INT64, ["texts", "tokens"]) for name in names],
        [make.make_tensor_value_info("states", kinds.FLOAT, ["texts", "tokens", 16])],
        [onnx.numpy_helper.from_array(word_vectors(seed), "table")],
    )
    folder.mkdir(exist_ok=True)
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {w: n for n, w in enumerate(WORDS)}, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def train(folder, corpus=CORPUS, recipe="thorough", **options):
    settings = {"experts.embedding.encoder": str(folder)}
    return rubrika.train(corpus, SCHEME, recipe=recipe, settings=settings, language="en", **options)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def with_texts(corpus, **options):
    training = corpus_set(corpus, SCHEME, **options)
    training.documents.texts = np.array([document.text for document in corpus], object)
    return training


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def thorough(folder):
    return train(folder)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "wheat oil bank"),
        ({"tokens": 2}, "wheat oil"),
        ({"pooling": "first"}, "wheat"),
        ({"prefix": "gas "}, "gas wheat oil bank"),
    ],
)
def test_a_vector_is_the_mean_of_the_tokens_read(folder, settings, words):
    vectors = open_encoder(EncoderSettings(str(folder), **settings)).embed(["  Wheat oil\nbank", " "])
    expected = unit(word_vectors()[[WORDS.index(word) for word in words.split()]].mean(0))
    np.testing.assert_allclose(vectors, [expected, np.zeros(16)], atol=1e-3)


def test_scores_against_plain_numpy(folder):
    # Texts that repeat must each keep their own place.
    training = with_texts(CORPUS.documents[:5] + CORPUS.documents[:60])
    expert = new_expert("embedding", encoder=str(folder), neighbours=65).fit(training)
    encoder = open_encoder(EncoderSettings(str(folder)))
    vectors = unit(encoder.embed(training.documents.texts) - expert.centre_)
    paths = [" > ".join(SCHEME[id_].name() for id_ in (*one.parents, one.id)) for one in SCHEME]
    names = unit(encoder.embed([f"Topic: {path}" for path in paths]) - expert.name_centre_)
    labels = training.labels.scipy().toarray()
    weights = np.maximum(vectors @ vectors.T, 0) ** 4
    used = labels.any(0)
    scores = dict(
        zip(
            expert.columns,
            np.moveaxis(expert.score(training.documents, training.shortlist), 2, 0),
            strict=True,
        )
    )
    np.testing.assert_allclose(scores["name"], vectors @ names.T, atol=2e-3)
    np.testing.assert_allclose(
        scores["centroid"][:, used], vectors @ unit(labels.T[used] @ vectors).T, atol=2e-3
    )
    np.testing.assert_allclose(scores["votes"], weights @ labels / weights.sum(1, keepdims=True), atol=2e-3)
    prototypes = unit(3 * names + labels.T @ vectors)
    expected = vectors @ prototypes.T + 0.4 * 65 / 1065 * np.sqrt(scores["votes"])
    np.testing.assert_allclose(scores["score"], expected, atol=3e-3)
    proposed = expert.propose(training.documents).scipy().toarray()
    np.testing.assert_allclose(proposed, np.maximum(scores["score"], 0), atol=2e-3)


def test_held_out_scores_do_not_see_the_labels_of_their_fold(folder):
    training = with_texts(CORPUS.documents[:80], folds=2)
    held, source = np.flatnonzero(training.folds == 0), np.arange(80)
    source[held] = (held + 5) % 80
    relabelled = replace(training, labels=training.labels.take(source))
    first, second = (
        new_expert("embedding", encoder=str(folder)).fit_held_out(t) for t in (training, relabelled)
    )
    np.testing.assert_array_equal(first[held], second[held])
    assert not np.array_equal(first[held + 1], second[held + 1])


def test_each_text_is_embedded_once(folder, monkeypatch):
    seen, embed = [], Encoder.embed
    monkeypatch.setattr(
        Encoder, "embed", lambda self, texts, *role: seen.extend(texts) or embed(self, texts, *role)
    )
    train(folder, Corpus(CORPUS.documents[:40] * 2))
    assert len(seen) == 40 + len(SCHEME)


def test_files_alone_and_in_the_thorough_recipe(folder, thorough):
    assert rubrika.evaluate(train(folder, recipe="embedding"), UNSEEN).micro_f1 > 0.8
    assert rubrika.evaluate(thorough, UNSEEN).micro_f1 > 0.9


@pytest.mark.parametrize("examples", [0, 2, 30])
def test_suggests_a_rubric_with_no_example_and_no_word_in_common(folder, examples):
    model, text = train(folder, CORPUS.take(range(examples))), "Bullion, ingots and gold"
    [gold] = [each for each in model.classify(text, top=3, explain=True)[0].rubrics if each.id == "gold"]
    assert [cue.text for cue in gold.reason.rules] == [CLOSE_TO_NAME]


def test_results_depend_on_neither_threads_nor_blocks_nor_storage(folder, thorough, tmp_path):
    expected = thorough.classify(TEXTS, top=3)
    forget_vectors()
    assert train(folder, threads=1).fingerprint == thorough.fingerprint
    thorough.save(tmp_path / "model")
    assert rubrika.load(tmp_path / "model").classify(TEXTS, top=3) == expected
    analyser, expert = pickle.loads(
        pickle.dumps((thorough.pipeline.analyser, thorough.pipeline.experts["embedding"]))
    )
    whole, one = (
        expert.score(analyser.analyse(t), every_rubric(len(t), len(SCHEME))) for t in (TEXTS, TEXTS[7:8])
    )
    np.testing.assert_array_equal(whole[7:8], one)
    assert [result.assigned for result in thorough.classify(["", "...", "\ud800"], explain=True)] == [[]] * 3


def test_similar_documents_are_filed_under_the_rubric(folder):
    [result] = train(folder, recipe="embedding").classify(TOPICS["oil"][2], explain=True)
    similar = result.rubrics[0].reason.similar
    assert similar
    assert {each.id for each in similar} <= {doc.id for doc in CORPUS if "oil" in doc.labels}


def test_takes_a_renamed_rubric_and_a_correction(folder):
    model, text = train(folder, recipe="embedding"), "The market said bullion ingots gold"
    renamed = Scheme([*sample_scheme(), Rubric("gold", {"en": "Today"}), Rubric("bars", {"en": "Ingots"})])
    assert model.with_scheme(revise(model.scheme, renamed)).classify(text, top=1)[0].rubrics[0].id == "bars"
    taught = model.learn(
        [Document(f"new {n}", f"Gold bullion in the market report {n}", ("m",)) for n in range(8)]
    )
    assert "m" in taught.classify(text)[0].assigned
    assert model.classify(text)[0].assigned == ["gold"]


def test_a_stored_model_notices_another_encoder_and_finds_a_moved_one(tmp_path, monkeypatch):
    folder = write_encoder(tmp_path / "encoder")
    model = train(folder, recipe="embedding")
    expected = model.classify(TEXTS)
    model.save(tmp_path / "model")
    shutil.copytree(folder, tmp_path / "moved")
    write_encoder(folder, seed=1)
    with pytest.raises(ModelError, match="not the encoder that the model was trained with"):
        rubrika.load(tmp_path / "model").classify(TEXTS)
    shutil.rmtree(folder)
    with pytest.raises(ModelError, match=SOURCE_VARIABLE):
        rubrika.load(tmp_path / "model").classify(TEXTS)
    monkeypatch.setenv(SOURCE_VARIABLE, str(tmp_path / "moved"))
    assert rubrika.load(tmp_path / "model").classify(TEXTS) == expected


def test_a_folder_that_holds_no_encoder_is_refused(tmp_path):
    with pytest.raises(RecipeError, match=r"no model\.safetensors and no tokenizer\.json"):
        train(tmp_path)
    (write_encoder(tmp_path) / "model.onnx").write_text("version https://git-lfs")
    with pytest.raises(RecipeError, match="cannot be run as a text encoder"):
        train(tmp_path)


def test_a_definition_gives_a_rubric_its_meaning(folder):
    scheme = Scheme(
        [Rubric("a", {"en": "A"}, scope_notes={"en": "ingots"}), Rubric("b", scope_notes={"": "oil"})]
    )
    model = rubrika.train([], scheme, recipe="thorough", settings={"experts.embedding.encoder": str(folder)})
    assert [result.assigned for result in model.classify(["zlato bullion", "tanker barrel"])] == [
        ["a"],
        ["b"],
    ]


def test_an_unfiled_document_is_judged_as_if_by_the_others():
    random = np.random.default_rng(0)
    written, unfiled = (about(random.normal(size=(count, 32)).astype(np.float32)) for count in (40, 60))
    keys = np.arange(1, 61, dtype=np.uint64)
    meanings = Meanings.moved(written, unfiled, keys, 1.0)
    others = Meanings(written, unfiled[1:], keys[1:], meanings.pulls.take(slice(1, None)))
    own = meanings.cosines(unfiled[:1], keys[:1])
    np.testing.assert_allclose(own, others.cosines(unfiled[:1], keys[:1]), atol=2e-3)
    assert meanings.cosines(unfiled[:1], keys[:1] + 99).max() > own.max() + 0.05


def test_the_unfiled_documents_are_stored_and_not_encoded_again(folder, tmp_path, monkeypatch):
    model = train(folder, Corpus([Document(str(n), text) for n, text in enumerate(TEXTS)]))
    model.save(tmp_path / "model")
    seen, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, texts: seen.extend(texts) or embed(self, texts))
    assert rubrika.load(tmp_path / "model").classify(TEXTS, top=3) == model.classify(TEXTS, top=3)
    assert not seen
    assert rubrika.evaluate(model, UNSEEN).precision_at[1] > 0.9


@pytest.mark.parametrize("name", ["none", "many"])
def test_a_model_of_release_0_2_keeps_its_encoder_and_its_scores(name, monkeypatch):
    fixtures = Path(__file__).parent / "fixtures"
    monkeypatch.setenv(SOURCE_VARIABLE, str(fixtures / "encoder"))
    expected = json.loads((fixtures / "format-2.json").read_text())[name]
    results = rubrika.load(fixtures / f"format-2-{name}.rubrika").classify(list(expected), top=3)
    for result, scores in zip(results, expected.values(), strict=True):
        assert {one.id: one.score for one in result.rubrics} == pytest.approx(scores, abs=1e-4)
