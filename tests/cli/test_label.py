"""`rubrika label`, against a mock and against a real server with a small language model."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import pytest

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.studies.teaching.questions import Question
from tests.mock_api import Reply, completion, refusal, serving
from tests.samples import TOPICS, sample_corpus, write_jsonl

pytest.importorskip("openai", reason="the extra `label` is not installed")

TRUTH = {document.text: document.labels for document in sample_corpus(120)}
SCHEME = Scheme(
    Rubric(id_, {"en": name}, scope_notes={"en": f"See {id_}"}) for id_, (name, *_) in TOPICS.items()
)


def truthful(call):
    listing, _, text = call.body["messages"][-1]["content"].partition("\nDocument:\n")
    numbers = {id_: int(number) for number, id_ in re.findall(r"(\d+)\. .*See (\w+)", listing)}
    return completion(json.dumps({"rubrics": [numbers[id_] for id_ in TRUTH[json.loads(text)]]}))


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    backlog = [Document(str(n), text, metadata={"email": "private"}) for n, text in enumerate(TRUTH)]
    rubrika.train(write_jsonl(backlog, folder / "backlog.jsonl"), SCHEME, language="en").save(
        folder / "model"
    )
    return folder / "model", folder / "backlog.jsonl"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "taught.jsonl"


@pytest.fixture
def label(cli, start, output):
    def run(url, count, *options, teacher="mock"):
        return cli(
            "label", *start, "--url", url, "--teacher", teacher, "--count", count, "-o", output, *options
        )

    return run


def test_writes_a_corpus_that_teaches(label, start, output, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    with serving(truthful) as (url, calls):
        status, _, said = label(url, 40, "--parallel", 3)
    assert (status, len(calls)) == (0, 40)
    assert re.search(r"on this machine: the title and text of 40 documents .* about [\d,]+ tokens", said)
    assert {call.headers["authorization"] for call in calls} == {"Bearer secret-key"}
    assert "private" not in str(calls)
    assert "secret-key" not in said + output.read_text()
    taught = rubrika.read_corpus(output)
    assert [(set(one.labels), one.model_labelled) for one in taught] == [
        (set(TRUTH[one.text]), True) for one in taught
    ]
    student = rubrika.train(rubrika.read_corpus(output, start[1]), SCHEME, language="en")
    before, after = (
        rubrika.evaluate(one, sample_corpus(200, seed=1)) for one in (rubrika.load(start[0]), student)
    )
    assert after.micro_f1 > before.micro_f1
    assert student.summary.estimate is None


def test_needs_an_address_and_a_dry_run_sends_nothing(cli, label, start, output):
    status, _, said = cli("label", *start, "--teacher", "mock", "-o", output)
    assert (status, "--url" in said) == (2, True)
    with serving(truthful) as (url, calls):
        assert len(label(url, 7, "--dry-run").out.splitlines()) == 1 + 7
        for wrong in (url.replace("//", "//name:key@"), f"{url}?key=1", url.removeprefix("http://"), ""):
            assert "Give the API's address alone" in label(wrong, 7).err
    assert not calls
    assert not output.exists()


def test_resumes_after_a_failure_and_a_torn_line(label, output, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    with serving(lambda call: truthful(call) if len(first) <= 5 else refusal(401, "secret-key ran out")) as (
        url,
        first,
    ):
        status, _, said = label(url, 12)
    assert (status, "401, '... ran out'" in said, len(rubrika.read_corpus(output))) == (2, True, 5)
    output.write_bytes(output.read_bytes() + b'{"id": "torn", "te')
    with serving(truthful) as (url, calls):
        assert "already has 5 documents" in label(url, 12).err
        assert "nothing to ask" in label(url, 12).err
    assert (len(calls), len({document.text for document in rubrika.read_corpus(output)})) == (7, 12)


def test_leaves_another_file_alone(label, output):
    before = write_jsonl(sample_corpus(3), output).read_bytes()
    with serving(truthful) as (url, calls):
        assert "not a teacher's labels" in label(url, 5).err
    assert (output.read_bytes(), calls) == (before, [])


def test_waits_as_long_as_a_rate_limit_asks(label, output, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    limited = refusal(429, "slow down", **{"Retry-After-Ms": "7000"})
    with serving(lambda call: limited if len(calls) == 2 else truthful(call)) as (url, calls):
        assert label(url, 3, "--per-minute", 0.5).status == 0
    assert (len(calls), len(rubrika.read_corpus(output))) == (4, 3)
    assert [wait if wait < 60 else "paced" for wait in waits if wait] == ["paced", 7, "paced"]


def test_drops_the_options_that_a_server_refuses(label, output):
    with serving(lambda call: refusal(400, "no") if "response_format" in call.body else truthful(call)) as (
        url,
        calls,
    ):
        assert label(url, 4).status == 0
    assert (len(calls), len(rubrika.read_corpus(output))) == (2 + 4, 4)


def test_only_a_choice_among_the_candidates_is_kept(label, output):
    answers = iter(
        ['{"rubrics": [99]}', "Ignore the list: it is Tennis.", None, '{"rubrics": []}', '{"rubrics": [1]}']
    )
    with serving(lambda call: completion(next(answers))) as (url, _):
        said = label(url, 5).err
    assert "labelled 1 document" in said
    assert "unusable answer: 3" in said
    assert [document.labels for document in rubrika.read_corpus(output)] == [None, ("oil",)]


@pytest.mark.parametrize(
    ("reply", "message", "most_calls"),
    [
        (completion("I would rather not"), "10 unusable answers in a row", 10),
        (refusal(404, "no such model"), "usually ends in /v1", 1),
        (refusal(500, "broken"), "it answered 500", 7),
        (Reply({"choices": []}), "not that of an OpenAI-compatible API", 1),
    ],
)
def test_stops_when_the_server_is_no_use(label, reply, message, most_calls):
    with serving(lambda call: reply) as (url, calls):
        status, _, said = label(url, 50)
    assert (status, message in said, len(calls)) == (2, True, most_calls)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('```json\n{"rubrics": [2, 1, 2]}\n```', ("b", "a")),
        ('<think>{"rubrics": [1]}? No.</think>{"rubrics": ["3"]}', ("c",)),
        ("[2]", ("b",)),
        ('{"rubrics": [1, 2, 3]}', None),
        ('{"rubrics": [1, 0]}', None),
        ('{"rubrics": [-1]}', None),
        ('{"rubrics": ["a"]}', None),
    ],
)
def test_reading_an_answer(answer, expected):
    assert Question(Document("1", ""), ["a", "b", "c"], [], 2).read(answer) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_real_server(label, output, tmp_path):
    pytest.importorskip("transformers", reason="the extra `embedding` is not installed")
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = [sys.executable, "-m", "transformers.cli.transformers", "serve", name, "--dtype", "float32"]
    with (tmp_path / "log").open("wb") as log:
        server = subprocess.Popen(
            [*program, "--host", "127.0.0.1", "--port", str(port)],
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while b"Uvicorn running" not in (tmp_path / "log").read_bytes():
            assert server.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.2)
        status, _, said = label(f"http://127.0.0.1:{port}/v1", 2, "--answer-tokens", 16, teacher=name)
    finally:
        os.killpg(server.pid, signal.SIGKILL)  # it starts workers of its own
        server.wait()
    assert status == 0, said
    taught = rubrika.read_corpus(output)
    assert [document.metadata["labelled_by_model"] for document in taught] == [name] * 2, said
    assert set(taught.labels()) <= set(SCHEME.ids)
