import random
import re

import pytest
from starlette.testclient import TestClient

from rubrika import Document
from rubrika.desk.desk import Desk
from rubrika.desk.jobs.worker import run_job
from rubrika.desk.options import Options
from rubrika.desk.store import jobs
from rubrika.desk.web.app import create_app
from tests.samples import TOPICS, sample_corpus

API = "/api/projects/news"


class Client(TestClient):
    """Calls the application in this process. Jobs wait until `work` is called."""

    def __init__(self, desk):
        super().__init__(create_app(desk), base_url="http://127.0.0.1")
        self.desk = desk

    @property
    def project(self):
        return next(iter(self.desk.projects.values())).project

    def call(self, path, body=None, status=None, **query):
        reply = self.request("GET" if body is None else "POST", API + path, json=body, params=query)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json()

    def add(self, documents, labelled=False, **options):
        rows = [
            {"id": each.id, "title": each.title, "text": each.text, "metadata": each.metadata}
            | ({"labels": each.labels} if labelled else {})
            for each in documents
        ]
        return self.call("/documents", {"documents": rows, **options})

    def decide(self, id_, accepted, status=None, **more):
        return self.call("/decisions", {"document": id_, "accepted": accepted, **more}, status)

    def submit(self, path, files=None, page="/p/news/try", **fields):
        """Post a page's form, with the token that a page gives."""
        token = re.search(r'name="token" value="(\w+)"', self.get(page).text)[1]
        return self.post(path, data={"token": token, **fields}, files=files)

    def work(self):
        """Run the open jobs, and return the last."""
        database = self.desk.database
        ended = [run_job(jobs.owner(database, key), key) for key in jobs.unfinished(database)]
        self.desk.catch_up()
        return ended[-1] if ended else None

    def upload(self, name, content, **fields):
        """Import a file, and return the job when it has ended."""
        reply = self.post(f"{API}/imports", files={"file": (name, content)}, data=fields)
        assert reply.status_code == 202, reply.text
        return self.work()

    def stored(self, **query):
        """Return the stored documents by their ids."""
        reply = self.get(f"{API}/documents", params={"limit": 1000, **query})
        return {each["id"]: each for each in reply.json()["documents"]}


@pytest.fixture
def open_desk(model_path, tmp_path):
    """Open the test's desk, or close and open it again."""
    opened = []

    def open_(models=(model_path,), database="desk.sqlite", **options):
        for desk in opened:
            desk.close()
        opened.append(Desk(models, tmp_path / database, Options(**options)))
        return Client(opened[-1])

    yield open_
    for desk in opened:
        desk.close()


@pytest.fixture
def client(open_desk):
    return open_desk()


@pytest.fixture(scope="session")
def sure(model):
    """Documents that the model files."""
    corpus = sample_corpus(120, seed=5)
    return [
        each for each, result in zip(corpus, model.classify(corpus), strict=True) if result.status == "filed"
    ]


@pytest.fixture(scope="session")
def doubtful(model):
    """Documents that the model queues: each has a few words of several rubrics."""
    rng, words = random.Random(1), " ".join(topic[2] for topic in TOPICS.values()).split()
    texts = [
        Document(f"d{number}", " ".join(f"{word} market of the week" for word in rng.sample(words, 6)))
        for number in range(300)
    ]
    results = model.classify(texts, top=3)
    queued = [each for each, result in zip(texts, results, strict=True) if result.status == "review"]
    assert len(queued) >= 20
    return queued[:20]
