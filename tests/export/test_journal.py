from contextlib import suppress

import pytest

from rubrika import Document, Result, RubrikaError
from rubrika.export.journal import open_journal

DOCUMENTS = [Document(str(number), "text") for number in range(10)]


@pytest.fixture
def run(tmp_path):
    """Classify through a journal; return the ids written and the ids classified anew."""
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("text")

    def go(settings="same", stop_after=None):
        written, fresh = [], []

        def classify(documents):
            for document in documents:
                if len(written) == stop_after:
                    raise KeyboardInterrupt
                fresh.append(int(document.id))
                yield [Result(document.id, "review", [])]

        with (
            suppress(KeyboardInterrupt),
            open_journal(tmp_path / "out", [tmp_path / "in"], settings) as journal,
        ):
            for (result,) in journal.results(DOCUMENTS, classify):
                written.append(int(result.id))
        return written, fresh

    return go


def test_a_run_resumes_after_each_interruption(run, tmp_path):
    run(stop_after=3)
    assert run(stop_after=7)[1] == [3, 4, 5, 6]
    assert run() == (list(range(10)), [7, 8, 9])
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize(
    "tail", [b'[{"id":"3","sta', b'[{"id":"3","status":"review","rubrics":[]}]', b"\0\0\n"]
)
def test_a_half_written_line_is_done_again(run, tmp_path, tail):
    run(stop_after=3)
    [journal] = tmp_path.glob("*.partial")
    journal.write_bytes(journal.read_bytes() + tail)
    assert run(stop_after=5)[1] == [3, 4]
    assert run() == (list(range(10)), [5, 6, 7, 8, 9])


def test_other_settings_start_afresh(run, tmp_path):
    run(stop_after=3)
    assert run("other")[1] == list(range(10))
    assert not list(tmp_path.glob("*.partial"))


def test_a_changed_input_starts_afresh(run, tmp_path):
    run(stop_after=3)
    (tmp_path / "in/a.txt").write_text("edited")
    assert run()[1] == list(range(10))


def test_two_runs_cannot_write_one_output(run, tmp_path):
    with open_journal(tmp_path / "out", [], "first"), pytest.raises(RubrikaError, match="another run"):
        run()
