import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rubrika
from rubrika import Rubric, Scheme
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.policy.hierarchy import Hierarchy, HierarchySettings
from tests.samples import TOPICS, sample_corpus, sample_scheme

SCHEME = Scheme(
    [
        Rubric("crops"),
        Rubric("fuels"),
        Rubric("sport"),
        Rubric("wheat", parents=("crops",)),
        Rubric("durum", parents=("wheat",)),
        Rubric("maize", parents=("crops", "fuels")),
        Rubric("oil", parents=("fuels",)),
    ]
)


def decisions_of(documents, scheme):
    """Each document maps rubrics to probabilities; those above 0.5 are assigned."""
    dense = np.array([[row.get(id_, 0) for id_ in scheme.ids] for row in documents], np.float32)
    dense = dense.reshape(len(documents), len(scheme))
    rubrics = np.tile(np.arange(len(scheme), dtype=np.int32), (len(dense), 1))
    return Decisions.ordered(rubrics, dense, dense > 0.5)


def settled(documents, scheme=SCHEME, **settings):
    """Return each document's assigned rubrics, and its probabilities that are not next to nothing."""
    result = Hierarchy(HierarchySettings(**settings), scheme).apply(decisions_of(documents, scheme))
    assert (np.diff(result.probabilities) <= 0).all()
    assert (result.probabilities[result.assigned] > 0).all()
    return [
        (
            {scheme.ids[rubric] for rubric in rubrics[assigned]},
            {scheme.ids[r]: round(float(p), 3) for r, p in zip(rubrics, chances, strict=True) if p > 1e-6},
        )
        for rubrics, chances, assigned in zip(
            result.rubrics, result.probabilities, result.assigned, strict=True
        )
    ]


def test_costs_nothing_when_switched_off():
    hierarchy, labels = Hierarchy(HierarchySettings(), SCHEME), Rows.from_lists([[1]], len(SCHEME))
    decisions = decisions_of([{"durum": 0.9}], SCHEME)
    assert hierarchy.training_labels(labels) is labels
    assert hierarchy.apply(decisions) is decisions


@pytest.mark.parametrize(
    "settings", [{"close_labels": True}, {"gate": True}, {"correction": "require_parent"}]
)
def test_labels_are_closed_under_all_parents(settings):
    filed = [["durum", "maize"], [], ["crops"]]
    labels = Rows.from_lists([[SCHEME.positions[id_] for id_ in row] for row in filed], len(SCHEME))
    closed = Hierarchy(HierarchySettings(**settings), SCHEME).training_labels(labels)
    names = [[SCHEME.ids[rubric] for rubric in closed.row(row)[0]] for row in range(3)]
    assert names == [["crops", "durum", "fuels", "maize", "wheat"], [], ["crops"]]
    assert (closed.values == 1).all()


def test_the_gate_closes_a_whole_branch_and_caps_its_probabilities():
    document = {"crops": 0.3, "wheat": 0.9, "durum": 0.8, "fuels": 0.7, "maize": 0.9}
    capped = {"crops": 0.3, "wheat": 0.3, "durum": 0.3, "fuels": 0.7}
    assert settled([document], gate=True) == [({"fuels", "maize"}, capped | {"maize": 0.7})]
    assert settled([document], gate=True, parents="all") == [({"fuels"}, capped | {"maize": 0.3})]
    assert settled([document], correction="require_parent") == [({"fuels", "maize"}, document)]


def test_ancestors_are_added_even_from_outside_the_shortlist():
    assert settled([{"durum": 0.8, "crops": 0.9, "oil": 0.2}], correction="add_ancestors") == [
        ({"durum", "wheat", "crops"}, {"durum": 0.8, "wheat": 0.8, "crops": 0.9, "oil": 0.2, "fuels": 0.2})
    ]


def test_only_the_lowest_rubrics_and_no_headings_are_assigned():
    document = {"crops": 1.0, "wheat": 0.9, "durum": 0.8, "fuels": 0.7, "oil": 0.1, "sport": 0.6}
    rest = {"wheat": 0.1, "durum": 0.8, "oil": 0.1, "sport": 0.6}
    assert settled([document], lowest_only=True) == [
        ({"durum", "fuels", "sport"}, rest | {"crops": 0.1, "fuels": 0.6})
    ]
    assert settled([document], lowest_only=True, heading_levels=1) == [({"durum", "sport"}, rest)]


def test_a_retired_parent_is_stepped_over():
    scheme = Scheme(
        [Rubric("top"), Rubric("old", parents=("top",), retired=True), Rubric("low", parents=("old",))]
    )
    assert settled([{"low": 0.9}], scheme, correction="add_ancestors")[0][0] == {"low", "top"}
    documents = [{"low": 0.9, "top": 0.9}, {"low": 0.9}]
    assert [assigned for assigned, _ in settled(documents, scheme, gate=True)] == [{"low", "top"}, set()]


@st.composite
def cases(draw):
    ids = draw(st.permutations("abcdefgh"))
    parents = [draw(st.sets(st.sampled_from(ids[:i]), max_size=3)) if i else () for i in range(len(ids))]
    scheme = Scheme(Rubric(id_, parents=tuple(sorted(up))) for id_, up in zip(ids, parents, strict=True))
    document = st.dictionaries(st.sampled_from(ids), st.sampled_from([0.1, 0.4, 0.6, 0.9]))
    return scheme, draw(st.lists(document, max_size=4))


@given(cases(), st.sampled_from(["any", "all"]))
def test_agrees_with_a_recursive_reference(case, parents):
    scheme, documents = case

    def gated(row, id_):
        above = [gated(row, parent) for parent in scheme[id_].parents] or [1]
        return min(row.get(id_, 0), (max if parents == "any" else min)(above))

    def lifted(row, id_):
        return max(row.get(below, 0) for below in (id_, *scheme.descendants(id_)))

    for reference, settings in ((gated, {"gate": True}), (lifted, {"correction": "add_ancestors"})):
        chances = [{id_: p for id_ in scheme.ids if (p := reference(row, id_))} for row in documents]
        expected = [({id_ for id_, p in row.items() if p > 0.5}, row) for row in chances]
        assert settled(documents, scheme, parents=parents, **settings) == expected


@pytest.mark.parametrize(
    "settings", [{"gate": True}, {"correction": "require_parent"}, {"correction": "add_ancestors"}]
)
def test_a_saved_model_assigns_parents_that_nothing_was_filed_under(settings, tmp_path):
    changes = {f"hierarchy.{key}": value for key, value in settings.items()}
    model = rubrika.train(sample_corpus(200), sample_scheme(), recipe="svm", settings=changes, language="en")
    model.save(tmp_path / "model.rubrika")
    (result,) = rubrika.load(tmp_path / "model.rubrika").classify(TOPICS["wheat"][2])
    assert set(result.assigned) == {"wheat", "grain"}
