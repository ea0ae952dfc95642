import json

from tests.desk.conftest import API
from tests.desk.service.test_suggest_only import samples


def test_metrics_tell_requests_the_queue_and_the_observed_precision(open_desk, sure, doubtful, tmp_path):
    client = open_desk(sample=1.0, access_log=tmp_path / "log")
    client.add([*sure[:4], *doubtful[:3]])
    right = [client.call(f"/documents/{each.id}")["rubrics"] for each in sure[:2]]
    client.decide(sure[0].id, right[0])
    client.decide(sure[1].id, [])
    client.call("/classify", {"documents": [{"text": each.text} for each in (sure[0], doubtful[0])]})
    client.call("/documents", q="secret words")
    for number in range(3):
        client.get(f"{API}/documents/missing-{number}")
        client.request(f"METHOD{number}", f"/nowhere-{number}")
    text = client.get("/metrics").text

    def values(name, label):
        return {each.labels[label]: each.value for each in samples(text, f"rubrika_{name}")}

    assert values("documents", "status").items() >= {"decided": 2, "filed": 2, "review": 3}.items()
    assert values("queue_documents", "reason")["doubtful"] == 3
    assert values("observed_precision", "project") == {"news": len(right[0]) / len(right[0] + right[1])}
    assert values("classified_documents_total", "status") == {"filed": 1, "review": 1}
    refused = [each for each in samples(text, "rubrika_requests_total") if each.labels["status"] == "404"]
    assert sorted((each.labels["method"], each.value) for each in refused) == [("GET", 3), ("other", 3)]
    assert "missing" not in text and "nowhere" not in text
    log = (tmp_path / "log").read_text()
    assert (
        json.loads(log.splitlines()[-1]).items()
        >= {"method": "GET", "path": "/metrics", "status": 200}.items()
    )
    assert "secret" not in log and sure[0].text[:20] not in log
