"""The clusters that were found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError
from rubrika.export.destinations import open_destination
from rubrika.export.records import RECORD_FORMATS, write_records
from rubrika.kernels.arrays import Array
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.studies.clusters.options import ClusterOptions
from rubrika.studies.formats import choose_format

DRAFT_SHARE = 0.8
_SYNONYMS = 3


class Typical(msgspec.Struct, gc=False):
    id: str
    excerpt: str
    similarity: float


class Cluster(msgspec.Struct, omit_defaults=True, gc=False):
    number: int
    """Counted from 1: the largest first, or in the tree's order."""
    id: str
    """The id of its rubric in the draft."""
    name: str
    size: int
    cohesion: float
    """The mean cosine of two of its documents."""
    keywords: list[str]
    typical: list[Typical]
    parent: str | None = None
    itemset: list[str] = []


class Branch(msgspec.Struct, omit_defaults=True, gc=False):
    """An inner node of the tree."""

    id: str
    name: str
    size: int
    parent: str | None = None


class Membership(msgspec.Struct, gc=False):
    """The fields are those of `cluster --format jsonl`."""

    id: str
    cluster: int | None


class Fit(NamedTuple):
    """How each document stands to the clusters."""

    labels: Array
    """Its cluster's position, or -1."""
    similarities: Array
    """Its cosine with the rest of its cluster."""
    rivals: Array
    rival_similarities: Array
    """The nearest other cluster, and the cosine with it."""


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    documents: list[Document]
    clusters: list[Cluster]
    tree: list[Cluster | Branch]
    """The clusters and the branches above them, each branch before what is under it."""
    fit: Fit
    resemblances: Array
    """The cosines of the clusters' centres with each other."""
    language: str
    options: ClusterOptions
    notes: list[str]
    """What was left out or assumed, in sentences for the user."""
    base: Scheme | None = None
    """The scheme to which the clusters are proposed as new rubrics."""

    def __repr__(self) -> str:
        return f"<{counted(len(self.clusters), 'cluster')} of {counted(len(self.documents), 'document')}>"

    @property
    def numbers(self) -> list[int | None]:
        """Each document's cluster, or None for one in no cluster."""
        return [label + 1 or None for label in self.fit.labels.tolist()]

    @property
    def branches(self) -> list[Branch]:
        return [node for node in self.tree if isinstance(node, Branch)]

    def outline(self) -> Iterator[tuple[int, Cluster | Branch]]:
        """Yield the tree's nodes with their depths, from 0."""
        depths: dict[str | None, int] = {None: -1}
        for node in self.tree:
            depths[node.id] = depths[node.parent] + 1
            yield depths[node.id], node

    def write(self, destination: StrPath | IO[Any], format: str | None = None) -> None:
        """Write each document's id and cluster as JSON Lines or a table; a file's name tells which."""
        format = choose_format(destination, format, RECORD_FORMATS)
        records = map(Membership, (document.id for document in self.documents), self.numbers)
        with open_destination(destination) as file:
            write_records(file, format, {"id": str, "cluster": int}, records)

    def draft_scheme(self) -> Scheme:
        """Return a rubric for each cluster and branch, after those of the model if these are proposals."""
        rubrics = list(self.base or ())
        for node in self.tree:
            rubric = Rubric(node.id, {self.language: node.name}, (node.parent,) if node.parent else ())
            if isinstance(node, Cluster):
                rubric = msgspec.structs.replace(
                    rubric,
                    synonyms={self.language: tuple(node.keywords[:_SYNONYMS])},
                    scope_notes={self.language: ", ".join(node.keywords)},
                )
            rubrics.append(rubric)
        return Scheme(rubrics)

    def draft_corpus(self, share: float = DRAFT_SHARE) -> Corpus:
        """Return the clearest `share` of each cluster's documents, filed under its rubric."""
        if not 0 < share <= 1:
            raise InputError(
                f"The share of documents in the draft must be above 0 and at most 1, not {share}."
            )
        labels = self.fit.labels
        order = np.lexsort((self.fit.rival_similarities - self.fit.similarities, labels))
        order = order[labels[order] >= 0]
        ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
        kept = np.sort(order[ranks < share * np.bincount(labels[order])[labels[order]]])
        documents = [
            msgspec.structs.replace(self.documents[row], labels=(self.clusters[label].id,))
            for row, label in zip(kept.tolist(), labels[kept].tolist(), strict=True)
        ]
        return Corpus(documents, self.draft_scheme())
