import rubrika
from rubrika import Document
from rubrika.desk.store import versions
from tests.samples import sample_corpus, sample_scheme


def retrain(client):
    client.call("/retrain", {})
    job = client.work()
    assert job.state == "finished", job.error
    return client.call("/models")[0]


def in_use(client):
    return client.get("/api/projects").json()[0]["model"]


def test_a_few_decisions_never_silently_replace_a_better_model(client):
    client.call("/retrain", {})
    assert "No document is decided" in client.work().error
    client.add(sample_corpus(8), labelled=True)
    assert "8 documents, and the model in use from 600" in retrain(client)["report"]["warnings"][0]
    assert "may be worse" in client.call("/models/2/use", {}, 409)["detail"]
    assert client.submit("/p/news/use", model=2).status_code == 409
    assert in_use(client) == 1
    client.call("/models/2/use", {"despite_warnings": True})
    assert in_use(client) == 2


def test_corrections_in_a_model_file_are_not_lost_silently(open_desk, model, tmp_path):
    model.learn(Document("x", "rye and barley", ("wheat",))).save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"])
    client.add(sample_corpus(8), labelled=True)
    assert "rubrika learn" in retrain(client)["report"]["warnings"][-1]


def test_retrain_compare_swap_restart_and_roll_back(open_desk, doubtful):
    client = open_desk()
    client.add(sample_corpus(600), labelled=True)
    # A subject that the first model has never met.
    novel = [
        Document(f"n{row}", f"{each.text} fracking shale") for row, each in enumerate(sample_corpus(40, 9))
    ]
    client.add([*novel, *doubtful[:3]])
    for each in novel:
        client.decide(each.id, ["energy"])
    candidate = retrain(client)
    comparison = candidate["report"]["comparison"]
    assert (comparison["documents"], comparison["current"]) == (40, 0)
    assert comparison["low"] > 0.3
    assert "Better" in client.get("/p/news/models").text
    assert in_use(client) == 1

    log = client.call("/decisions", limit=1000)
    client.call("/models/2/use", {})
    assert sum(client.work().counts.values()) == 3, "only the queue is classified again"
    assert client.call("/decisions", limit=1000) == log
    client = open_desk()
    question = {"documents": [{"text": novel[0].text}]}
    assert client.call("/classify", question)[0]["rubrics"][0]["id"] == "energy"
    client.call("/models/1/use", {})
    assert client.call("/classify", question)[0]["rubrics"][0]["id"] != "energy"
    assert client.call("/documents/n0")["rubrics"] == ["energy"]


def test_findings_are_settled_once(client):
    corpus = sample_corpus(300, single=True)
    spoilt = [each for each in corpus if each.labels == ("wheat",)][:2]
    for each in spoilt:
        each.labels = ("shares",)
    client.add(corpus, labelled=True)
    retrain(client)

    def about(document):
        return {
            (each["kind"], each["rubric"]): each["id"]
            for each in client.call("/findings")
            if each["document"] == document.id
        }

    assert about(spoilt[0]).keys() == about(spoilt[1]).keys() == {("missing", "wheat"), ("wrong", "shares")}
    assert "Leave as it is" in client.get("/p/news/quality").text
    for document, agree in zip(spoilt, (True, False), strict=True):
        for key in about(document).values():
            last = client.call(f"/findings/{key}", {"agree": agree})
    assert [client.call(f"/documents/{each.id}")["rubrics"] for each in spoilt] == [["wheat"], ["shares"]]
    retrain(client)
    assert not about(spoilt[1])
    client.call(f"/decisions/{last['id']}/undo", {})
    assert len(about(spoilt[1])) == 1


def test_a_new_model_file_comes_into_use_and_old_models_are_pruned(open_desk, model, tmp_path):
    open_desk()
    other = rubrika.train(sample_corpus(40), sample_scheme(), language="en")
    other.save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"])
    assert in_use(client) == 2
    (tmp_path / "first.rubrika").write_bytes(client.get("/p/news/model-file?number=1").content)
    assert rubrika.load(tmp_path / "first.rubrika").fingerprint == model.fingerprint
    for _ in range(versions.KEPT + 2):
        versions.add(client.desk.database, client.project.key, other, "retrained", "test")
    assert [each["number"] for each in client.call("/models")] == [9, 8, 7, 6, 5, 2, 1]
    assert "no longer kept" in client.call("/models/3/use", {"despite_warnings": True}, 404)["detail"]
