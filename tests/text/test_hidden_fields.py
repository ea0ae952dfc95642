import random

import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Corpus, Document, Executor
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.examples import examples_of
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from tests.samples import sample_corpus

NEVER_HIDDEN = {"analyser.fields_hidden": 0}


def catalogue(count, seed):
    """The text hints at the rubric, and the journal gives it away."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        rubrics = rng.sample("abcdefgh", rng.choice([1, 2]))
        words = [f"{rubric}word{rng.randrange(30)}" for rubric in rubrics * 3]
        words += [f"{rng.choice('abcdefgh')}word{rng.randrange(30)}" for _ in range(2)]
        words += [f"filler{rng.randrange(100)}" for _ in range(10)]
        rng.shuffle(words)
        metadata = {"journal": ";".join(rubrics)}
        documents.append(Document(str(number), " ".join(words), tuple(rubrics), metadata=metadata))
    return Corpus(documents)


def test_a_model_gains_from_metadata_and_can_do_without_it():
    filed, full = catalogue(800, 0), catalogue(500, 1)
    bare = Corpus([replace(document, metadata={}) for document in full])
    default, reliant, blind = (
        rubrika.train(filed, language="en", settings=settings)
        for settings in ({}, NEVER_HIDDEN, {"analyser.fields": []})
    )

    def score(model, corpus):
        return rubrika.evaluate(model, corpus).micro_f1

    assert score(reliant, bare) < score(blind, bare) - 0.1
    assert score(default, bare) > score(blind, bare) - 0.04
    assert score(default, full) > max(score(blind, full), score(reliant, full) - 0.01)


@pytest.mark.parametrize("recipe", ["default", "fast"])
def test_the_text_alone_chooses_the_share_that_is_hidden(recipe):
    def lengths(documents):
        examples = examples_of(Corpus(documents), None, read_recipe(recipe, None), "en", Executor(1))
        return examples.documents.lengths

    documents = catalogue(1000, 0).documents
    hidden = lengths(documents) == [len(document.text.split()) for document in documents]
    assert 0.35 < hidden.mean() < 0.45
    renamed = [replace(document, id=f"x{document.id}") for document in reversed(documents)]
    assert np.array_equal(lengths(renamed)[::-1], lengths(documents))


@pytest.mark.parametrize(("text", "kept"), [("", True), ("1999.", True), ("Oil \ud800", False)])
def test_a_document_without_words_keeps_its_metadata(text, kept):
    analyser = Analyser(AnalyserSettings(fields_hidden=1), "en")
    document = Document("1", text, metadata={"keywords": "wheat"})
    assert ("wheat" in analyser.training_text_of(document)) == kept
    assert "wheat" in analyser.text_of(document)


def test_a_corpus_without_metadata_is_learnt_as_if_none_were_hidden():
    default, plain = (rubrika.train(sample_corpus(100), settings=one) for one in ({}, NEVER_HIDDEN))
    assert list(default.classify(sample_corpus(30, 1))) == list(plain.classify(sample_corpus(30, 1)))
