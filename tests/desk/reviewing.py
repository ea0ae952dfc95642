"""Reviewing without a browser: pages whose forms are sent as they were shown, and results made to order."""

from urllib.parse import urljoin

import lxml.html
from starlette.testclient import TestClient

from rubrika import Document, load
from rubrika.desk.store import documents, versions
from rubrika.desk.store.documents import Classified
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from rubrika.desk.store.terms import Terms
from rubrika.policy.results import Broader, Result, Suggestion


class Person:
    """Someone with a browser of their own. `client` may be replaced after a restart."""

    def __init__(self, client):
        self.client = client
        self.cookies = {}

    def open(self, page, project="news", /, **query):
        return self.request("GET", f"/p/{project}/{page}", params=query)

    def request(self, method, address, **more):
        http = TestClient(self.client.app, base_url="http://127.0.0.1", cookies=self.cookies)
        reply = http.request(method, address, **more)
        self.cookies = http.cookies
        return Tab(self, reply)


class Tab:
    """A page that stays as it was shown, however the desk changes."""

    def __init__(self, person, reply):
        self.person, self.status, self.address = person, reply.status_code, str(reply.url)
        self.html = lxml.html.fromstring(reply.text)
        for template in self.html.findall(".//template"):
            template.drop_tree()

    def texts(self, path):
        return [" ".join(each.text_content().split()) for each in self.html.xpath(path)]

    def text(self, id_="main"):
        return " ".join(self.texts(f"//*[@id='{id_}']"))

    @property
    def document(self):
        return self.text("document-id") or None

    def ticked(self, name="rubric"):
        return [box.get("value") for box in self.html.xpath(f"//input[@name='{name}'][@checked]")]

    def press(self, button, **changes):
        """Press the first button that starts with these words, with some fields given other values."""
        pressed = next(each for each in self.html.iter("button") if each.text_content().startswith(button))
        form, sent = next(pressed.iterancestors("form")), {}
        own = [(pressed.get("name"), pressed.get("value"))] if pressed.get("name") else []
        for name, value in [*form.form_values(), *own]:
            sent.setdefault(name, []).append(value)
        address = urljoin(self.address, pressed.get("formaction") or form.get("action"))
        return self.person.request("POST", address, data=sent | changes, headers={"referer": self.address})


def plant(
    project, id_, *, filed=(), assigned=(), others=(), broader=(), status="review", lot=0.99, text=None
):
    """Store a document as if the model in use had said this of it. Those planted first are reviewed first."""
    document = Document(id_, text or f"The week's report on {id_}.", title=f"Title of {id_}")
    if documents.key_of(project, id_) is None:
        Intake(project, "importer").take([document])
    rubrics = [
        *(Suggestion(each, each, 0.98, True, filed=True) for each in filed),
        *(Suggestion(each, each, 0.6, True) for each in assigned),
        *(Suggestion(each, each, 0.3, False) for each in others),
    ]
    result = Result(id_, status, rubrics, broader=[Broader(each, each, 0.97) for each in broader])
    version, model, _ = project.current
    classified = Classified(result, version.key, project.edition, model.recipe.policy.precision)
    with project.database.writing():
        project.next_revision()
        key = documents.key_of(project, id_)
        documents.set_result(project, key, classified)
        sql = "UPDATE filings SET lot = ?, usefulness = 1.0 / document WHERE project = ? AND document = ?"
        project.database.run(sql, lot, project.key, key)


def add_scheme(project, path):
    """Give an empty collection a second scheme: the project of another model file."""
    other, model = Project.create(project.database, path.stem, beside=project), load(path)
    other.use(
        versions.add(project.database, other.key, model, "file", "editor"), model, Terms(model.scheme, {})
    )
    return other
