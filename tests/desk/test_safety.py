import io
import os
import re
import sqlite3

import pytest
from starlette.testclient import TestClient

from rubrika import Document
from rubrika.desk import options as limits
from rubrika.desk.errors import DeskError
from rubrika.desk.store import accounts, documents
from rubrika.desk.store.database import Database
from rubrika.desk.web.annif import router as annif_router
from rubrika.desk.web.api import router as api_router
from rubrika.desk.web.app import create_app
from rubrika.desk.web.pages import importing, models, quality, review, scheme, sign_in
from tests.desk.conftest import API
from tests.desk.reviewing import Person, plant

SUGGEST = {"url": "/v1/projects/news/suggest", "data": {"text": "wheat"}}
PASSWORD = "a long enough password"
ELSEWHERE = "https://elsewhere.example"


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    monkeypatch.setattr(accounts, "_COST", (16, 8, 1))


@pytest.fixture
def tokens(tmp_path):
    database = Database(tmp_path / "desk.sqlite")
    for role in accounts.ROLES:
        accounts.add(database, role, role, PASSWORD)
    return {
        role: {"authorization": f"Bearer {accounts.issue_token(database, role)}"} for role in accounts.ROLES
    }


def signed_in(client, name="editor", password=PASSWORD, **more):
    return client.submit("/sign-in", page="/sign-in", name=name, password=password, **more)


def changing_routes(*routers):
    for route in (route for router in routers for route in router.routes):
        path = re.sub(r"\{(number|id:path)\}", "1", route.path.replace("{project}", "news"))
        if not route.methods & {"GET"} and not re.search("suggest|classify|detect", path):
            yield next(iter(route.methods)), path


PAGE_FORMS = [*changing_routes(importing.router, models.router, quality.router, review.router, scheme.router)]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:5000"}, 200),
        ({"host": "[::1]:5000"}, 200),
        ({"origin": "http://127.0.0.1"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": ELSEWHERE}, 403),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
        ({"x-forwarded-for": "192.0.2.1"}, 403),
    ],
)
def test_other_sites_can_neither_read_nor_change(client, headers, status):
    replies = client.get("/p/news/library", headers=headers), client.post(**SUGGEST, headers=headers)
    assert [reply.status_code for reply in replies] == [status] * 2
    assert not any("access-control-allow-origin" in reply.headers for reply in replies)
    assert ("/p/news" in replies[0].text) == (status == 200)


def test_named_origins_reach_the_api_alone(open_desk):
    client, origin = open_desk(origins=(ELSEWHERE,)), {"origin": ELSEWHERE}
    assert client.post(**SUGGEST, headers=origin).headers["access-control-allow-origin"] == ELSEWHERE
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
    assert client.options(f"{API}/classify", headers=origin | asking).status_code == 200
    assert client.get("/p/news/library", headers=origin).status_code == 403
    assert client.post(**SUGGEST, headers={"origin": "https://third.example"}).status_code == 403
    with pytest.raises(DeskError, match="not an origin"):
        open_desk(origins=("*",))


def test_every_form_needs_its_token(client):
    client.get("/p/news/try")
    for _, path in PAGE_FORMS:
        assert "out of date" in client.post(path, data={"token": "é"}).text, path
    assert client.submit("/p/news/retrain").status_code == 200


@pytest.mark.parametrize("options", [{"host": "0.0.0.0"}, {"allowed_hosts": ("desk.example",)}])
def test_any_other_address_needs_accounts(open_desk, options):
    """Nothing listens here: the rule is checked before a socket is opened."""
    with pytest.raises(DeskError, match="needs accounts"):
        open_desk(**options)


def test_an_exposed_desk_answers_to_its_names_with_a_token(open_desk, tokens):
    client = open_desk(allowed_hosts=("desk.example",))
    for host, status in {"desk.example": 200, "other.example": 403}.items():
        assert client.get("/v1/projects", headers=tokens["reader"] | {"host": host}).status_code == status
    accounts.remove(client.desk.database, "reader")
    assert client.get("/v1/projects", headers=tokens["reader"]).status_code == 401


