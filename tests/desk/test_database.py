import gzip
import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from rubrika import Document
from rubrika.desk.errors import DeskError
from rubrika.desk.store import accounts, database, documents, revisions
from rubrika.desk.store.database import Database

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("number", range(1, len(database.MIGRATIONS) + 1))
def test_a_desk_of_each_format_opens_whole(open_desk, cli, tmp_path, number):
    """A fixture is never made again. Its models' own bytes are left out, so the model file takes over."""
    path = tmp_path / "desk.sqlite"
    path.write_bytes(gzip.decompress((FIXTURES / f"format-{number}.sqlite.gz").read_bytes()))
    export = "export", "--database", path, "--project", "news"
    exported = {line["id"]: line for line in map(json.loads, cli(*export).out.splitlines())}
    assert [each["name"] for each in exported["007"]["rubrics"]] == ["Maize"]
    assert ("Novák, Jan" in cli(*export, "--format", "marcxml").out) == (number >= 2)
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


def test_a_desk_of_format_3_keeps_its_schemes_policies_and_files(open_desk, model, model_path, tmp_path):
    (tmp_path / "desk.sqlite").write_bytes(gzip.decompress((FIXTURES / "format-3.sqlite.gz").read_bytes()))
    for name in ("shelves", "law"):
        model.save(tmp_path / f"{name}.rubrika")
    client = open_desk([model_path, tmp_path / "shelves.rubrika", tmp_path / "law.rubrika"])
    client.headers["authorization"] = f"Bearer {accounts.issue_token(client.desk.database, 'cataloguer')}"
    filed = [client.get(f"/api/projects/{name}/documents/007").json() for name in ("news", "shelves")]
    assert [each["rubrics"] for each in filed] == [["maize"], ["finance"]]
    law = client.desk.served("law").project
    assert law.policy == {"never_suggest": ["gas"], "precision": 0.9}
    assert (revisions.waiting(law)["maize"].name(), law.rubrics.name("maize")) == ("Corn", "Maize")
    rows = (
        "caption,text,labels,labelled_by_model\nOne,wheat flour,wheat,\n"
        "Two,bank barrel broker corn market week,maize,teacher\n"
    )
    queued = documents.find(law, "rows.csv:2")
    assert (queued.model_labels, list(queued.rulings.values())) == (["maize"], [False])
    client.post(
        "/api/projects/law/imports", files={"file": ("copy.csv", rows)}, data={"title_column": "caption"}
    )
    assert client.work().counts == {"updated": 2}


def test_an_sqlite_that_is_too_old_is_refused_before_any_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(DeskError, match=r"needs SQLite 3\.34 or later"):
        Database(tmp_path / "desk.sqlite")
    assert list(tmp_path.iterdir()) == []


def test_no_statement_needs_a_newer_sqlite():
    """RETURNING, an upsert without its columns and DROP COLUMN came with 3.35, and `->>` with 3.38."""
    newer = re.compile(r"\bRETURNING\b|ON CONFLICT DO UPDATE|DROP COLUMN|MATERIALIZED|->>|unixepoch")
    sources = [
        path for path in Path(database.__file__).parents[1].rglob("*") if path.suffix in (".py", ".sql")
    ]
    assert len(sources) > 50
    assert [path.name for path in sources if newer.search(path.read_text(encoding="utf-8"))] == []


def test_a_migration_is_all_or_nothing_and_leaves_a_copy(open_desk, tmp_path, monkeypatch):
    (client := open_desk()).add([Document("a", "wheat")])
    client.desk.close()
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


def test_a_desk_is_not_migrated_under_an_older_server_nor_by_a_backup(cli, tmp_path, caplog):
    def format_of(path):
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0]

    path, copy = tmp_path / "desk.sqlite", tmp_path / "copy.sqlite"
    path.write_bytes(gzip.decompress((FIXTURES / "format-2.sqlite.gz").read_bytes()))
    with Database(path, migrate=False).lock("server"):
        assert "an older Rubrika is serving" in cli("account", "list", "--database", path).err
        assert cli("backup", copy, "--database", path).status == 0
    assert (format_of(path), format_of(copy)) == (2, 2)
    for each in (path, copy):
        assert "cataloguer" in cli("account", "list", "--database", each).out
        assert f"kept as {each}.format-2" in caplog.text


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
