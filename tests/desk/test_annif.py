import json
import re

import jsonschema
import pytest
import yaml

import rubrika
from rubrika import Rubric, Scheme
from tests.samples import sample_corpus, sample_scheme

SUGGEST = "/v1/projects/news/suggest"
TEXT = "The wheat harvest and the flour milling gave more bushels of durum."


def test_suggestions_are_the_models(client, model):
    expected = model.classify(TEXT, top=4)[0].rubrics[:4]
    results = client.post(SUGGEST, data={"text": TEXT, "limit": 4}).json()["results"]
    assert results == [{"uri": r.id, "label": r.name, "notation": None, "score": r.score} for r in expected]
    assert results[0]["label"] == "Wheat"
    assert client.post(SUGGEST, data={"text": TEXT, "threshold": 0.5}).json()["results"] == results[:1]


@pytest.mark.parametrize(
    "request_",
    [
        {"url": SUGGEST + "/", "data": {"text": TEXT, "unknown": "x", "language": "en"}},
        {"url": SUGGEST, "files": {"text": (None, TEXT)}},
        {"url": SUGGEST, "files": {"text": ("a.txt", TEXT.encode())}},
        {"url": SUGGEST, "data": {"text": "", "metadata_title": TEXT}},
        {"url": SUGGEST, "data": {"text": TEXT * 20_000}},
    ],
)
def test_what_clients_send(client, request_):
    assert client.post(**request_).json()["results"][0]["uri"] == "wheat"


def test_uris_notations_and_languages(open_desk, tmp_path):
    wheat = Rubric("wheat", {"en": "Wheat", "cs": "Pšenice"}, notation="007", uri="http://example.org/w")
    scheme = Scheme([wheat, *(rubric for rubric in sample_scheme() if rubric.id != "wheat")])
    rubrika.train(sample_corpus(80), scheme, language="en").save(tmp_path / "my news.rubrika")
    client = open_desk([tmp_path / "my news.rubrika"])
    best = client.post("/v1/projects/my%20news/suggest", data={"text": TEXT, "language": "cs"}).json()[
        "results"
    ][0]
    assert (best["uri"], best["label"], best["notation"]) == ("http://example.org/w", "Pšenice", "007")
    assert client.get("/v1/vocabs").json()["vocabs"][0]["languages"] == ["cs", "en"]


@pytest.mark.parametrize(
    ("text", "candidates", "best"),
    [
        ("Ancient history", ["fi", "sv", "en"], "en"),
        ("Muinainen historia", ["en", "sv", "fi"], "fi"),
        ("Jeg vet ikke hva boken heter", ["en", "nb", "fi"], "nb"),
        ("Это книга об истории древнего мира и его народов", ["en", "fi"], None),
        ("1234 ?", ["en"], None),
    ],
)
def test_only_the_candidate_languages_are_scored(client, text, candidates, best):
    results = client.post("/v1/detect-language", json={"text": text, "languages": candidates}).json()[
        "results"
    ]
    assert results[0]["language"] == best
    assert sum(each["score"] for each in results) == pytest.approx(1, abs=1e-5)


def test_one_request_can_be_narrowed(client):
    def suggested(**fields):
        return [each["uri"] for each in client.post(SUGGEST, data={"text": TEXT, **fields}).json()["results"]]

    def classified(**fields):
        (result,) = client.call("/classify", {"documents": [{"text": TEXT}], "top": 10, **fields})
        return [each["id"] for each in result["rubrics"]]

    for ask in (suggested, classified):
        assert ask(within=["Grain"], never_suggest=["maize"])[0] == "wheat"
        assert set(ask(within=["grain"], never_suggest=["maize"])) <= {"wheat", "grain"}
        assert not {"wheat", "maize"} & set(ask(never_suggest=["grain", "energy"]))
        assert (ask(level=1)[0], ask(threshold=0.5), len(ask(limit=2))) == ("grain", ["wheat"], 2)
        assert ask()[0] == "wheat"
    assert suggested(max_rubrics=1) == ["wheat"]
    assert client.post(SUGGEST, data={"text": TEXT, "within": "nope"}).status_code == 400


