"""`serve --suggest-only`: tokens, replaced files, workers, metrics and stopping."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

import rubrika
from rubrika.desk.errors import DeskError
from rubrika.desk.options import Options
from rubrika.desk.service.model_files import ModelFiles
from rubrika.desk.service.server import listen
from rubrika.desk.web.app import create_suggesting_app
from tests.desk.serving import running, wait_for
from tests.samples import sample_scheme

TOKEN, OTHER = "a-token-of-enough-length", "another-token-as-long"
SUGGEST = {"url": "/v1/projects/news/suggest", "data": {"text": "wheat flour milling durum", "limit": 1}}
CLASSIFY = "/api/projects/news/classify"


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def client_of(files):
    return TestClient(create_suggesting_app(files), base_url="http://127.0.0.1")


def samples(text, name):
    families = text_string_to_metric_families(text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def settle(files):
    """A file is read once it has looked the same twice."""
    return [files.refresh(), files.refresh()] == [False, True]


def test_it_answers_as_the_model_does_and_has_no_desk(model, model_path):
    client = client_of(ModelFiles([model_path], Options()))
    text = SUGGEST["data"]["text"]
    (result,) = client.post(CLASSIFY, json={"documents": [{"text": text}], "top": 3, "explain": True}).json()
    assert [each["score"] for each in result["rubrics"]] == [
        each.score for each in model.classify(text, 3)[0].rubrics
    ]
    assert client.get("/v1/projects").json()["projects"][0]["project_id"] == "news"
    assert client.post("/v1/projects/news/learn", json=[]).status_code == 403
    assert CLASSIFY.replace("news", "{project}") in client.get("/v1/openapi.json").json()["paths"]
    for path in ("/", "/p/news/library", "/api/projects/news/documents"):
        assert client.get(path).json()["status"] == 404
    assert "needs tokens" in client.post(**SUGGEST, headers={"x-forwarded-for": "192.0.2.1"}).json()["detail"]


def test_another_address_needs_tokens_or_an_explicit_word(model_path):
    """Nothing listens here: the rules are checked before a socket is opened."""
    with pytest.raises(DeskError, match="needs tokens"):
        ModelFiles([model_path], Options(host="0.0.0.0"))
    with pytest.raises(DeskError, match="token 2 must be at least 16"):
        ModelFiles([model_path], Options(), f"{TOKEN},short")
    closed = client_of(ModelFiles([model_path], Options(host="0.0.0.0"), f"{TOKEN}, {OTHER}"))
    assert closed.post(**SUGGEST, headers=bearer(OTHER) | {"host": "rubrika:5000"}).status_code == 200
    assert [closed.post(**SUGGEST, headers=each).status_code for each in ({}, bearer(""), bearer("x"))] == [
        401
    ] * 3
    assert [closed.get(path).status_code for path in ("/health", "/ready", "/metrics", "/")] == [
        200,
        200,
        401,
        401,
    ]
    open_ = client_of(ModelFiles([model_path], Options(host="0.0.0.0", anonymous_suggestions=True)))
    assert open_.post(**SUGGEST).status_code == open_.get("/metrics").status_code == 200
    assert open_.post(CLASSIFY, json={"documents": [], "explain": True}).status_code == 401


def test_changed_files_are_taken_up_and_broken_ones_are_not(model, model_path, tmp_path):
    path, tokens = tmp_path / "news.rubrika", tmp_path / "tokens"
    shutil.copy(model_path, path)
    tokens.write_text(f"\ufeff# the catalogue\r\n{TOKEN}\r\n\r\n", "utf-8", newline="")
    files = ModelFiles([path], Options(), token_file=tokens)
    client = client_of(files)
    client.headers.update(bearer(TOKEN))

    def state():
        stale = samples(client.get("/metrics").text, "rubrika_file_stale")[0].value
        return client.post(**SUGGEST).json()["results"][0]["uri"] == "wheat", stale

    assert (files.refresh(), state()) == (False, (True, 0))
    for damage in (lambda: path.write_bytes(model_path.read_bytes()[:5000]), path.unlink):
        damage()
        assert (settle(files), files.refresh(), state()) == (True, False, (True, 1))
    model.with_policy(never_suggest=["wheat"]).save(path)
    assert (settle(files), state()) == (True, (False, 0))
    for content, status in ((OTHER, 200), ("# none left", 401)):
        tokens.write_text(content)
        assert settle(files)
        assert [client.post(**SUGGEST, headers=bearer(each)).status_code for each in (TOKEN, OTHER)] == [
            401,
            status,
        ]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("workers", [1, 2])
def test_no_request_is_dropped_by_a_new_model_or_by_sigterm(model, model_path, tmp_path, workers):
    (folder := tmp_path / "models").mkdir()
    shutil.copy(model_path, path := folder / "news.rubrika")
    settings = {
        "SUGGEST_ONLY": "1",
        "MODELS": path,
        "TOKENS": TOKEN,
        "WORKERS": workers,
        "ACCESS_LOG": tmp_path / "log",
    }
    environment = {f"RUBRIKA_{name}": str(value) for name, value in settings.items()}
    with running("serve", cwd=folder, env=environment) as server:
        asking = threading.Barrier(5)

        def new(**headers):
            return httpx.Client(
                base_url=server.address, headers=bearer(TOKEN) | headers, timeout=120, trust_env=False
            )

        def ask_until_it_changes(connection):
            with new(connection=connection) as http:
                answers = [http.post(**SUGGEST).json()["results"][0]["uri"]]
                asking.wait(120)
                while answers.count("wheat") > len(answers) - 20:
                    answers.append(http.post(**SUGGEST).json()["results"][0]["uri"])
                    time.sleep(0.005)
                return answers

        with ThreadPoolExecutor(4) as pool:
            asked = pool.map(ask_until_it_changes, ["keep-alive", "close"] * 2)
            asking.wait(120)
            model.with_policy(never_suggest=["wheat"]).save(path)
            asked = list(asked)
        assert {answers[0] for answers in asked} == {"wheat"}
        total, parent = sum(map(len, asked)), psutil.Process(server.process.pid)

        with new() as http:
            if workers > 1:
                wait_for(lambda: len(parent.children()) == workers)
                parent.children()[0].kill()
                wait_for(lambda: "Another takes its place" in server.said())
            text = http.get("/metrics").text
        for name in (
            "rubrika_classified_documents_total",
            "rubrika_request_seconds_count",
            "rubrika_requests_total",
        ):
            assert sum(each.value for each in samples(text, name)) == total, name

        def slowly():
            yield b"text=crude+oil"
            server.process.send_signal(signal.SIGTERM)
            with new(connection="close") as http:
                wait_for(lambda: http.get("/ready").status_code == 503)
            yield b"+barrel"

        family = parent.children()
        with new() as http:
            assert http.post(SUGGEST["url"], content=slowly()).json()["results"][0]["label"] == "Crude oil"
        assert server.process.wait() == 0
        assert not any(each.is_running() for each in family)
    assert os.listdir(folder) == ["news.rubrika"]  # noqa: PTH208
    log = (tmp_path / "log").read_text()
    assert sum(json.loads(line)["path"] == SUGGEST["url"] for line in log.splitlines()) == total + 1
    assert not any(secret in log for secret in ("wheat", "crude", TOKEN))


def test_no_request_needs_a_temporary_file(tmp_path):
    """A first model, from names alone, asks the language identifier about a text with unknown words."""
    rubrika.train([], sample_scheme(), language="en").save(tmp_path / "news.rubrika")
    (tmp_path / "sitecustomize.py").write_text(
        f"import tempfile; tempfile.tempdir = {str(tmp_path / 'no')!r}"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    russian = "Это книга об истории древнего мира и его народов"
    with (
        running("serve", "--suggest-only", tmp_path / "news.rubrika", env={"PYTHONPATH": path}) as server,
        httpx.Client(base_url=server.address, timeout=120, trust_env=False) as http,
    ):
        replies = [
            http.post(CLASSIFY, json={"documents": [{"text": russian}]}),
            http.post("/v1/detect-language", json={"text": russian, "languages": ["en", "ru"]}),
            http.post(SUGGEST["url"], files={"text": b"wheat " * 200_000}),
        ]
        assert [each.status_code for each in replies] == [200] * 3
    assert replies[0].json()[0]["status"] == "out_of_domain"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_new_worker_goes_on_counting_in_the_files_of_an_ended_one(model_path):
    with running("serve", "--suggest-only", model_path, "--workers", 2) as server:
        parent, names = psutil.Process(server.process.pid), set()
        wait_for(lambda: len(parent.children()) == 2)
        (idle := parent.children()[0]).suspend()
        try:
            for _ in range(3):
                httpx.post(
                    server.address + SUGGEST["url"], data=SUGGEST["data"], trust_env=False, timeout=120
                )
                text = httpx.get(f"{server.address}/metrics", trust_env=False, timeout=120).text
                (busy,) = set(parent.children()) - {idle}
                names |= {each.path for each in busy.open_files() if "counter_" in each.path}
                busy.kill()
                wait_for(lambda busy=busy: not busy.is_running())
        finally:
            idle.resume()
    assert len(names) == 1
    assert sum(each.value for each in samples(text, "rubrika_classified_documents_total")) == 3


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
def test_workers_say_that_they_need_a_folder(model_path, tmp_path):
    script = (
        "import tempfile; from rubrika.cli.main import main; from rubrika.desk import serving; "
        f"tempfile.tempdir = serving._MEMORY_FOLDER = {str(tmp_path / 'no')!r}; main()"
    )
    arguments = "serve", "--suggest-only", model_path, "--workers", "2", "--port", "0"
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, timeout=300)
    assert (run.returncode, b"TMPDIR" in run.stderr) == (2, True)


@pytest.mark.parametrize(("cause", "option"), [(errno.EADDRINUSE, "--port"), (errno.EADDRNOTAVAIL, "--host")])
def test_a_failure_to_listen_names_the_option_at_fault(monkeypatch, cause, option):
    monkeypatch.setattr("socket.create_server", Mock(side_effect=OSError(cause, os.strerror(cause))))
    with pytest.raises(DeskError, match=f"Try another {option}"):
        listen(Options())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--workers", 2], "needs --suggest-only"),
        (["--token-file", "tokens"], "need --suggest-only"),
        (["--suggest-only"], "at least one model"),
        (["--user-header", "X-User"], "--trusted-proxy"),
        (["--trusted-proxy", "0.0.0.0/0"], "every machine"),
        (["--trusted-proxy", "proxy.example"], "not a proxy's address"),
        (["--path-prefix", "rubrika"], "not a path prefix"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("serve", "--port", 0, *arguments).err
    assert not list(tmp_path.iterdir())
