"""Suspect labels with their reasons, in words."""

from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np

from rubrika.experts.similarity.neighbours import Neighbours, NeighbourSettings
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.rows import Rows
from rubrika.model.training.fitting import Trained
from rubrika.studies.auditing.suspects import Suspects
from rubrika.text.features import Features

_NEIGHBOURS = NeighbourSettings(features=Features(), neighbours=10, indexed_terms=40, postings=200)
_TYPICAL_TERMS, _CITED_WORDS, _CITED_DOCUMENTS = 30, 4, 3
_STRONG_RIVAL = 0.5


class Finding(msgspec.Struct, frozen=True, gc=False):
    """A label that seems wrong, or a rubric that seems missing."""

    id: str
    rubric: str
    kind: Literal["missing", "wrong"]
    score: float
    """From 0 to 1; the higher, the more suspect."""
    reason: str
    name: str
    """The rubric's name."""
    probability: float
    """The rubric's held-out probability for this document."""
    row: int
    """The document's place in `Audit.corpus`, since ids may repeat."""


def explain_suspects(trained: Trained, suspects: Suspects) -> list[Finding]:
    if not len(suspects.rows):
        return []
    training, model = trained.held_out.training, trained.model
    similar, words = _similar_documents(training, suspects), _typical_words(training, suspects)
    training.documents.forget()

    findings = []
    for number, suspect in enumerate(zip(*(column.tolist() for column in suspects), strict=True)):
        row, position, wrong, score, probability, rival, rival_probability = suspect
        sentences = [f"Held out, it scores {percent(probability)}.", similar[number]]
        if wrong and rival_probability >= _STRONG_RIVAL:
            name = model.scheme.rubrics[rival].name(model.language)
            sentences.append(f"“{name}” fits better, at {percent(rival_probability)}.")
        if not wrong and words[number]:
            sentences.append(f"Typical words: {', '.join(words[number])}.")
        rubric = model.scheme.rubrics[position]
        findings.append(
            Finding(
                id=training.ids[row],
                rubric=rubric.id,
                kind="wrong" if wrong else "missing",
                score=round(score, 6),
                reason=" ".join(filter(None, sentences)),
                name=rubric.name(model.language),
                probability=round(probability, 6),
                row=int(trained.held_out.rows[row]),
            )
        )
    return findings


def percent(probability: float) -> str:
    """Round a probability, but never to a certainty."""
    if probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.0%}" if 0.05 < probability < 0.95 else f"{probability:.1%}"


def _similar_documents(training: TrainingSet, suspects: Suspects) -> list[str]:
    """Say how each document's neighbours were filed, its near-copies aside."""
    rows, owners = np.unique(suspects.rows, return_inverse=True)
    search = Neighbours(_NEIGHBOURS).fit(training).without_fold(replace(training, by_date=False), 0)
    assert isinstance(search, Neighbours)
    near = search.nearest(training.documents.take(rows)).take(owners)
    wanted = np.repeat(suspects.rubrics, near.lengths)[:, None]
    agreeing = near.where(training.labels.take(near.columns).locate(wanted)[:, 0] >= 0)
    sentences = []
    for number, (total, wrong) in enumerate(zip(near.lengths.tolist(), suspects.wrong.tolist(), strict=True)):
        others, similarities = agreeing.row(number)
        among = f"of the {total} most similar documents"
        if total < 2:
            sentences.append("")
        elif len(others) == 0:
            sentences.append(f"None {among} has it.")
        else:
            cited = training.ids[others[np.argsort(-similarities)[:_CITED_DOCUMENTS]]]
            examples = "" if wrong else f" ({', '.join(cited)})"
            sentences.append(f"{len(others)} {among} {'has' if len(others) == 1 else 'have'} it{examples}.")
    return sentences


def _typical_words(training: TrainingSet, suspects: Suspects) -> list[list[str]]:
    """Return the words of each document that weigh most in the rubric's examples and little elsewhere."""
    analyser = training.documents.analyser
    vectors = training.features(_NEIGHBOURS.features)
    rubrics, owners = np.unique(suspects.rubrics, return_inverse=True)
    sums = training.positives.take(rubrics).top_product(vectors, 10 * _TYPICAL_TERMS)
    means = sums.scaled(1 / np.maximum(training.sizes[rubrics], 1))
    usual = np.bincount(vectors.columns, vectors.values, vectors.width)[means.columns] / len(vectors)
    contrast = means.values * np.log(means.values / usual)
    typical: Rows = means.with_values(contrast).where(means.values > 2 * usual).largest(_TYPICAL_TERMS)
    typical = typical.take(owners)
    present = vectors.take(suspects.rows).locate_cells(typical.starts, typical.columns) >= 0
    cited = typical.where(present).largest(_CITED_WORDS)
    cells = map(cited.row, range(len(cited)))
    return [list(filter(None, analyser.spell(terms[np.argsort(-weights)]))) for terms, weights in cells]
