"""The training and test documents of an experiment, read and analysed as Sychra's program did."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.corpus.reading import read_corpus
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.experts.training_set import TrainingSet
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import read_bytes
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.quality.folds import NEVER_HELD_OUT
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings

_NOT_LETTERS = re.compile(r"[^\w\s]+|[\d_]+")


class Sides(NamedTuple):
    training: TrainingSet
    test: Analysed
    truth: Array


def read_side(paths: tuple[Path, ...], split: str, side: str) -> list[Document]:
    """A named split keeps its stories without topics, as negatives. Otherwise only labelled ones count."""
    corpus = read_corpus(*paths) if split == "none" else read_corpus(*paths, split=split, side=side)
    return [
        Document(document.id, _NOT_LETTERS.sub("", document.full_text), document.labels)
        for document in corpus
        if document.labels or split != "none"
    ]


def read_stop_words(paths: Sequence[Path]) -> tuple[str, ...]:
    lines = (line for path in paths for line in decode(read_bytes(path), str(path)).splitlines())
    words = (word for line in lines for word in re.split(r"[\s,]+", re.split("[#;|]", line)[0]))
    return tuple(_NOT_LETTERS.sub("", word) for word in words)


def analyse_sides(
    sides: list[list[Document]], stop_words: tuple[str, ...], length: int, executor: Executor
) -> Sides:
    settings = AnalyserSettings(stemmer="porter", stop_words=stop_words, private=False)
    kept = []
    for name, documents in zip(("training", "test"), sides, strict=True):
        if not documents:
            raise InputError(f"The {name} files have no labelled document. Check the lists and splitUsed.")
        lengths = Analyser(settings, "en").fit([document.text for document in documents], executor).lengths
        kept.append([documents[row] for row in np.flatnonzero(lengths >= length)])
        if not kept[-1]:
            raise InputError(f"No {name} document has {length} words or more. Lower minDocumentLength.")
    train, test = kept
    scheme = Scheme(map(Rubric, {label for document in train for label in document.labels or ()}))
    if not len(scheme):
        raise InputError("No training document has a label. Check the lists and splitUsed.")
    train_labels, test_labels = (
        Rows.from_lists(
            [
                sorted({scheme.positions[id_] for id_ in doc.labels or () if id_ in scheme})
                for doc in documents
            ],
            len(scheme),
        )
        for documents in kept
    )
    analyser = Analyser(settings, "en")
    training = TrainingSet(
        analyser.fit([document.text for document in train], executor),
        train_labels,
        scheme,
        np.array([document.id for document in train], object),
        np.full(len(train), NEVER_HELD_OUT, np.int32),
        executor,
    )
    return Sides(
        training, analyser.analyse([doc.text for doc in test]), test_labels.scipy().astype(bool).toarray()
    )
