"""The desk behind a real nginx, set up from deploy/nginx.conf: TLS, a path prefix, and an address of its own.

Linux answers on all of 127.0.0.0/8, which gives the proxy and each client an address.
"""

import json
import re
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

from rubrika.desk.store import accounts
from rubrika.desk.store.database import Database
from rubrika.desk.web.pages.sign_in import TRIES_FOR_A_NAME
from tests.desk import browsing
from tests.desk.serving import running, wait_for
from tests.programs import needed_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
chromium = browsing.chromium

SHIPPED = (Path(__file__).parents[3] / "deploy" / "nginx.conf").read_text()
PROXY, PASSWORD = "127.0.0.2", "a long enough password"
BEHIND = "--path-prefix", "/rubrika", "--trusted-proxy", PROXY
FRAME = """
daemon off; master_process off; pid FOLDER/pid; error_log stderr; events {}
http {
    access_log off; proxy_bind PROXY;
    client_body_temp_path FOLDER/a; proxy_temp_path FOLDER/b; fastcgi_temp_path FOLDER/c;
    uwsgi_temp_path FOLDER/d; scgi_temp_path FOLDER/e;
    # Stands for oauth2-proxy: a cookie is a sign-in.
    map $cookie_sso $email { editor šárka@example.org; reader petr@example.org; }
    map $cookie_sso $teams { editor staff,cataloguers; default ""; }
    server {
        listen 127.0.0.1:4180;
        location /oauth2/sign_in { return 200 "The institution's sign-in"; }
        location /oauth2/auth {
            if ($email = "") { return 401; }
            add_header X-Auth-Request-Email $email always;
            add_header X-Auth-Request-Groups $teams always;
            return 202;
        }
    }
    SHIPPED
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def nginx(server, folder, configuration):
    """Yield a function that makes clients, which check nginx's certificate."""
    program = needed_program("nginx")
    needed_program("openssl")
    making = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout desk.key -out desk.crt"
    )
    naming = "-subj /CN=desk -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{making} {naming}".split(), cwd=folder, check=True, capture_output=True)
    port, text = free_port(), FRAME.replace("SHIPPED", configuration)
    for shipped, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:5000;": f"{server.address};",
        "127.0.0.1:4180;": f"127.0.0.1:{free_port()};",
        "/etc/ssl": str(folder),
        "FOLDER": str(folder),
        "PROXY": PROXY,
    }.items():
        assert shipped in text
        text = text.replace(shipped, ours)
    (folder / "nginx.conf").write_text(text)

    def client(source="127.0.0.1", **options):
        trusting = ssl.create_default_context(cafile=folder / "desk.crt")
        transport = httpx.HTTPTransport(verify=trusting, local_address=source)
        base = f"https://127.0.0.1:{port}/rubrika"
        return httpx.Client(base_url=base, transport=transport, follow_redirects=True, timeout=120, **options)

    with subprocess.Popen([program, "-p", folder, "-c", folder / "nginx.conf"]) as process:
        try:
            wait_for(lambda: process.poll() is not None or answers(port))
            assert process.poll() is None
            yield client
        finally:
            process.terminate()


