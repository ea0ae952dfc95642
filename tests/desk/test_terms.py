"""The scheme and the policy belong to the project, and outlive its models."""

import json

import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.desk.store import revisions, versions
from rubrika.desk.store.database import now
from tests.desk.conftest import API
from tests.samples import sample_corpus, sample_scheme, write_jsonl

WHEAT = {"documents": [{"text": "wheat flour bread winter harvest bushel tonnes"}], "top": 20}


@pytest.fixture(scope="module")
def other():
    return rubrika.train(sample_corpus(200, seed=8), sample_scheme(), language="en")


def propose(client, *added, **changes):
    rubrics = [replace(each, **changes.get(each.id, {})) for each in sample_scheme()]
    revisions.propose(client.project, Scheme([*rubrics, *added]), "editor")


def apply(client):
    client.desk.served("news").apply_revision("editor")
    client.work()


def merge_wheat(client):
    cereals = Rubric("cereals", {"en": "Cereals"}, ("grain",))
    propose(client, cereals, wheat={"retired": True, "replaced_by": ("cereals",)})


def suggested(client):
    return [each["id"] for each in client.call("/classify", WHEAT)[0]["rubrics"]]


def test_a_revision_outlives_retraining_rolling_back_and_a_changed_file(open_desk, other, tmp_path):
    client = open_desk()
    client.add(sample_corpus(120), labelled=True)
    merge_wheat(client)
    client.call("/retrain", {})
    client.work()
    client.call("/models/2/use", {"despite_warnings": True})
    client = open_desk()
    assert suggested(client)[0] == "wheat", "the revision still waits"
    apply(client)
    assert (suggested(client)[0], revisions.waiting(client.project)) == ("cereals", None)
    client.call("/models/1/use", {"despite_warnings": True})
    assert suggested(client)[0] == "cereals"
    other.save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"])
    assert (suggested(client)[0], client.project.current.version.number) == ("cereals", 3)
    assert "the project's stays" in client.desk.notes[0]
    (tmp_path / "out.rubrika").write_bytes(client.get("/p/news/model-file?number=1").content)
    assert rubrika.load(tmp_path / "out.rubrika").scheme["wheat"].retired


def test_decisions_are_never_rewritten_and_what_exports_differently_has_changed(client):
    client.add([Document("a", "wheat flour"), Document("b", "crude oil"), Document("c", "bank lending")])
    for id_, rubric in (("a", "wheat"), ("b", "oil"), ("c", "gas")):
        client.decide(id_, [rubric])
    merged = {"retired": True, "replaced_by": ("maize",)}
    propose(client, wheat=merged, oil={"names": {"en": "Petroleum"}}, gas={"parents": ()})
    moment = now()
    apply(client)
    changed = [*map(json.loads, client.get(f"{API}/export", params={"since": moment}).text.splitlines())]
    assert [(each["id"], each["rubrics"][0]["name"]) for each in changed] == [
        ("a", "Maize"),
        ("b", "Petroleum"),
    ]
    assert client.stored(rubric="maize").keys() == {"a"}
    assert client.call("/decisions", document="a")[0]["accepted"] == ["wheat"]


def test_a_scheme_that_waited_inside_a_model_of_an_earlier_desk_can_still_be_put_to_use(client, model):
    merge_wheat(client)
    revised = model.with_scheme(revisions.waiting(client.project))
    versions.add(client.desk.database, client.project.key, revised, "revised", "editor")
    for number in (2, 1):
        client.call(f"/models/{number}/use", {"despite_warnings": True})
        assert suggested(client)[0] == "cereals"


def test_what_the_model_filed_under_a_rubric_that_is_split_is_classified_again(client, sure):
    client.add(sure)
    filed = client.stored(rubric="wheat", status="filed").keys()
    parts = [Rubric(id_, {"en": id_}, ("grain",)) for id_ in ("durum", "spelt")]
    propose(client, *parts, wheat={"retired": True, "replaced_by": ("durum", "spelt")})
    apply(client)
    assert filed
    assert all(
        {"durum", "spelt"} <= {each["id"] for each in client.stored()[id_]["suggestions"]} for id_ in filed
    )
    assert client.stored(rubric="wheat") == {}


def test_a_revision_can_be_discarded_and_one_without_changes_does_not_wait(client):
    merge_wheat(client)
    assert "cereals" in revisions.waiting(client.project)
    revisions.discard(client.project)
    assert revisions.waiting(client.project) is None
    propose(client)
    assert revisions.waiting(client.project) is None


def test_a_scheme_for_bare_labels_is_matched_by_name(open_desk, tmp_path):
    rubrika.train(sample_corpus(200), language="en").save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"])
    client.add([Document("a", "flour", ("wheat",))], labelled=True)
    named = Scheme(
        Rubric(f"r{row}", {"en": id_.title()}) for row, id_ in enumerate(client.project.rubrics.scheme.ids)
    )
    revisions.propose(client.project, named, "editor")
    apply(client)
    (wheat,) = client.stored()["a"]["rubrics"]
    assert (named[wheat].name(), suggested(client)[0]) == ("Wheat", wheat)
    rubrika.train(sample_corpus(100), language="en").save(tmp_path / "news.rubrika")
    assert suggested(open_desk([tmp_path / "news.rubrika"]))[0] == wheat


