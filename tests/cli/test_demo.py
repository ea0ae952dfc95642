import json
import shlex
from pathlib import Path

import pytest

import rubrika
from rubrika.cli.demo_folder import DemoFolder
from tests.samples import sample_corpus


def test_the_demo_runs_and_so_does_what_it_says_to_try(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("demo", "--folder", "my trial")
    assert outcome.status == 0
    assert "Development > logging" in outcome.out
    commands = [shlex.split(line) for line in outcome.out.partition("Try next:\n")[2].splitlines()]
    assert len(commands) >= 4
    for words in commands:
        program = max(place for place, word in enumerate(words) if Path(word).stem == "rubrika")
        assert cli(*words[program + 1 :]).status == 0, words

    files = DemoFolder(Path("my trial"))
    assert json.loads(cli("evaluate", files.model, files.test, "--json").out)["micro_f1"] > 0.6
    train, test = ({doc.text for doc in rubrika.read_corpus(path)} for path in (files.train, files.test))
    assert not train & test
    assert all(document.labels is None for document in rubrika.read_documents(files.backlog))


@pytest.fixture
def written(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = DemoFolder.choose(None)
    folder.write(model, *[sample_corpus(3)] * 3)
    return folder


def test_its_own_files_may_be_replaced(written):
    (written.path / "notes.txt").write_text("mine")
    assert DemoFolder.choose(None).path == written.path == Path("rubrika-demo")


def test_a_changed_file_is_never_replaced(written, cli):
    written.scheme.write_text("mine")
    assert DemoFolder.choose(None).path == Path("rubrika-demo-2")
    outcome = cli("demo", "--folder", written.path)
    assert outcome.status == 2
    assert "scheme.csv: the demo would overwrite" in outcome.err
    assert written.scheme.read_text() == "mine"


def test_a_file_with_the_folders_name_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rubrika-demo").write_text("mine")
    assert DemoFolder.choose(None).path == Path("rubrika-demo-2")
