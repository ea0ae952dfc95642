"""What every expert in the registry must do."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.experts.evidence import pick
from rubrika.experts.registry import EXPERTS
from rubrika.kernels.rows import Rows
from rubrika.scheme.revision import revise
from tests.experts.training_sets import corpus_set, every_rubric, new_expert
from tests.samples import TOPICS, sample_corpus, sample_scheme

RULES = "\n".join(f"{id_}: {' OR '.join(words.split()[:5])}" for id_, (_, _, words) in TOPICS.items())
SETTINGS = {"rules": {"rules": RULES}}
"""For experts that cannot work without a setting, or that need a smaller one to be quick."""
LEAST_AUC = {"names": 0.65, "rules": 0.8}
"""For experts that know only a few of each rubric's words. The others must reach 0.9."""
LEAST_F1 = {"names": 0.45, "rules": 0.45}
"""At the expert's own threshold; the others must reach 0.6. Assigning every topic gives 0.35."""
HOLDS_OUT_GROUPS = {"neighbours"}
"""Experts that leave out a document's near-copies, not its whole fold."""
FOLD_TOLERANCE = {"svm": 0.25}
"""For experts whose folds share one solver: a fold's labels may change where the others stop."""
GROWTH_TOLERANCE = {"names": 0.01}
"""For experts that weigh a word by how many of the scheme's names have it."""

CORPUS, UNSEEN = sample_corpus(240), sample_corpus(90, seed=1)
TEXTS = [document.text for document in UNSEEN]

# The embedding expert is tested with its extra.
pytestmark = pytest.mark.parametrize("name", [name for name in EXPERTS if name != "embedding"])


def train(name, corpus=CORPUS, scheme=None, *, beside=(), threads=1):
    experts = {key: SETTINGS.get(key, {}) for key in (name, *beside)}
    recipe = {"experts": experts, "validation": {"folds": 2}}
    return rubrika.train(corpus, scheme or sample_scheme(), recipe=recipe, language="en", threads=threads)


trained = cache(train)


def scores_of(model, name, texts=TEXTS, shortlist=None):
    shortlist = every_rubric(len(texts), len(model.scheme)) if shortlist is None else shortlist
    return model.pipeline.experts[name].score(model.pipeline.analyser.analyse(texts), shortlist)


def micro_f1(model):
    pairs = [(set(r.assigned), set(doc.labels)) for r, doc in zip(model.classify(TEXTS), UNSEEN, strict=True)]
    return 2 * sum(len(made & true) for made, true in pairs) / sum(len(a) + len(b) for a, b in pairs)


def test_gives_finite_scores_in_its_columns(name):
    model = trained(name)
    scores = scores_of(model, name)
    assert scores.shape == (len(TEXTS), len(model.scheme), len(EXPERTS[name].columns))
    assert scores.dtype == np.float32
    assert np.isfinite(scores).all()


def test_ranks_far_better_than_chance(name):
    model = trained(name)
    scores = scores_of(model, name)[..., 0]
    areas = [
        roc_auc_score([topic in doc.labels for doc in UNSEEN], scores[:, model.scheme.positions[topic]])
        for topic in TOPICS
    ]
    assert np.mean(areas) > LEAST_AUC.get(name, 0.9)


def test_files_on_its_own(name):
    assert micro_f1(trained(name)) > LEAST_F1.get(name, 0.6)


def test_works_beside_another_expert(name):
    assert micro_f1(train(name, beside=["neighbours" if name == "centroids" else "centroids"])) > 0.75


def test_is_the_same_after_saving_and_loading(name, tmp_path):
    model = trained(name)
    model.save(tmp_path / "model.rubrika")
    loaded = rubrika.load(tmp_path / "model.rubrika")
    np.testing.assert_array_equal(scores_of(loaded, name), scores_of(model, name))
    assert loaded.classify(TEXTS[:5], top=3, explain=True) == model.classify(TEXTS[:5], top=3, explain=True)


def test_does_not_depend_on_the_number_of_threads(name):
    assert train(name, threads=2).fingerprint == trained(name).fingerprint


def test_can_be_sent_to_a_cluster(name):
    model = trained(name)
    scores = scores_of(model, name)
    analyser, expert = pickle.loads(pickle.dumps((model.pipeline.analyser, model.pipeline.experts[name])))
    sent = expert.score(analyser.analyse(TEXTS), every_rubric(len(TEXTS), len(model.scheme)))
    np.testing.assert_array_equal(sent, scores)


def test_sends_only_what_pickles_while_training(name):
    class Pickling(rubrika.Executor):
        def _run(self, function, blocks, shared):
            function, shared = pickle.loads(pickle.dumps((function, shared)))
            for block in blocks:
                yield pickle.loads(pickle.dumps(function(*shared, pickle.loads(pickle.dumps(block)))))

    model = rubrika.train(
        CORPUS, sample_scheme(), recipe=trained(name).recipe, language="en", executor=Pickling()
    )
    np.testing.assert_array_equal(scores_of(model, name), scores_of(trained(name), name))


