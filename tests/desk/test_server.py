"""A real server on loopback: Annif's own client, many clients at once, and being killed."""

import json
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from annif_client import AnnifClient
from selectolax.lexbor import LexborHTMLParser

from rubrika.desk.store import accounts
from rubrika.desk.store.database import Database
from tests.desk.conftest import API
from tests.desk.serving import running, wait_for
from tests.samples import sample_corpus, write_jsonl


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def finished(http, job):
    wait_for(lambda: http.get(f"{API}/jobs/{job}").json()["state"] not in ("waiting", "running"))
    return http.get(f"{API}/jobs/{job}").json()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_the_demo_opens_a_filled_desk_and_ctrl_c_ends_it(tmp_path):
    with running("demo", "--serve", cwd=tmp_path) as server:
        (project,) = httpx.get(f"{server.address}/api/projects", timeout=120).json()
        assert min(project["statuses"][status] for status in ("decided", "filed", "review")) > 10
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() in (0, 130)


def test_annif_client_and_the_api_pages_example_with_a_token(model_path, tmp_path):
    database = Database(tmp_path / "desk.sqlite")
    accounts.add(database, "opac", "editor", None)
    token = accounts.issue_token(database, "opac")
    with running("serve", model_path, "--database", database.path, "--allow-learning") as server:
        annif = AnnifClient(api_base=server.address.replace("//", f"//opac:{token}@") + "/v1/")
        assert annif.api_info["title"] == "Annif REST API"
        assert annif.projects == [annif.get_project("news")]
        assert (
            annif.suggest("news", "crude oil barrel refinery", limit=1, threshold=0.1)[0]["label"]
            == "Crude oil"
        )
        (reply,) = annif.suggest_batch("news", [{"text": "wheat flour", "document_id": "a"}], limit=2)
        assert (reply["document_id"], reply["results"][0]["uri"]) == ("a", "wheat")
        languages = annif.detect_language("Toto je zpráva o sklizni pšenice v Čechách.", ["en", "cs"])
        assert languages["results"][0]["language"] == "cs"
        assert annif.learn("news", [{"text": "rye flour", "subjects": [{"uri": "grain"}]}]).status_code == 204
        with pytest.raises(ValueError, match="Project 'x' not found"):
            annif.suggest("x", "text")
        if shutil.which("curl") and os.name != "nt":
            page = httpx.get(f"{server.address}/docs", auth=("opac", token), timeout=120).text
            example = LexborHTMLParser(page).css_first("#example").text()
            # With no terminal, curl reads the password from its input.
            pasted = subprocess.run(
                example,
                shell=True,
                input=f"{token}\n",
                capture_output=True,
                text=True,
                start_new_session=True,
            )
            assert len(json.loads(pasted.stdout)["results"]) == 3


def test_what_was_acknowledged_survives_a_kill_and_no_request_is_dropped(cli, model_path, tmp_path, sure):
    serve = "serve", model_path, "--database", tmp_path / "desk.sqlite"
    corpus = write_jsonl(sample_corpus(900), tmp_path / "filed.jsonl")
    acknowledged = []

    with running(*serve) as server, httpx.Client(base_url=server.address, timeout=120) as http:
        assert "another server" in cli(*serve, "--port", "0").err
        http.post(
            f"{API}/documents", json={"documents": [{"id": each.id, "text": each.text} for each in sure]}
        )
        http.post(f"{API}/imports", files={"file": ("filed.jsonl", corpus.read_bytes())})

        def decide(document):
            with suppress(httpx.TransportError):
                http.post(
                    f"{API}/decisions", json={"document": document.id, "accepted": ["grain"]}
                ).raise_for_status()
                acknowledged.append(document.id)
                if document is sure[10]:
                    server.kill()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(decide, sure[:30]))
        assert server.process.returncode

    with running(*serve) as server, httpx.Client(base_url=server.address, timeout=120) as http:
        assert len(acknowledged) > 5
        for id_ in acknowledged:
            assert http.get(f"{API}/documents/{id_}").json()["rubrics"] == ["grain"]
        assert finished(http, 1)["counts"] == {"decided": 900}
        assert finished(http, http.post(f"{API}/retrain").json()["id"])["state"] == "finished"

        swapped = threading.Event()

        def ask(document):
            """Each must get its own answer, though their requests are classified together."""
            # A shared client closes its spare connections, which can race with another thread taking one.
            with httpx.Client(base_url=server.address, timeout=120) as own:
                while True:
                    reply = own.post("/v1/projects/news/suggest", data={"text": document.text, "limit": 1})
                    assert reply.json()["results"][0]["uri"] in document.labels
                    if swapped.is_set():
                        return

        with ThreadPoolExecutor(32) as pool:
            asking = pool.map(ask, sample_corpus(32, seed=3, single=True))
            swaps = [
                http.post(f"{API}/models/{number}/use", json={"despite_warnings": True}) for number in (2, 1)
            ]
            swapped.set()
            list(asking)
        assert [reply.json()["number"] for reply in swaps] == [2, 1]
        assert cli("backup", tmp_path / "copy.sqlite", *serve[2:]).status == 0
    if os.name != "nt":  # where `terminate` kills
        assert not any(log.stat().st_size for log in tmp_path.glob("*-wal")), "the file alone is whole"
    assert Database(tmp_path / "copy.sqlite").value("PRAGMA integrity_check") == "ok"