def test_roles(open_desk, tokens):
    client = open_desk(allow_learning=True)
    assert client.get("/health").json() == {"status": "ok"}
    assert client.post(**SUGGEST).status_code == client.get(f"{API}/documents").status_code == 401
    assert client.get("/p/news/library").url.path == "/sign-in"
    assert client.post(**SUGGEST, headers=tokens["reader"]).status_code == 200
    for method, path in [*changing_routes(api_router, annif_router), *PAGE_FORMS]:
        assert "Only an editor" in client.request(method, path, headers=tokens["reader"]).text, path
    client.headers.update(tokens["editor"])
    client.add([Document("a", "wheat")])
    assert client.decide("a", ["wheat"])["person"] == "editor"


def test_anonymous_suggestion_opens_nothing_else(open_desk, tokens):
    client = open_desk(anonymous_suggestions=True, allow_learning=True)
    assert client.post(**SUGGEST).status_code == 200
    assert client.call("/classify", {"documents": [{"text": "wheat"}]})
    client.call("/classify", {"documents": [{"text": "wheat"}], "explain": True}, 401)
    assert client.post("/v1/projects/news/learn", json=[]).status_code == 401
    assert client.get(f"{API}/export").status_code == 401


def test_signing_in_and_out(open_desk, tokens):
    client = open_desk()
    assert signed_in(client, password="wrong").status_code == signed_in(client, "nobody").status_code == 401
    assert signed_in(client, next="//elsewhere.example/").url == "http://127.0.0.1/p/news/try"
    assert client.get(f"{API}/documents").status_code == 200
    assert client.post(f"{API}/retrain").status_code == 401, "a cookie alone changes nothing"
    cookies = dict(client.cookies)
    client.submit("/sign-out")
    client.cookies.update(cookies)
    assert client.get("/p/news/library").url.path == "/sign-in"
    stored = b"".join(path.read_bytes() for path in client.desk.database.files)
    assert PASSWORD.encode() not in stored
    assert tokens["editor"]["authorization"].split()[1].encode() not in stored


@pytest.mark.parametrize(
    ("stored", "typed"),
    [("Šárka", "šÁRKA"), ("Ольга", "ОЛЬГА"), ("Işık", "IŞIK"), ("İpek", "ipek"), ("Zoë", "ZOE\u0308")],
)
def test_a_name_ignores_the_case_of_any_letter(open_desk, tokens, stored, typed):
    client = open_desk()
    accounts.add(client.desk.database, stored, "reader", PASSWORD)
    assert f"{stored}, reader" in signed_in(client, typed).text
    with pytest.raises(DeskError, match="exists"):
        accounts.add(client.desk.database, typed, "editor", None)


def test_signing_in_from_two_tabs(open_desk, tokens):
    person = Person(open_desk())
    tabs = {page: person.open(page) for page in ("library", "quality")}
    for page, tab in tabs.items():
        assert tab.press("Sign in", name="editor", password=PASSWORD).address.endswith(f"/p/news/{page}")
    assert tabs["library"].person.open("log").press("Sign out").address.endswith("/sign-in")
    assert person.client.desk.database.value("SELECT count(*) FROM tokens WHERE expires IS NOT NULL") == 0


@pytest.mark.parametrize(("name", "decided"), [("editor", ["wheat", "maize"]), ("reader", [])])
def test_a_decision_is_kept_through_signing_in(open_desk, tokens, name, decided):
    client = open_desk()
    plant(client.project, "a", assigned=["wheat"], others=["maize"])
    tab = Person(client).open("review").press("Sign in", name="editor", password=PASSWORD)
    client.desk.database.run("DELETE FROM tokens WHERE expires IS NOT NULL")
    assert tab.press("File", token="forged").status == 403
    asking = tab.press("File", rubric=["wheat", "maize"])
    assert "is kept" in asking.text()
    asking = asking.press("Sign in", name=name, password="mistyped")
    assert "is kept" in asking.text() and documents.find(client.project, "a").status == "review"
    assert asking.press("Sign in", password=PASSWORD).status == (200 if decided else 403)
    assert documents.find(client.project, "a").rubrics == decided