def test_scores_empty_and_unknown_documents(name):
    model, texts = trained(name), ["", "...", "zyzzyva qwertz zyzzyva", "wheat zyzzyva"]
    assert np.isfinite(scores_of(model, name, texts)).all()
    assert np.isfinite(scores_of(model, name, [""])).all()
    assert scores_of(model, name, []).shape[0] == 0
    assert [result.assigned for result in model.classify(texts[:3], explain=True)] == [[], [], []]


def test_learns_rubrics_with_no_example_one_example_and_every_example(name):
    documents = [Document(doc.id, doc.text, (*doc.labels, "news")) for doc in CORPUS.documents[:60]]
    documents += [
        Document("one", "Gold bullion and ingots", ("gold", "news")),
        Document("empty", "", ("wheat", "news")),
    ]
    scheme = Scheme([*sample_scheme(), *(Rubric(id_, {"en": id_}) for id_ in ("gold", "news", "sport"))])
    model = train(name, Corpus(documents), scheme)
    assert np.isfinite(scores_of(model, name, [*TEXTS, "gold bullion"])).all()
    assert not any("sport" in result.assigned for result in model.classify(TEXTS))
    for rubric in ("gold", "news", "sport"):
        expert, analyser = model.pipeline.experts[name], model.pipeline.analyser
        grounds = expert.explain(analyser.analyse(["gold bullion wheat"]), scheme.positions[rubric])
        cues = grounds.cues + expert.portray(analyser, scheme.positions[rubric]).cues
        assert all(np.isfinite(cue.weight) for cue in cues)


def test_learns_from_two_documents(name):
    corpus = Corpus([Document("1", "wheat flour", ("wheat",)), Document("2", "crude oil", ("oil",))])
    assert np.isfinite(scores_of(train(name, corpus), name)).all()


def test_takes_a_rubric_added_after_training(name):
    model = trained(name)
    grown = model.with_scheme(revise(model.scheme, Scheme([*model.scheme, Rubric("sport", {"en": "Sport"})])))
    scores = scores_of(grown, name)
    tolerance = GROWTH_TOLERANCE.get(name, 1e-4)
    np.testing.assert_allclose(scores[:, :-1], scores_of(model, name), rtol=tolerance, atol=1e-4)
    assert np.isfinite(scores).all()
    assert not any("sport" in result.assigned for result in grown.classify(TEXTS, top=10, explain=True))


def test_a_score_depends_on_neither_the_block_nor_the_shortlist(name):
    model = trained(name)
    whole = scores_of(model, name)
    shuffled = np.random.default_rng(0).permuted(every_rubric(len(TEXTS), len(model.scheme)), axis=1)
    for rows, size in ((slice(None), 3), (slice(7, 8), len(model.scheme)), (slice(20, 31), 1)):
        shortlist = np.ascontiguousarray(shuffled[rows, :size])
        part = scores_of(model, name, TEXTS[rows], shortlist)
        np.testing.assert_allclose(part, pick(whole[rows], shortlist), rtol=1e-4, atol=1e-4)


def test_held_out_scores_do_not_see_the_labels_of_their_fold(name):
    training = corpus_set(CORPUS.documents[:120], sample_scheme(), folds=2)
    held = np.arange(1) if name in HOLDS_OUT_GROUPS else np.flatnonzero(training.folds == 0)
    source = np.arange(len(training))
    source[held] = (held + 5) % len(training)
    relabelled = replace(training, labels=training.labels.take(source))
    assert (training.labels.scipy() != relabelled.labels.scipy()).nnz

    def held_out(training):
        training = replace(training, documents=training.documents.take(slice(None)))
        return new_expert(name, **SETTINGS.get(name, {})).fit_held_out(training)[held]

    np.testing.assert_allclose(held_out(relabelled), held_out(training), atol=FOLD_TOLERANCE.get(name, 1e-4))


def test_explains_a_score_by_what_the_document_has(name):
    model = trained(name)
    expert, analyser = model.pipeline.experts[name], model.pipeline.analyser
    document = analyser.analyse([f"Officials said {TOPICS['wheat'][2]} this week, zyzzyva."])
    grounds = expert.explain(document, model.scheme.positions["wheat"])
    assert grounds.cues or grounds.similar
    if grounds.cues:
        strongest = max(grounds.cues, key=lambda cue: cue.weight)
        assert strongest.weight > 0
        assert set(strongest.terms) & set(analyser.analyse([TOPICS["wheat"][2]]).terms.tolist())
        assert set(strongest.terms) <= set(document.terms.tolist())
    filed = {doc.id for doc in CORPUS if "wheat" in doc.labels}
    assert all(id_ in filed for id_, _ in grounds.similar)


def test_online_learning_leaves_the_expert_as_it_was(name):
    training = corpus_set(CORPUS.documents[:60], sample_scheme())
    expert = new_expert(name, **SETTINGS.get(name, {})).fit(training)
    before = expert.score(training.documents, training.shortlist)
    corrections = replace(training.take(np.arange(10)), labels=training.labels.take(slice(10, 20)))
    taught = expert.learn(corrections, Rows.from_lists([[]] * 10, training.rubric_count))
    documents = training.documents.take(slice(None))
    np.testing.assert_array_equal(expert.score(documents, training.shortlist), before)
    assert np.isfinite(taught.score(documents, training.shortlist)).all()
