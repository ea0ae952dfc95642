"""Learning from corrections without retraining."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from rubrika._util.wording import some
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError, SchemeError
from rubrika.executor import Executor
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.rows import Rows, starts_of
from rubrika.model.pipeline import Pipeline
from rubrika.policy.corrections import Ruling, digests_of
from rubrika.policy.domain import LEAST_DOCUMENTS
from rubrika.quality.folds import NEVER_HELD_OUT
from rubrika.scheme.deriving import grown
from rubrika.scheme.labels import resolve_labels
from rubrika.scheme.scheme import Scheme
from rubrika.text.analysed import Analysed

_STAND_INS, _LONGEST_STAND_IN = 100, 300
_LEAST_KNOWN = 0.5

Rejections = Mapping[str, Iterable[str]]


class Correction(NamedTuple):
    document: Document
    rejected: tuple[str, ...]


def gather_corrections(documents: Iterable[Document], rejected: Rejections | None) -> list[Correction]:
    """Pair documents with their rejected labels, and leave out those of which nothing is said."""
    documents = list(documents)
    for number, document in enumerate(documents, 1):
        if not isinstance(document, Document):
            raise InputError(f"Correction {number} is of type {type(document).__name__}. Give Documents.")
    labels = {
        id_: (given,) if isinstance(given, str) else tuple(given) for id_, given in (rejected or {}).items()
    }
    if absent := labels.keys() - {document.id for document in documents}:
        raise InputError(
            f"Rubrics are rejected for documents that were not given: {some(sorted(map(repr, absent)))}. "
            "Give each with its text."
        )
    corrections = (
        Correction(document, labels.get(document.id, ())) for document in documents if not document.is_blank
    )
    return [one for one in corrections if one.document.labels is not None or one.rejected]


def with_new_rubrics(scheme: Scheme, corrections: list[Correction], language: str) -> Scheme:
    """Add a rubric for each accepted label that the scheme does not have."""
    labels = (label for document, _ in corrections for label in document.labels or ())
    unknown = resolve_labels(scheme, labels, language, strict=False).unknown
    return grown(scheme, unknown.elements()) if unknown else scheme


def rulings_of(pipeline: Pipeline, corrections: list[Correction]) -> dict[int, tuple[Document, Ruling]]:
    """Resolve the labels, and key each ruling by its text. Of two on one text, the later counts."""
    scheme, analyser = pipeline.scheme, pipeline.analyser
    labels = (label for document, rejected in corrections for label in (*(document.labels or ()), *rejected))
    resolution = resolve_labels(scheme, labels, analyser.language, strict=False)
    if resolution.unknown:
        raise SchemeError(
            f"Rejected rubrics that the model does not have: {some(map(repr, resolution.unknown))}. "
            "Give a rubric's id, URI, notation or name."
        )

    def positions(labels: Iterable[str]) -> frozenset[int]:
        return frozenset(scheme.positions[id_] for label in labels for id_ in resolution.rubrics[label])

    wordless, *digests = digests_of(["", *(analyser.text_of(one.document) for one in corrections)]).tolist()
    rulings: dict[int, tuple[Document, Ruling]] = {}
    for digest, (document, rejected) in zip(digests, corrections, strict=True):
        ruling = Ruling(None if document.labels is None else positions(document.labels), positions(rejected))
        if digest == wordless:
            raise InputError(
                f"Document {document.id!r} has no words. A correction needs the document's text."
            )
        if both := ruling.rejected & (ruling.accepted or frozenset()):
            raise InputError(
                f"Document {document.id!r} has {scheme.ids[min(both)]!r} both accepted and rejected. "
                "Keep one."
            )
        rulings[digest] = document, ruling.after(rulings[digest][1] if digest in rulings else None)
    return rulings


def teach(pipeline: Pipeline, rulings: list[tuple[Document, Ruling]], executor: Executor) -> Pipeline:
    """Pass the rulings to the experts."""
    analyser, count = pipeline.analyser, len(pipeline.scheme)
    documents = analyser.analyse([analyser.text_of(document) for document, _ in rulings])
    # Experts have no weights for unknown words. A text made of them would teach only its small words.
    legible = np.flatnonzero(documents.known_terms() >= _LEAST_KNOWN * documents.counts().lengths)
    if not len(legible):
        return pipeline
    documents, rulings = documents.take(legible), [rulings[row] for row in legible]
    rejected = [set(ruling.rejected) for _, ruling in rulings]
    # "No rubric applies" rejects whatever the model would assign.
    if empty := [row for row, (_, ruling) in enumerate(rulings) if ruling.accepted == frozenset()]:
        assigned = pipeline.decide(pipeline.gather(documents.take(np.array(empty)))).assigned_rows(count)
        for number, row in enumerate(empty):
            rejected[row].update(assigned.row(number)[0].tolist())
    accepted = [sorted(ruling.accepted or ()) for _, ruling in rulings]
    ids = [document.id for document, _ in rulings]
    # A rubric without examples has never seen what it is not, and would take any common word for its own.
    trained = np.flatnonzero(pipeline.cuts.sizes_).tolist()
    if untried := {rubric for rubrics in accepted for rubric in rubrics}.difference(trained):
        documents = _with_stand_ins(documents)
        added = len(documents) - len(rulings)
        accepted, rejected, ids = accepted + [[]] * added, rejected + [untried] * added, ids + [""] * added
    labels = pipeline.hierarchy.training_labels(Rows.from_lists(accepted, count))
    refused = Rows.from_lists([sorted(rubrics) for rubrics in rejected], count)
    refused = refused.where(labels.locate_cells(refused.starts, refused.columns) < 0)
    folds = np.full(len(ids), NEVER_HELD_OUT, np.int32)
    corrections = TrainingSet(documents, labels, pipeline.scheme, np.array(ids, object), folds, executor)
    return pipeline.learn(corrections, refused)


def _with_stand_ins(documents: Analysed) -> Analysed:
    """Append documents of terms drawn as often as the training documents, which are not kept, had them."""
    frequencies = documents.analyser.frequencies()
    total = int(frequencies.counts.sum())
    if frequencies.documents < LEAST_DOCUMENTS:
        return documents
    length = min(total // frequencies.documents + 1, _LONGEST_STAND_IN)
    draws = np.random.default_rng(0).integers(total, size=_STAND_INS * length)
    terms = np.searchsorted(frequencies.counts.cumsum(), draws, "right").astype(np.int32)
    return Analysed(
        documents.analyser,
        starts_of(np.append(documents.lengths, [length] * _STAND_INS)),
        np.append(documents.terms, terms),
        np.pad(documents.first_lines, (0, _STAND_INS)),
        texts=None if documents.texts is None else np.append(documents.texts, [""] * _STAND_INS),
    )
