import random

import pytest
from msgspec.structs import replace

import rubrika
from benchmarks.audit import plant, share_found
from benchmarks.common import read_rows
from rubrika import Corpus, Document, Rubric, RubrikaError, Scheme
from rubrika.studies.auditing.repair import repair
from tests.samples import TOPICS, sample_corpus, sample_scheme


def relabelled(corpus, change):
    return Corpus([replace(document, labels=tuple(change(document))) for document in corpus])


def spoil(corpus, step):
    """Swap the label of every so-manyth document that has one."""
    rng = random.Random(0)
    swaps = {
        document.id: rng.choice(sorted(TOPICS.keys() - set(document.labels)))
        for document in [document for document in corpus if len(document.labels) == 1][::step]
    }
    return relabelled(corpus, lambda doc: [swaps[doc.id]] if doc.id in swaps else doc.labels), swaps


@pytest.fixture(scope="module")
def clean():
    return sample_corpus(600)


@pytest.fixture(scope="module")
def spoilt(clean):
    corpus, swaps = spoil(clean, 20)
    return corpus, swaps, rubrika.audit(corpus, sample_scheme(), language="en")


def test_swapped_labels_head_both_kinds_of_finding(clean, spoilt):
    _, swaps, audit = spoilt
    lost = {(document.id, document.labels[0]) for document in clean if document.id in swaps}
    for kind, expected in {"wrong": set(swaps.items()), "missing": lost}.items():
        ranking = [(one.id, one.rubric) for one in audit.findings if one.kind == kind]
        assert share_found(ranking, expected) >= 0.8
    scores = [finding.score for finding in audit.findings]
    assert scores == sorted(scores, reverse=True)
    assert 0.2 <= scores[-1] <= scores[0] <= 1
    for finding in audit.findings:
        assert (finding.rubric in audit.corpus[finding.row].labels) == (finding.kind == "wrong")


def test_reasons_cite_real_words_documents_and_rivals(clean, spoilt):
    corpus, _, audit = spoilt
    missing = next(finding for finding in audit.findings if finding.kind == "missing")
    words = missing.reason.partition("Typical words: ")[2].rstrip(".").split(", ")
    assert set(words) <= set(TOPICS[missing.rubric][2].split())
    assert all(word in corpus[missing.row].text.lower() for word in words)
    cited = missing.reason.partition("(")[2].partition(")")[0].split(", ")
    assert [missing.rubric in document.labels for document in corpus if document.id in cited] == [True] * 3
    wrong = next(finding for finding in audit.findings if finding.kind == "wrong")
    assert f"“{TOPICS[clean[wrong.row].labels[0]][0]}” fits better" in wrong.reason


def test_clean_labels_raise_almost_nothing(clean):
    audit = rubrika.audit(clean, sample_scheme(), language="en")
    assert len(audit.findings) <= 6
    assert audit.clashes == audit.pairs == audit.thin_rubrics == []


def test_a_wrong_label_cannot_hide_behind_its_copies():
    corpus = sample_corpus(300, single=True)
    wrong = min(TOPICS.keys() - set(corpus[0].labels))
    copies = [replace(corpus[0], id=f"copy {number}", labels=(wrong,)) for number in range(3)]
    audit = rubrika.audit(Corpus(corpus.documents + copies), language="en")
    assert {one.id for one in audit.findings if one.kind == "wrong"} >= {copy.id for copy in copies}
    (clash,) = audit.clashes
    assert [(filing.rubrics, filing.ids) for filing in clash.filings] == [
        ([wrong], ["copy 0", "copy 1", "copy 2"]),
        (list(corpus[0].labels), ["0-0"]),
    ]


def test_duplicate_rubrics_of_three_kinds_and_thin_ones(clean):
    rng = random.Random(1)

    def labels(document):
        split = [rng.choice(["oil", "petrol"]) if label == "oil" else label for label in document.labels]
        return split + ["corn"] * ("maize" in split) + ["whaet"] * (document.id == "0-5")

    extra = [Rubric("petrol"), Rubric("corn"), Rubric("whaet"), Rubric("x", {"en": "WHEAT"}, ("grain",))]
    audit = rubrika.audit(relabelled(clean, labels), Scheme([*sample_scheme(), *extra]), language="en")
    assert {(pair.first, pair.second) for pair in audit.pairs if pair.kind == "duplicate"} == {
        ("oil", "petrol"),
        ("corn", "maize"),
        ("wheat", "x"),
    }
    assert [(rubric.id, rubric.examples) for rubric in audit.thin_rubrics] == [("whaet", 1), ("x", 0)]
    assert "whaet" not in {finding.rubric for finding in audit.findings}


