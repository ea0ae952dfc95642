"""Real encoders from the hub, a folder's own pooling and prefixes, and an encoder behind an address."""

import json
import shutil
from functools import partial

import numpy as np
import pytest

import rubrika
from rubrika import Rubric, RubrikaError, Scheme
from rubrika.errors import ModelError, RecipeError
from rubrika.experts.neural.encoders import encoder as opening
from rubrika.experts.neural.encoders.backend import EncoderSettings
from rubrika.experts.neural.encoders.choice import ENGLISH, MULTILINGUAL, REVISIONS, default_encoder
from rubrika.experts.neural.encoders.encoder import SOURCE_VARIABLE, forget_vectors, open_encoder
from rubrika.experts.neural.encoders.files import files_from_hub
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from tests.mock_api import Reply, refusal, serving

library = pytest.importorskip("sentence_transformers", reason="the extra `embedding` is not installed")

QUEUES = ["billing", "login problem", "shipping", "software bug"]
TICKETS = ["the invoice is wrong", "I forgot my password", "my parcel has not arrived", "the app crashes"]
CZECH = ["Strhli mi platbu dvakrát", "Zapomněl jsem heslo", "Můj balík nedorazil", "Program padá s chybou"]


def scheme_of(names, language=""):
    return Scheme(Rubric(name, {language: name}) for name in names)


def best(model, texts):
    return [result.rubrics[0].id for result in model.classify(texts, top=1)]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def english():
    return files_from_hub(ENGLISH, REVISIONS[ENGLISH], "").folder


@pytest.mark.parametrize(
    ("language", "texts", "name"), [("en", TICKETS, ENGLISH), ("cs", CZECH, MULTILINGUAL)]
)
def test_the_default_encoders_file_texts_that_share_no_word_with_the_names(language, texts, name, tmp_path):
    rubrika.train([], scheme_of(QUEUES), recipe="thorough", language=language).save(tmp_path / "model")
    model = rubrika.load(tmp_path / "model")
    assert model.pipeline.experts["embedding"].origin_[:2] == [name, REVISIONS[name]]
    assert best(model, texts) == QUEUES
    assert {result.status for result in model.classify(texts)} == {"review"}


@pytest.mark.parametrize(
    ("language", "others", "scheme", "expected"),
    [
        ("en", (), scheme_of(["Wirtschaftspolitik", "Geschichte der Naturwissenschaften"]), MULTILINGUAL),
        ("en", (), scheme_of(["Sport"], "de"), MULTILINGUAL),
        ("en", ("de",), scheme_of(QUEUES, "en"), MULTILINGUAL),
        ("en", (), scheme_of(["Sport"], "en-GB"), ENGLISH),
    ],
)
def test_the_english_encoder_needs_english_on_both_sides(language, others, scheme, expected):
    assert default_encoder(scheme, Analyser(AnalyserSettings(other_languages=others), language)) == expected


def test_vectors_are_the_librarys_own_whatever_their_company(english):
    texts = [*TICKETS, "Prices rose in March, " * 20]
    expected = library.SentenceTransformer(str(english)).encode(texts)
    exact = open_encoder(EncoderSettings(str(english), precision="float32")).embed(texts)
    np.testing.assert_allclose(exact, expected, atol=1e-3)
    quick = open_encoder(EncoderSettings(ENGLISH))
    together = quick.embed(texts)
    assert (together * expected).sum(1).min() > 0.99
    forget_vectors()
    np.testing.assert_allclose(quick.embed(texts[2:3]), together[2:3], atol=1e-3)


def test_integer_layers_multiply_as_floats_do():
    import torch

    from rubrika.experts.neural.encoders import int8

    if not int8.is_available():
        pytest.skip("only x86 processors multiply in integers")
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(96, 40), torch.randn(2, 5, 96)
    states[0, 0] *= 1000
    states[0, 1], states[0, 2], layer.weight.data[0] = 0, 3, 0.1
    with torch.inference_mode():
        error, size = (
            (int8.Int8Linear(layer)(states) - layer(states)).norm(dim=-1),
            layer(states).norm(dim=-1),
        )
    assert (error < 0.03 * size).all()


