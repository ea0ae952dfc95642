import gzip
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rubrika import Document
from rubrika.desk.errors import DeskError
from rubrika.desk.store import accounts, database
from rubrika.desk.store.database import Database

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("number", range(1, len(database.MIGRATIONS)))
def test_a_desk_of_each_format_opens_whole(open_desk, cli, tmp_path, number):
    """A fixture is never made again. Its models' own bytes are left out, so the model file takes over."""
    path = tmp_path / "desk.sqlite"
    path.write_bytes(gzip.decompress((FIXTURES / f"format-{number}.sqlite.gz").read_bytes()))
    exported = {
        line["id"]: line for line in map(json.loads, cli("export", "--database", path).out.splitlines())
    }
    assert [each["name"] for each in exported["007"]["rubrics"]] == ["Maize"]
    assert ("Novák, Jan" in cli("export", "--database", path, "--format", "marcxml").out) == (number >= 2)
    client = open_desk()
    assert accounts.check_password(client.desk.database, "cataloguer", "the fixture's password").edits
    client.headers["authorization"] = f"Bearer {accounts.issue_token(client.desk.database, 'cataloguer')}"
    statuses = {"decided": 4, "filed": 1, "review": 1, "out_of_domain": 1, "unreadable": 1}
    assert client.get("/api/projects").json()[0]["statuses"] == statuses
    log = client.call("/decisions", document="007")
    assert [(each["accepted"], bool(each["undone_at"])) for each in log] == [
        (["oil"], True),
        (["maize"], False),
    ]
    assert (log[1]["person"], log[1]["model"], log[1]["rejected"]) == ("cataloguer", 1, ["wheat"])
    assert client.call("/documents", q="psenice", rubric="grain", field="shelf=north")["total"] == 1
    assert client.call("/quality")["observed_by_model"]["1"]["precision"] == 0
    assert client.desk.database.rows("PRAGMA foreign_key_check") == []
    assert [each["rubric"] for each in client.call("/findings")] == ["gas"]
    assert client.call("/jobs/1")["counts"]["decided"] == 3
    for page in ("review", "library", "quality", "models", "import", "log", "document?id=007"):
        assert client.get(f"/p/news/{page}").status_code == 200


def test_a_migration_is_all_or_nothing_and_leaves_a_copy(open_desk, tmp_path, monkeypatch):
    open_desk().add([Document("a", "wheat")])
    script, path = tmp_path / "next.sql", tmp_path / "desk.sqlite"
    known = len(database.MIGRATIONS)
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("ALTER TABLE items ADD COLUMN colour; SELECT nonsense FROM nowhere;")
    with pytest.raises(DeskError, match="cannot be opened"):
        Database(path)
    script.write_text("ALTER TABLE items ADD COLUMN colour DEFAULT 'red';")
    assert tuple(Database(path).row("SELECT id, colour FROM items")) == ("a", "red")
    monkeypatch.undo()
    with pytest.raises(DeskError, match="Upgrade Rubrika"):
        Database(path)
    assert Database(tmp_path / f"desk.sqlite.format-{known}").value("SELECT id FROM documents") == "a"


def test_foreign_files_are_refused_and_left_alone(tmp_path):
    with sqlite3.connect(tmp_path / "other.db") as other:
        other.execute("CREATE TABLE mine (x)")
    (tmp_path / "notes.txt").write_text("my notes " * 100)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        with pytest.raises(DeskError, match="not a desk"):
            Database(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_threads_connection_closes_when_the_thread_ends(tmp_path):
    desk = Database(tmp_path / "desk.sqlite")
    with ThreadPoolExecutor(1) as pool:
        connection = pool.submit(lambda: desk.connection).result()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")


def test_a_mistyped_model_leaves_no_database(cli, tmp_path):
    outcome = cli("serve", tmp_path / "nope.rubrika", "--database", tmp_path / "desk.sqlite")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])


def test_the_openapi_description_is_whole(client):
    text = client.get("/api/openapi.json").text
    description = json.loads(text)
    named = {part.partition('"')[0] for part in text.split("#/components/schemas/")[1:]}
    assert named == description["components"]["schemas"].keys()
    assert all(path in client.get("/v1/ui/").text for path in ("/health", "/v1/detect-language"))
