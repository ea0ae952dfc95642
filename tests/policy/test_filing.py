"""Filing heading by heading, broader rubrics and confidence, counted on documents that took no part."""

import json
import pickle

import msgspec
import numpy as np
import pytest

import rubrika
from rubrika import Document
from tests.policy.conftest import shelved, shelves


def precision(backlog, results, status=None):
    pairs = zip(backlog, results, strict=True)
    return np.mean([id_ in one.labels for one, r in pairs if status in (None, r.status) for id_ in r.filed])


def broader_hits(backlog, results):
    pairs = zip(backlog, results, strict=True)
    return [any(label.startswith(up.id) for label in one.labels) for one, r in pairs for up in r.broader]


@pytest.mark.parametrize("promise", [None, 0.85, 0.95])
def test_what_is_filed_keeps_the_promise(library, backlog, promise):
    model = library.with_promise(promise)
    results, least = model.classify(backlog, top=3), (promise or 0.9) - 0.015
    assert precision(backlog, results) >= least
    assert precision(backlog, results, "filed") >= least
    assert np.mean(hits := broader_hits(backlog, results)) >= least
    assert len(hits) > 200
    assert sum(bool(result.filed) and result.status == "review" for result in results) > 30
    for result in results:
        assert set(result.filed) <= set(result.assigned)
        assert result.status != "filed" or result.filed == result.assigned != []
    found = sum(len({*one.labels} & {*r.filed}) for one, r in zip(backlog, results, strict=True))
    assert found / len(list(backlog.labels())) == pytest.approx(model.filing.headings, abs=0.05)


def test_broader_rubrics_are_the_deepest_and_not_implied(library, backlog):
    results = library.with_promise(0.9).classify(backlog, top=12)
    assert {len(up.id) for result in results for up in result.broader} == {1, 2}
    for result in results:
        ids = [up.id for up in result.broader]
        for up in result.broader:
            assert not any(other.startswith(up.id) for other in [*ids, *result.filed] if other != up.id)
            assert up.score >= max(one.score for one in result.rubrics if one.id.startswith(up.id)) - 1e-6


def test_a_single_root_is_no_broader_rubric(backlog):
    model = rubrika.train(shelved(600, 0), scheme=shelves("all"), language="en").with_promise(0.9)
    ids = [up.id for result in model.classify(backlog) for up in result.broader]
    assert "all" not in ids
    assert {len(id_) for id_ in ids} == {1, 2}


def test_confidence_is_the_f1_to_expect(library, backlog):
    results = library.classify(backlog)
    pairs = [({*one.labels}, {*result.assigned}) for one, result in zip(backlog, results, strict=True)]
    f1 = np.array([2 * len(true & made) / (len(true) + len(made)) for true, made in pairs])
    confidences = np.array([result.confidence for result in results])
    for third in np.array_split(np.argsort(confidences), 3):
        assert confidences[third].mean() == pytest.approx(f1[third].mean(), abs=0.08)


def test_the_trade_off_is_what_each_promise_files(library):
    points = library.trade_off.points
    assert [points[promise] for promise in (0.95, 0.8)] == [
        library.with_promise(p).filing for p in (0.95, 0.8)
    ]
    shares = [filing.headings for filing in points.values()]
    assert shares == sorted(shares)
    assert shares[0] < shares[-1]
    (line,) = (line for line in library.with_promise(0.925).trade_off.lines() if "promised" in line)
    assert line.split()[0] == "92.5%"


def test_every_result_has_the_new_fields_in_json(model):
    (line,) = json.loads(msgspec.json.encode(list(model.classify("wheat harvest flour", top=2))))
    assert [rubric["filed"] for rubric in line["rubrics"]] == [True, False]
    assert line["broader"] == []
    assert 0.9 < line["confidence"] <= 1


def test_always_review_holds_a_branch_back_and_not_the_other_headings(library, backlog):
    results = library.with_policy(always_review="a").classify(backlog)
    watched = [result for result in results if any(id_.startswith("a") for id_ in result.assigned)]
    assert {result.status for result in watched} == {"review"}
    assert {id_[0] for one in watched for id_ in (*one.filed, *(up.id for up in one.broader))} == {"b", "c"}


def test_a_corrected_document_is_wholly_filed_and_needs_no_broader_rubric(library, backlog):
    doubtful = next(one for one, r in zip(backlog, library.classify(backlog), strict=True) if r.broader)
    learnt = library.learn(Document("c", doubtful.text, ("cqy",)))
    (result,) = learnt.classify(doubtful.text)
    assert (result.status, result.filed, result.broader, result.confidence) == ("filed", ["cqy"], [], 1)
    (result,) = learnt.classify(doubtful.text, level=1)
    assert (result.status, result.filed) == ("filed", ["c"])


def test_results_are_the_same_alone_in_a_block_and_from_a_copy(library, backlog, tmp_path):
    model, some = library.with_promise(0.9).with_options(never_suggest="cq"), backlog.documents[:40]
    together = model.classify(some)
    for one, result in zip(some, together, strict=True):
        (alone,) = model.classify(one)
        assert (alone.status, alone.filed) == (result.status, result.filed)
        assert [up.id for up in alone.broader] == [up.id for up in result.broader]
    model.save(tmp_path / "model")
    assert rubrika.load(tmp_path / "model").classify(some) == together
    assert pickle.loads(pickle.dumps(model)).classify(some) == together
