"""What every expert must do. Each public function here is one check."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from rubrika.corpus.corpus import Corpus, Document
from rubrika.executor import Executor
from rubrika.experts.evidence import pick
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.model import Model, load
from rubrika.model.training import train
from rubrika.scheme.revision import revise
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.testing.samples import TOPICS, sample_scheme
from rubrika.testing.training_sets import every_rubric, explanation_of, new_expert, training_set
from rubrika.testing.trial import CORPUS, TEXTS, UNSEEN, Trial


def gives_finite_scores_in_its_columns(trial: Trial) -> None:
    model = trial.model
    scores = trial.scores(model)
    assert scores.shape == (len(TEXTS), len(model.scheme), len(trial.expert.columns))
    assert scores.dtype == np.float32
    assert np.isfinite(scores).all()


def ranks_far_better_than_chance(trial: Trial) -> None:
    model = trial.model
    scores = trial.scores(model)[..., 0]
    areas = [
        roc_auc_score(
            [topic in (doc.labels or ()) for doc in UNSEEN], scores[:, model.scheme.positions[topic]]
        )
        for topic in TOPICS
    ]
    assert np.mean(areas) > trial.least_auc


def files_on_its_own(trial: Trial) -> None:
    assert _micro_f1(trial.model) > trial.least_f1


def works_beside_another_expert(trial: Trial) -> None:
    assert _micro_f1(trial.train(beside=["neighbours" if trial.name == "centroids" else "centroids"])) > 0.75


def is_the_same_after_saving_and_loading(trial: Trial) -> None:
    model = trial.model
    with TemporaryDirectory() as folder:
        model.save(Path(folder, "model.rubrika"))
        loaded = load(Path(folder, "model.rubrika"))
    np.testing.assert_array_equal(trial.scores(loaded), trial.scores(model))
    assert loaded.classify(TEXTS[:5], top=3, explain=True) == model.classify(TEXTS[:5], top=3, explain=True)


def does_not_depend_on_the_number_of_threads(trial: Trial) -> None:
    assert trial.train(threads=2).fingerprint == trial.model.fingerprint


def can_be_sent_to_a_cluster(trial: Trial) -> None:
    model = trial.model
    scores = trial.scores(model)
    analyser, expert = pickle.loads(
        pickle.dumps((model.pipeline.analyser, model.pipeline.experts[trial.name]))
    )
    sent = expert.score(analyser.analyse(TEXTS), every_rubric(len(TEXTS), len(model.scheme)))
    np.testing.assert_array_equal(sent, scores)


def sends_only_what_pickles_while_training(trial: Trial) -> None:
    class Pickling(Executor):
        def _run(self, function: Any, blocks: Iterable[Any], shared: tuple[Any, ...]) -> Iterator[Any]:
            function, shared = pickle.loads(pickle.dumps((function, shared)))
            for block in blocks:
                yield pickle.loads(pickle.dumps(function(*shared, pickle.loads(pickle.dumps(block)))))

    model = train(CORPUS, sample_scheme(), recipe=trial.model.recipe, language="en", executor=Pickling())
    np.testing.assert_array_equal(trial.scores(model), trial.scores(trial.model))


def scores_empty_and_unknown_documents(trial: Trial) -> None:
    model, texts = trial.model, ["", "...", "zyzzyva qwertz zyzzyva", "wheat zyzzyva"]
    assert np.isfinite(trial.scores(model, texts)).all()
    assert np.isfinite(trial.scores(model, [""])).all()
    assert trial.scores(model, []).shape[0] == 0
    assert [result.assigned for result in model.classify(texts[:3], explain=True)] == [[], [], []]


def learns_rubrics_with_no_example_one_example_and_every_example(trial: Trial) -> None:
    documents = [Document(doc.id, doc.text, (*(doc.labels or ()), "news")) for doc in CORPUS.documents[:60]]
    documents += [
        Document("one", "Gold bullion and ingots", ("gold", "news")),
        Document("empty", "", ("wheat", "news")),
    ]
    scheme = Scheme([*sample_scheme(), *(Rubric(id_, {"en": id_}) for id_ in ("gold", "news", "sport"))])
    model = trial.train(Corpus(documents), scheme)
    assert np.isfinite(trial.scores(model, [*TEXTS, "gold bullion"])).all()
    assert not any("sport" in result.assigned for result in model.classify(TEXTS))
    for rubric in ("gold", "news", "sport"):
        expert, analyser = model.pipeline.experts[trial.name], model.pipeline.analyser
        said = explanation_of(expert, analyser.analyse(["gold bullion wheat"]), scheme.positions[rubric])
        cues = said.cues + expert.portray(analyser, scheme.positions[rubric]).cues
        assert all(np.isfinite(cue.weight) for cue in cues)


def learns_from_two_documents(trial: Trial) -> None:
    corpus = Corpus([Document("1", "wheat flour", ("wheat",)), Document("2", "crude oil", ("oil",))])
    assert np.isfinite(trial.scores(trial.train(corpus))).all()


def takes_a_rubric_added_after_training(trial: Trial) -> None:
    model = trial.model
    grown = model.with_scheme(revise(model.scheme, Scheme([*model.scheme, Rubric("sport", {"en": "Sport"})])))
    scores = trial.scores(grown)
    tolerance = trial.growth_tolerance
    np.testing.assert_allclose(scores[:, :-1], trial.scores(model), rtol=tolerance, atol=1e-4)
    assert np.isfinite(scores).all()
    assert not any("sport" in result.assigned for result in grown.classify(TEXTS, top=10, explain=True))


def a_score_depends_on_neither_the_block_nor_the_shortlist(trial: Trial) -> None:
    model = trial.model
    whole = trial.scores(model)
    shuffled = np.random.default_rng(0).permuted(every_rubric(len(TEXTS), len(model.scheme)), axis=1)
    for rows, size in ((slice(None), 3), (slice(7, 8), len(model.scheme)), (slice(20, 31), 1)):
        shortlist = np.ascontiguousarray(shuffled[rows, :size])
        part = trial.scores(model, TEXTS[rows], shortlist)
        np.testing.assert_allclose(part, pick(whole[rows], shortlist), rtol=1e-4, atol=1e-4)


def held_out_scores_do_not_see_the_labels_of_their_fold(trial: Trial) -> None:
    training = _training_set(120, folds=2)
    held = np.arange(1) if trial.holds_out_groups else np.flatnonzero(training.folds == 0)
    source = np.arange(len(training))
    source[held] = (held + 5) % len(training)
    relabelled = replace(training, labels=training.labels.take(source))
    assert (training.labels.scipy() != relabelled.labels.scipy()).nnz

    def held_out(training: TrainingSet) -> Array:
        training = replace(training, documents=training.documents.take(slice(None)))
        return new_expert(trial.name, **trial.settings).fit_held_out(training)[held]

    np.testing.assert_allclose(held_out(relabelled), held_out(training), atol=trial.leak_tolerance)


def explains_a_score_by_what_the_document_has(trial: Trial) -> None:
    model = trial.model
    expert, analyser = model.pipeline.experts[trial.name], model.pipeline.analyser
    document = analyser.analyse([f"Officials said {TOPICS['wheat'][2]} this week, zyzzyva."])
    said = explanation_of(expert, document, model.scheme.positions["wheat"])
    assert said.cues or said.similar
    if said.cues:
        strongest = max(said.cues, key=lambda cue: cue.weight)
        assert strongest.weight > 0
        assert set(strongest.terms) & set(analyser.analyse([TOPICS["wheat"][2]]).terms.tolist())
        assert set(strongest.terms) <= set(document.terms.tolist())
    filed = {doc.id for doc in CORPUS if "wheat" in (doc.labels or ())}
    assert all(id_ in filed for id_, _ in said.similar)


def online_learning_leaves_the_expert_as_it_was(trial: Trial) -> None:
    training = _training_set(60, folds=3)
    expert = new_expert(trial.name, **trial.settings).fit(training)
    shortlist = every_rubric(len(training), training.rubric_count)
    before = expert.score(training.documents, shortlist)
    corrections = replace(training.take(np.arange(10)), labels=training.labels.take(slice(10, 20)))
    taught = expert.learn(corrections, Rows.from_lists([[]] * 10, training.rubric_count))
    documents = training.documents.take(slice(None))
    np.testing.assert_array_equal(expert.score(documents, shortlist), before)
    assert np.isfinite(taught.score(documents, shortlist)).all()


def _micro_f1(model: Model) -> float:
    results = zip(model.classify(TEXTS), UNSEEN, strict=True)
    pairs = [(set(result.assigned), set(document.labels or ())) for result, document in results]
    return 2 * sum(len(made & true) for made, true in pairs) / sum(len(a) + len(b) for a, b in pairs)


def _training_set(size: int, folds: int) -> TrainingSet:
    documents = CORPUS.documents[:size]
    labels = [document.labels or () for document in documents]
    return training_set([document.text for document in documents], labels, sample_scheme(), folds=folds)