def test_an_upload_after_the_sign_in_has_ended_is_said_to_be_lost(open_desk, tokens):
    client, came_from = open_desk(), {"referer": "http://127.0.0.1/p/news/import"}
    reply = client.post("/p/news/import", files={"file": ("a.txt", b"wheat")}, headers=came_from)
    assert "was not stored" in reply.text and reply.url.params["next"] == "/p/news/import"


def test_a_proxy_without_groups_leaves_the_role_to_the_accounts(open_desk, tokens):
    desk = open_desk(trusted_proxies=("192.0.2.0/24",), user_header="Remote-User").desk

    def status(peer, *users):
        client = TestClient(create_app(desk), "http://127.0.0.1", follow_redirects=False, client=(peer, 1))
        return client.get("/p/news/review", headers=[("remote-user", user) for user in users]).status_code

    assert [status("192.0.2.7", user) for user in ("EDITOR", "newcomer", "", "(null)")] == [
        200,
        403,
        303,
        303,
    ]
    assert status("192.0.2.7", "editor", "newcomer") == status("127.0.0.1", "editor") == 303


def test_guessing_passwords_is_stopped(open_desk, tokens):
    client = open_desk()
    statuses = [signed_in(client, password="guess").status_code for _ in range(sign_in.TRIES_FOR_A_NAME)]
    assert (set(statuses), signed_in(client).status_code) == ({401}, 429)
    assert signed_in(client, "reader").status_code == 200


def test_a_downloaded_backup_has_no_accounts(open_desk, tokens, tmp_path):
    client = open_desk()
    signed_in(client)
    content = client.submit("/p/news/backup").content
    (tmp_path / "copy.sqlite").write_bytes(content)
    assert sqlite3.connect(tmp_path / "copy.sqlite").execute("SELECT id FROM projects").fetchall() == [
        ("news",)
    ]
    assert client.desk.database.value("SELECT password FROM accounts").encode() not in content


def test_limits(client, monkeypatch):
    many = {"documents": [{"text": "wheat"}] * (limits.BATCH + 1)}
    assert "at most 1,000" in client.call("/classify", many, 413)["detail"]
    reply = client.post("/v1/projects/news/suggest-batch", json={"documents": many["documents"][:33]})
    assert reply.json()["detail"] == "too many items - 'documents'"
    assert "at most 32 words" in client.call("/documents", status=400, q="a " * 33)["detail"]
    client.call("/jobs/" + "9" * 30, status=400)
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1000)
    for content in (b"text=" + b"a" * 1000, iter([b"text=", b"a" * 1000])):
        assert client.post(SUGGEST["url"], content=content).status_code == 413


def test_the_account_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{PASSWORD}\n{PASSWORD} two\n"))
    assert "too short" in cli("account", "add", "cataloguer").err
    assert cli("account", "add", "cataloguer").status == cli("account", "password", "cataloguer").status == 0
    database = Database("rubrika.sqlite")
    assert accounts.check_password(database, "cataloguer", PASSWORD) is None
    assert accounts.check_password(database, "Cataloguer", f"{PASSWORD} two") == ("cataloguer", "reader")
    cli("account", "role", "cataloguer", "editor")
    token = cli("account", "token", "cataloguer").out.strip()
    assert accounts.token_holder(database, token).edits
    assert cli("account", "list").out.split()[3:] == ["cataloguer", "editor", "1"]
    cli("account", "revoke", "cataloguer")
    assert accounts.token_holder(database, token) is None
    assert os.name == "nt" or database.path.stat().st_mode & 0o077 == 0