def test_rubrics_that_are_sometimes_swapped_are_confused(clean):
    rng, other = random.Random(2), {"oil": "gas", "gas": "oil"}
    corpus = relabelled(
        clean, lambda doc: {other.get(one, one) if rng.random() < 0.12 else one for one in doc.labels}
    )
    pairs = rubrika.audit(corpus, language="en").pairs
    assert [(pair.first, pair.second, pair.kind) for pair in pairs] == [("gas", "oil", "confused")]


def test_ancestors_that_the_recipe_adds_are_not_missing(clean):
    audit = rubrika.audit(
        clean, sample_scheme(), settings={"hierarchy.correction": "add_ancestors"}, language="en"
    )
    assert sum(finding.rubric not in TOPICS for finding in audit.findings) <= 3


def test_a_hold_out_audits_its_part_and_says_so(spoilt):
    corpus, swaps, _ = spoilt
    audit = rubrika.audit(corpus, settings={"validation.method": "hold_out"}, language="en")
    assert audit.findings[0].id in swaps
    assert all(corpus[finding.row].id == finding.id for finding in audit.findings)
    assert "only a part" in audit.notes[-1]


@pytest.mark.parametrize("size", [1, 2, 19])
def test_too_few_documents_are_not_judged(size):
    corpus = sample_corpus(size)
    audit = rubrika.audit(corpus, language="en")
    assert audit.findings == []
    assert "at least 20" in audit.notes[-1]
    assert repair(corpus, audit).corpus.documents == corpus.documents


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        (Corpus([Document("1", "wheat")]), {}, "nothing to audit"),
        (sample_corpus(30), {"min_score": 2}, "from 0 to 1"),
        (sample_corpus(30), {"settings": {"validation.method": "resubstitution"}}, "cannot doubt"),
    ],
)
def test_refusals(corpus, options, message):
    with pytest.raises(RubrikaError, match=message):
        rubrika.audit(corpus, **options)


def test_repair_restores_labels_and_keeps_all_else():
    clean = sample_corpus(900, single=True)
    corpus, swaps = spoil(clean, 45)
    corpus, clean = (relabelled(one, lambda doc: [TOPICS[doc.labels[0]][0]]) for one in (corpus, clean))
    others = [Document("unfiled", "wheat flour"), Document("stray", "crude oil", ("no such rubric",))]
    corpus = Corpus(others + corpus.documents)
    before = [replace(document, metadata=dict(document.metadata)) for document in corpus]

    repaired = repair(corpus, rubrika.audit(corpus, sample_scheme(), language="en"))

    assert corpus.documents == before
    assert repaired.corpus.documents[:2] == others
    changed = {change.id for change in repaired.changes}
    assert changed <= swaps.keys()
    assert len(changed) >= 0.7 * len(swaps)
    for true, old, new in zip(clean, before[2:], repaired.corpus.documents[2:], strict=True):
        if new.id in changed:
            assert new.labels == true.labels
            assert new.metadata["repair"].startswith(f"removed {swaps[new.id]}; added ")
        else:
            assert new == old


def test_a_round_that_lowers_quality_is_undone(spoilt, monkeypatch):
    corpus, _, audit = spoilt
    position = audit.trained.model.scheme.positions["oil"]
    vandalism = dict.fromkeys(range(400), frozenset({position}))
    monkeypatch.setattr("rubrika.studies.auditing.repair._propose", lambda trained: vandalism)
    repaired = repair(corpus, audit)
    assert [step.kept for step in repaired.rounds] == [False]
    assert repaired.corpus.documents == corpus.documents


@pytest.mark.shared
@pytest.mark.parametrize("name", ["r90", "ctdc-cs"])
def test_planted_labels_in_real_corpora(shared, name):
    rows, planted = plant(read_rows(shared / "corpora" / name / "train.jsonl.gz"), seed=7)
    ranking = [(one.id, one.rubric) for one in rubrika.audit(rows).findings if one.kind == "wrong"]
    assert share_found(ranking, planted) >= 0.7