def test_a_folder_keeps_its_pooling_and_prefixes_and_is_read_past_its_window(english, tmp_path):
    folder = shutil.copytree(english, tmp_path / "encoder")

    def change(file, **settings):
        (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | settings))

    change("1_Pooling/config.json", pooling_mode_cls_token=True, pooling_mode_mean_tokens=False)
    change("config_sentence_transformers.json", prompts={"query": "query: ", "document": "passage: "})
    change("sentence_bert_config.json", max_seq_length=16)
    theirs = library.SentenceTransformer(str(folder))
    ours = open_encoder(EncoderSettings(str(folder), tokens=32, precision="float32"))
    np.testing.assert_allclose(ours.embed(TICKETS), theirs.encode_document(TICKETS), atol=1e-3)
    np.testing.assert_allclose(ours.embed(QUEUES, "query"), theirs.encode_query(QUEUES), atol=1e-3)
    first, second, unread = (" ".join([word] * 12) for word in ("wheat", "oil", "gold"))
    halves = theirs.encode_document([first, second])
    np.testing.assert_allclose(ours.embed([f"{first} {second} {unread}"])[0], unit(halves.sum(0)), atol=1e-3)


def test_a_model_that_the_hub_has_only_as_onnx():
    settings = {"experts.embedding.encoder": "Xenova/all-MiniLM-L6-v2"}
    model = rubrika.train([], scheme_of(QUEUES), recipe="thorough", settings=settings, language="en")
    assert best(model, TICKETS) == QUEUES
    assert len(model.pipeline.experts["embedding"].origin_[1]) == 40


def test_a_refused_download_is_explained(tmp_path, monkeypatch):
    import huggingface_hub as hub

    with serving(lambda call: refusal(404, "no such model")) as (url, _):
        fetch = partial(hub.snapshot_download, endpoint=url.removesuffix("/v1"), cache_dir=tmp_path)
        monkeypatch.setattr(hub, "snapshot_download", fetch)
        with pytest.raises(RecipeError, match=r"'some/encoder' is no folder.*404.* folder"):
            open_encoder(EncoderSettings("some/encoder"))


def embeddings(seed):
    """Each ticket means its queue. The rows come last first, as the API allows."""
    table = np.random.default_rng(seed).normal(size=(5, 256))

    def meaning(text):
        return next((n for n, pair in enumerate(zip(QUEUES, TICKETS, strict=True)) if text.endswith(pair)), 4)

    def answer(call):
        rows = [
            {"index": n, "embedding": table[meaning(one)].tolist()}
            for n, one in enumerate(call.body["input"])
        ]
        return Reply({"data": rows[::-1]})

    return answer


def train_at(url):
    settings = {"experts.embedding.url": url, "experts.embedding.encoder": "small"}
    return rubrika.train([], scheme_of(QUEUES), recipe="thorough", settings=settings, language="en")


def test_an_encoder_behind_an_address(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    with serving(embeddings(0)) as (url, calls):
        train_at(url).save(tmp_path / "model")
        assert best(rubrika.load(tmp_path / "model"), TICKETS) == QUEUES
    sent = {(call.path, call.body["model"], call.headers["authorization"]) for call in calls}
    assert sent == {("/v1/embeddings", "small", "Bearer secret-key")}
    assert b"secret-key" not in (tmp_path / "model").read_bytes()
    for seed in (0, 1):
        with serving(embeddings(seed)) as (moved, _):
            monkeypatch.setenv(SOURCE_VARIABLE, moved)
            if seed == 0:
                assert best(rubrika.load(tmp_path / "model"), TICKETS) == QUEUES
            else:
                with pytest.raises(ModelError, match="not the encoder that the model was trained with"):
                    rubrika.load(tmp_path / "model").classify(TICKETS)


def test_a_model_file_alone_sends_nothing_off_the_machine(monkeypatch):
    with serving(embeddings(0)) as (url, calls):
        model = train_at(url)
        calls.clear()
        # As in another process, and as if the server were elsewhere.
        monkeypatch.setattr(opening, "_addresses_given", set())
        monkeypatch.setattr(opening, "is_local", lambda url: False)
        with pytest.raises(ModelError, match=f"To allow that, set {SOURCE_VARIABLE}={url}"):
            model.classify(TICKETS)
        assert not calls
        monkeypatch.setenv(SOURCE_VARIABLE, url)
        assert best(model, TICKETS) == QUEUES


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (refusal(401, "bad key"), "401, 'bad key'.*OPENAI_API_KEY"),
        (Reply(b"<html>", headers={"Content-Type": "text/html"}), "not that of an OpenAI-compatible API"),
        (Reply({"data": [{"index": n, "embedding": [1.0]} for n in range(2)]}), "one vector for each text"),
    ],
)
def test_a_failing_address_is_explained(reply, message):
    with serving(lambda call: reply) as (url, _), pytest.raises(RubrikaError, match=message):
        train_at(url)