def test_learning_is_off_until_allowed_and_then_lasts(open_desk):
    text = "Officials said that the crude oil barrel and the refinery fed on quinoa"
    lessons = [{"text": f"{text} {number}", "subjects": [{"uri": "maize"}]} for number in range(5)]
    ignored = [{"text": text}, {"text": text, "subjects": [{"uri": "nope"}]}]

    def maize(client):
        results = client.post(SUGGEST, data={"text": text}).json()["results"]
        return sum(each["score"] for each in results if each["uri"] == "maize")

    client = open_desk()
    before = maize(client)
    assert client.post("/v1/projects/news/learn", json=lessons).json()["title"] == "Learning not allowed"
    client = open_desk(allow_learning=True)
    for _ in range(2):
        assert client.post("/v1/projects/news/learn", json=lessons + ignored).status_code == 204
    assert client.get("/api/projects").json()[0]["statuses"] == {"decided": 5}
    assert maize(open_desk()) > before + 0.05


@pytest.mark.parametrize("body", [b"[" * 100_000, b'{"documents": [{"text": "\\ud800"}]}', b"\xff", b""])
def test_broken_json_is_a_bad_request(client, body):
    reply = client.post(SUGGEST + "-batch", content=body, headers={"content-type": "application/json"})
    assert reply.status_code == 400


@pytest.mark.parametrize(
    "field", [{"limit": "x"}, {"limit": "1.5"}, {"threshold": "nan"}, {"limit": "9" * 400}]
)
def test_bad_numbers(client, field):
    assert client.post(SUGGEST, data={"text": TEXT, **field}).status_code == 400


def _recorded(shared):
    """Yield Annif's recorded exchanges that apply to a trained project which does not learn."""
    text = (shared / "annif" / "exchanges.md").read_text()
    for name, request, status, reply in re.findall(
        r"### (.+)\n```\n((?s:.*?))\n\n-> (\d+)\n((?s:.*?))```", text
    ):
        line, *rest = request.split("\n")
        method, path = line.split()
        other_project = re.search("/projects/(untrained|hid|tfl|dummy\\b)|omi/learn", path)
        if not (
            other_project or "CORS" in name or "...[cut" in request or "multipart" in name or status == "307"
        ):
            headers = dict(each.split(": ") for each in rest[:1] if each)
            path = re.sub("omi|dummyro", "news", path)
            yield (
                name,
                method,
                path,
                headers,
                "\n".join(rest[1:]),
                int(status),
                reply.replace("dummyro", "news"),
            )


def test_against_annifs_exchanges_and_description(client, shared):
    description = yaml.safe_load((shared / "annif" / "annif.yaml").read_text())

    def nullable(node):
        if isinstance(node, dict):
            node = {key: nullable(value) for key, value in node.items() if key != "exclusiveMaximum"}
            return {"anyOf": [node, {"type": "null"}]} if node.get("nullable") else node
        return [*map(nullable, node)] if isinstance(node, list) else node

    components, seen = nullable(description["components"]), set()
    for name, method, path, headers, body, status, recorded in _recorded(shared):
        reply = client.request(method, path, headers=headers, content=body)
        assert reply.status_code == status, name
        assert f"content-type: {reply.headers['content-type']}\n" in recorded, name
        if status >= 400:
            expected = json.loads(recorded.splitlines()[-1])
            assert expected["detail"].startswith(reply.json()["detail"]), name
            assert reply.json() | {"detail": ""} == expected | {"detail": ""}, name
        else:
            template = reply.url.path.removeprefix("/v1").replace("news", "{project_id}")
            responses = description["paths"][template][method.lower()]["responses"]
            schema = responses.get("200", responses.get(200))["content"]["application/json"]["schema"]
            jsonschema.validate(reply.json(), schema | {"components": components})
            seen.add(template)
    assert seen == description["paths"].keys() - {"/projects/{project_id}/learn"}
