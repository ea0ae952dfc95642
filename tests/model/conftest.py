"""Fixtures for the tests of models."""

import pytest

import rubrika


@pytest.fixture(scope="session")
def reuters(shared):
    """The default recipe trained on r90, and the test side."""
    folder = shared / "corpora" / "r90"
    return rubrika.train(folder / "train.jsonl.gz", language="en"), rubrika.read_corpus(
        folder / "test.jsonl.gz"
    )
