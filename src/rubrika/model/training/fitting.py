"""Training: one pass of the pipeline in which every score is held out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import psutil

from rubrika.corpus.corpus import Corpus
from rubrika.errors import RecipeError
from rubrika.executor import Executor
from rubrika.experts.expert import Expert
from rubrika.experts.shortlist import Shortlist
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.model.model import Model
from rubrika.model.pipeline import Pipeline
from rubrika.model.recipes.recipe import Recipe, ValidationSettings
from rubrika.model.summary import Summary, corpus_notes, estimate_quality
from rubrika.model.training.examples import Examples, examples_of
from rubrika.model.training.held_out_scoring import fit_experts
from rubrika.policy.cuts import Cuts
from rubrika.policy.held_out import HeldOut
from rubrika.policy.hierarchy import Hierarchy
from rubrika.policy.policy import Policy
from rubrika.quality.folds import assign_folds, assign_hold_out, assign_periods, sample_held_out
from rubrika.scheme.scheme import Scheme
from rubrika.text.near_copies import find_near_copies, group_near_copies

_LEAST_FOR_PERIODS = 200
_MODEL_LABEL_WORTH = 0.5


class Trained(NamedTuple):
    model: Model
    held_out: HeldOut
    corpus: Corpus
    """The documents that were learnt from; `held_out.rows` index them."""


def fit(
    corpus: Corpus, scheme: Scheme | None, recipe: Recipe, language: str | None, executor: Executor
) -> Trained:
    """Train, and also return the held-out table and the documents that studies read."""
    examples = examples_of(corpus, scheme, recipe, language, executor)
    return Trained(*fit_examples(examples, recipe, executor), corpus.filed().take(examples.rows))


def fit_examples(examples: Examples, recipe: Recipe, executor: Executor) -> tuple[Model, HeldOut]:
    scheme, documents, labels, notes = examples.scheme, examples.documents, examples.labels, [*examples.notes]
    analyser, experts = documents.analyser, recipe.new_experts()
    recipe = replace(recipe, analyser=analyser.settings)  # with the languages that were detected
    copies = find_near_copies(documents, recipe.validation.near_copy, executor)
    documents.groups = group_near_copies(copies)
    periods = _periods(examples.dates, documents.groups, recipe.validation)
    folds = _folds(documents.groups, recipe.validation) if periods is None else periods
    if periods is not None:
        notes.append("The documents have dates, so whole periods were held out.")
    if unfiled := examples.unfiled_documents:
        notes.append(f"Unfiled documents that showed which words are usual: {len(unfiled):,}.")
    learnt_labels = Hierarchy(recipe.hierarchy, scheme).training_labels(labels)
    if (by_model := examples.model_labelled).any():
        learnt_labels = learnt_labels.scaled(np.where(by_model, _MODEL_LABEL_WORTH, 1))
        notes.append(
            f"Documents labelled by a model: {by_model.sum():,}. They count less than people's, "
            "and support no estimate and no promise."
        )
    training = TrainingSet(
        documents,
        learnt_labels,
        scheme,
        examples.ids,
        folds,
        executor,
        recipe.negatives.chain,
        by_date=periods is not None,
        unfiled=unfiled,
    )
    experts = {name: expert for name, expert in experts.items() if expert.suits(training)} or experts
    _check_memory(experts, training)

    shortlist = Shortlist(recipe.shortlist).fit(training.labels)
    rows, scored = sample_held_out(folds, documents.groups, recipe.validation.most_documents), training
    if not by_model.all():
        # The combiner and the cuts count each document once, so they get only a share of the model's.
        rows = rows[~by_model[rows] | (np.random.default_rng(0).random(len(rows)) < _MODEL_LABEL_WORTH)]
    evidence = fit_experts(experts, shortlist, training, rows, recipe.validation.method == "resubstitution")
    documents.forget()
    if len(rows) < len(training):
        scored, labels = training.take(rows), labels.take(rows)
    pipeline = Pipeline(
        recipe, scheme, analyser, shortlist, experts, recipe.new_combiner(), Cuts(recipe.cuts)
    )
    combined = pipeline.combiner.fit_held_out(evidence, scored)
    assigned = pipeline.cuts.fit(evidence.shortlist, combined, scored.labels, training.sizes)
    decisions = pipeline.settle(evidence, combined, assigned)
    if by_model[rows].any():
        # Agreeing with a model is not being right, so only people's labels judge.
        kept = np.flatnonzero(~by_model[rows])
        evidence, decisions, labels = evidence.take(kept), decisions.take(kept), labels.take(kept)
        rows, scored = rows[kept], training.take(rows[kept])
    held_out = HeldOut(rows, scored, evidence, decisions, labels, copies)
    policy = Policy(recipe.policy)
    policy.fit(held_out)
    analyser.end_training()

    summary = Summary(
        documents=len(training),
        rubrics=len(scheme),
        rubrics_with_examples=int(np.count_nonzero(training.sizes)),
        language=analyser.language,
        recipe=recipe.name,
        single_label=pipeline.cuts.single_label_,
        estimate=estimate_quality(held_out),
        notes=notes + corpus_notes(held_out),
    )
    return Model(pipeline, policy, summary), held_out


def _periods(dates: list[str], groups: Array, validation: ValidationSettings) -> Array | None:
    if validation.method != "folds" or not validation.by_date or len(dates) < _LEAST_FOR_PERIODS:
        return None
    return assign_periods(
        groups, [date[:10] if date[:4].isdigit() else "" for date in dates], validation.folds
    )


def _folds(groups: Array, validation: ValidationSettings) -> Array:
    if validation.method == "hold_out":
        return assign_hold_out(groups, validation.hold_out)
    return assign_folds(groups, 1 if validation.method == "resubstitution" else validation.folds)


def _check_memory(experts: dict[str, Expert], training: TrainingSet) -> None:
    for name, expert in experts.items():
        needed = expert.memory_needed(training)
        if needed and needed > (present := psutil.virtual_memory().total):
            raise RecipeError(
                f"The expert {name!r} would need about {needed / 1e9:,.1f} GB "
                f"for {len(training):,} documents and "
                f"{training.rubric_count:,} rubrics, and this machine has {present / 1e9:.1f} GB. "
                "Choose the default recipe, or train on a part of the corpus."
            )