def test_a_file_may_add_to_the_policy_but_withdraws_nothing(open_desk, model, other, tmp_path):
    path = tmp_path / "news.rubrika"

    def policy_with(served):
        served.save(path)
        client = open_desk([path])
        policy = client.call("/policy")
        return client, (policy["precision"], policy["never_suggest"])

    assert policy_with(model.with_policy(precision=0.9, never_suggest="wheat"))[1] == (0.9, ["wheat"])
    client, policy = policy_with(other)
    assert (policy, "wheat" in suggested(client)) == ((0.9, ["wheat"]), False)
    client, policy = policy_with(other.with_policy(precision=0.8, never_suggest="gas"))
    assert policy == (0.8, ["gas", "wheat"])
    client.call("/policy", {"precision": 0.95, "never_suggest": []})
    client.call("/models/1/use", {"despite_warnings": True})
    assert (suggested(client)[0], client.call("/models")[-1]["report"]["promise"]) == ("wheat", 0.95)
    assert policy_with(model.with_policy(precision=0.7))[1] == (0.95, [])
    for wrong in ({"precision": 2}, {"colour": 1}, {"never_suggest": ["nope"]}, {"never_suggest": 3}):
        client.call("/policy", wrong, 400)


def test_a_changed_file_classifies_the_queue_again(open_desk, other, doubtful, tmp_path):
    open_desk().add(doubtful)
    other.save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"])
    assert sum(client.work().counts.values()) == len(doubtful)
    scores = {id_: each["suggestions"][0]["score"] for id_, each in client.stored().items()}
    assert scores == pytest.approx({each.id: each.rubrics[0].score for each in other.classify(doubtful, 8)})
    assert open_desk([tmp_path / "news.rubrika"]).work() is None


def test_forbidding_a_branch_takes_back_what_the_model_filed_under_it(client, sure):
    client.add(sure)
    untouched = {id_: each["changed"] for id_, each in client.stored(rubric="finance").items()}
    untouched = {id_: untouched[id_] for id_ in untouched.keys() - client.stored(rubric="grain").keys()}
    assert untouched
    assert client.stored(rubric="grain")
    client.submit("/p/news/restrict", setting="never_suggest", rubric="Grain")
    client.work()
    assert client.stored(rubric="grain") == {}
    assert untouched.items() <= {id_: each["changed"] for id_, each in client.stored().items()}.items()
    client.submit("/p/news/restrict", setting="never_suggest", remove="grain")
    client.work()
    assert client.stored(rubric="grain")


def test_an_import_uses_the_model_that_it_names_and_the_server_follows(cli, client, model, sure, tmp_path):
    model.with_policy(never_suggest="wheat").save(tmp_path / "news.rubrika")
    backlog = write_jsonl([replace(each, labels=None) for each in sure], tmp_path / "backlog.jsonl")
    cli("import", backlog, "--model", tmp_path / "news.rubrika", "--database", tmp_path / "desk.sqlite")
    client.desk.catch_up()
    assert (len(client.stored()), client.stored(rubric="wheat")) == (len(sure), {})
    assert "wheat" not in suggested(client)


def test_a_swap_that_cuts_the_share_filed_needs_a_word(client):
    client.call("/policy", {"precision": 0.95})
    few = rubrika.train(sample_corpus(12), sample_scheme(), language="en")
    version = versions.add(client.desk.database, client.project.key, few, "retrained", "editor")
    versions.mark_used(client.desk.database, client.project.key, version)
    client.project.use(*client.project.current[:2])
    client.work()
    assert "would file 0% of the headings" in client.call("/models/2/use", {}, 409)["detail"]
    assert "would file 0%" in client.get("/p/news/models").text
    client.call("/models/2/use", {"despite_warnings": True})
    assert "95%, out of reach" in client.get("/p/news/models").text
    assert [client.delete(f"{API}/models/{number}").status_code for number in (2, 1)] == [409, 204]
    assert [each["number"] for each in client.call("/models")] == [2]


def test_a_backup_is_served_without_any_model_file(open_desk, model_path, other, sure, tmp_path):
    other.save(tmp_path / "law.rubrika")
    client = open_desk([model_path, tmp_path / "law.rubrika"])
    client.add(sure[:3])
    client.call("/policy", {"never_suggest": ["wheat"]})
    client.desk.database.back_up(tmp_path / "copy.sqlite")
    restored = open_desk([], database="copy.sqlite")
    assert restored.get("/api/projects").json() == client.get("/api/projects").json()
    assert (restored.stored(), suggested(restored)) == (client.stored(), suggested(client))
    assert list(open_desk([model_path]).desk.projects) == ["news"]
