"""Fixtures that any test may use."""

from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import rubrika
from rubrika.cli.main import run
from tests.samples import sample_corpus, sample_scheme

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real corpora in ../shared are absent")
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command line in this process: `cli("info", path).out`."""

    def invoke(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def model():
    """The default recipe trained on the sample corpus. Do not change it."""
    return rubrika.train(sample_corpus(600), scheme=sample_scheme(), language="en")


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "news.rubrika"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def reuters(shared):
    """The default recipe trained on r90, and the test side."""
    folder = shared / "corpora" / "r90"
    return rubrika.train(folder / "train.jsonl.gz", language="en"), rubrika.read_corpus(
        folder / "test.jsonl.gz"
    )