def test_the_institution_signs_people_in_and_nobody_else_can(model_path, tmp_path, doubtful, chromium):
    headers = "--user-header", "X-Forwarded-User", "--role-header", "X-Forwarded-Groups"
    more = "--editor-group", "cataloguers", "--database", tmp_path / "desk", "--access-log", tmp_path / "log"
    forged = {"x-forwarded-user": "mallory", "x-forwarded-groups": "cataloguers"}
    with (
        running("serve", model_path, *BEHIND, *headers, *more) as server,
        nginx(server, tmp_path, SHIPPED) as new,
    ):
        assert new(headers=forged).get("/p/news/library").text == "The institution's sign-in"
        assert new(headers=forged | {"authorization": "Bearer x"}).get("/v1/projects").status_code == 401
        direct = httpx.get(f"{server.address}/rubrika/v1/projects", headers=forged, trust_env=False)
        assert direct.status_code == 401, "only the named proxy is believed"
        reader = new(headers=forged, cookies={"sso": "reader"})
        assert "petr@example.org, reader" in reader.get("/p/news/library").text
        assert reader.get("/p/news/review").status_code == 403

        database = Database(tmp_path / "desk")
        accounts.add(database, "loader", "editor", None)
        program = new(headers={"authorization": f"Bearer {accounts.issue_token(database, 'loader')}"})
        backlog = {"documents": [{"id": each.id, "text": each.text} for each in doubtful[:3]]}
        editor = new("127.0.0.3", cookies={"sso": "editor"})
        assert editor.post("/api/projects/news/documents", json=backlog).status_code == 401, (
            "as with a cookie"
        )
        program.post("/api/projects/news/documents", json=backlog).raise_for_status()

        for name in ("try", "import", "review", "library", "scheme", "quality", "models", "export", "log"):
            tree = LexborHTMLParser(editor.get(f"/p/news/{name}").raise_for_status().text)
            for attribute in ("href", "src", "action", "formaction", "data-source"):
                addresses = [node.attributes[attribute] for node in tree.css(f"[{attribute}]")]
                assert all(each.startswith(("/rubrika/", "#")) for each in addresses), (name, addresses)
        assert f"{editor.base_url}v1/projects/news/suggest" in editor.get("/docs").text

        with browsing.opened(chromium, ignore_https_errors=True) as page:
            failed = []
            page.on("response", lambda reply: reply.status >= 400 and failed.append(reply.url))
            page.context.add_cookies([{"name": "sso", "value": "editor", "url": str(editor.base_url)}])
            page.goto(str(editor.base_url))
            browsing.click(page, "Review", "link")
            browsing.click(page, "File")
            browsing.click(page, "Library", "link")
            with page.expect_navigation():
                page.get_by_label("Find a rubric").press_sequentially("whea\n")
            assert (page.url, failed) == (f"{editor.base_url}p/news/library?rubric=wheat", [])
        assert [each["person"] for each in program.get("/api/projects/news/decisions").json()] == [
            "šárka@example.org"
        ]
    logged = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert {"client": "127.0.0.3", "account": "šárka@example.org", "path": "/rubrika/docs"}.items() <= next(
        line for line in logged if line["path"].endswith("docs")
    ).items()


def test_a_group_is_known_by_its_whole_name(model_path, tmp_path):
    directory_name = "cn=cataloguers,ou=groups,dc=example"
    settings = {
        "DATABASE": str(tmp_path / "desk"),
        "TRUSTED_PROXY": "127.0.0.1",
        "USER_HEADER": "user",
        "ROLE_HEADER": "groups",
        "EDITOR_GROUP": f"senior staff; {directory_name};",
    }
    statuses = {
        "students,senior staff": 200,
        f"cn=all,ou=groups,dc=example;{directory_name}": 200,
        "staff": 403,
        "cn=all,ou=groups,dc=example": 403,
        "": 403,
    }
    with (
        running(
            "serve", model_path, env={f"RUBRIKA_{key}": each for key, each in settings.items()}
        ) as server,
        httpx.Client(base_url=server.address, headers={"user": "anna"}, timeout=120, trust_env=False) as http,
    ):
        replies = {each: http.get("/p/news/review", headers={"groups": each}) for each in statuses}
    assert {each: reply.status_code for each, reply in replies.items()} == statuses


def test_people_behind_one_proxy_have_their_own_limits(model_path, tmp_path):
    database = Database(tmp_path / "desk")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(accounts, "_COST", (16, 8, 1))
        accounts.add(database, "anna", "editor", PASSWORD)
    own_accounts = re.sub(r".*  # sign-in\n", "", SHIPPED)

    def sign_in(client, password, **options):
        form = LexborHTMLParser(client.get("/p/news/library?q=wheat").text).css_first("form")
        fields = {node.attributes["name"]: node.attributes.get("value") or "" for node in form.css("input")}
        address = client.base_url.join(form.attributes["action"])
        return client.post(address, data=fields | {"name": "anna", "password": password}, **options)

    with (
        running("serve", model_path, *BEHIND, "--database", database.path) as server,
        nginx(server, tmp_path, own_accounts) as new,
    ):
        guesser, anna = new("127.0.0.3"), new("127.0.0.4")
        assert {sign_in(guesser, "guess").status_code for _ in range(TRIES_FOR_A_NAME)} == {401}
        assert sign_in(guesser, PASSWORD, headers={"x-forwarded-for": "127.0.0.9"}).status_code == 429
        reply = sign_in(anna, PASSWORD)
        assert (reply.status_code, reply.url) == (200, f"{anna.base_url}p/news/library?q=wheat")
        assert {(cookie.secure, cookie.path) for cookie in anna.cookies.jar} == {(True, "/rubrika")}
