"""From documents to described clusters."""

import os
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from rubrika._util.wording import counted
from rubrika.corpus.arguments import as_corpus, as_documents, split_options
from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.mining.centres import Centres, term_vectors
from rubrika.progress import track
from rubrika.scheme.scheme import Scheme
from rubrika.studies.arguments import language_of
from rubrika.studies.clusters.description import distinct, keyword_columns, spell_as_in
from rubrika.studies.clusters.findings import Cluster, Clustering, Fit, Typical
from rubrika.studies.clusters.naming import Namer
from rubrika.studies.clusters.options import ClusterOptions
from rubrika.studies.clusters.partition import divide, fit_of, tidied
from rubrika.studies.excerpts import excerpt
from rubrika.text.analyser import Analyser
from rubrika.text.function_words import function_terms
from rubrika.text.stems import AnalyserSettings

if TYPE_CHECKING:
    from rubrika.model.model import Model

LEAST_PROPOSED = 3
"""How many documents a proposed rubric must have."""
_USUAL_CLUSTERS = (2, 20)
_BACKGROUND_DOCUMENTS = 2000


def find_clusters(
    corpus: Corpus | Any,
    clusters: int | None = None,
    *,
    language: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Clustering:
    """Divide documents into clusters, and describe each. Their labels are not looked at.

    Parameters
    ----------
    corpus : a Corpus, a list of texts, or anything that `read_corpus` takes.
    clusters : how many.
    language : a code such as "cs". By default it is detected.
    options : the fields of `ClusterOptions`, such as `method="bisecting"`.
    """
    reading, options = split_options(options)
    chosen = ClusterOptions.parse(options | {"clusters": clusters})
    documents = _documents_of(corpus, reading)
    if len(documents) < (least := max(clusters or 0, 2)):
        raise InputError(f"This needs at least {least:,} documents, and there are {len(documents):,}.")
    code = language_of(documents, language)
    found = _cluster(documents, [], chosen, code, Executor(threads), None)
    if not found.clusters:
        raise InputError("No two documents have a word in common. Name the column that holds the text.")
    return found if language else replace(found, notes=[f"Language: {code}.", *found.notes])


def propose_rubrics(
    model: "Model",
    corpus: Corpus | Any,
    clusters: int | None = None,
    *,
    doubtful: bool = False,
    threads: int | None = None,
    **options: Any,
) -> Clustering:
    """Cluster the documents that the model leaves out of domain, and with `doubtful` those for review too.

    The draft scheme is the model's with the new rubrics. There may be none. The rest is as `find_clusters`.
    """
    reading, options = split_options(options)
    chosen = ClusterOptions.parse(options | {"clusters": clusters})
    documents = _documents_of(corpus, reading)
    executor, statuses = Executor(threads), ("out_of_domain", "review")[: 1 + doubtful]
    results = track(model.stream(documents, executor=executor), "Classifying", len(documents))
    strangers: list[Document] = []
    others: list[Document] = []
    for document, result in zip(documents, results, strict=True):
        (strangers if result.status in statuses else others).append(document)
    background = others[:: len(others) // _BACKGROUND_DOCUMENTS + 1]
    found = _cluster(strangers, background, chosen, model.language, executor, model.scheme)
    where = "out of domain or for review" if doubtful else "out of domain"
    note = f"The model leaves {len(strangers):,} of {counted(len(documents), 'document')} {where}."
    return replace(found, notes=[note, *found.notes])


def _documents_of(corpus: Corpus | Any, reading: dict[str, Any]) -> list[Document]:
    """Labels are not looked at, so a frame's need make no sense."""
    if isinstance(corpus, str | os.PathLike):
        return as_corpus(corpus, **reading).documents
    return list(as_documents(corpus, **reading))


def _cluster(
    documents: list[Document],
    background: list[Document],
    options: ClusterOptions,
    language: str,
    executor: Executor,
    base: Scheme | None,
) -> Clustering:
    """The `background` is not clustered. It shows which words are common outside."""
    settings = AnalyserSettings(numbers="keep" if options.numbers else "drop", stop_words=options.stop_words)
    analyser = Analyser(settings, language)
    every, terms = term_vectors(analyser.fit([one.full_text for one in documents + background], executor))
    rows = np.flatnonzero(every.lengths[: len(documents)])
    fit = Fit(*(np.full(len(documents), fill) for fill in (-1, 0.0, -1, 0.0)))
    found = Clustering(documents, [], [], fit, np.empty((0, 0)), language, options, [], base)
    if len(rows) < len(documents):
        lonely = counted(len(documents) - len(rows), "document")
        found.notes.append(f"No cluster has the {lonely} without a word that another document has.")
    if not len(rows):
        return found
    vectors = every if len(rows) == len(every) else every.take(rows)
    asked = options.clusters or int(np.clip(round(np.sqrt(len(rows) / 2)), *_USUAL_CLUSTERS))
    partition = divide(vectors, min(asked, len(rows)), options, executor)
    partition = tidied(partition, 1 if base is None else LEAST_PROPOSED)
    labels = partition.labels
    sizes = np.bincount(labels[labels >= 0])
    if base is not None and (labels < 0).any():
        few = counted(int(np.count_nonzero(labels < 0)), "document")
        found.notes.append(f"Left out {few} in clusters of fewer than {LEAST_PROPOSED}.")
    elif options.clusters and len(sizes) < asked and not options.max_distance:
        found.notes.append(f"The documents differ only enough for {counted(len(sizes), 'cluster')}.")
    if not len(sizes):
        return found

    sums = Centres.sums(vectors, labels, len(sizes))
    for whole, part in zip(fit, fit_of(vectors, labels, sums), strict=True):
        whole[rows] = part
    rest = every.take(slice(len(documents), None))
    outside = np.bincount(rest.columns, rest.values, every.width), len(rest)
    keywords = keyword_columns(analyser, terms, sums, sizes, outside, options.keywords, partition.weights)
    namer, lengths = Namer(base.ids if base is not None else ()), sums.lengths()
    order = np.lexsort((-fit.similarities, fit.labels))[len(documents) - sizes.sum() :]
    for label, members in enumerate(track(np.split(order, sizes.cumsum()[:-1]), "Describing", len(sizes))):
        itemset = np.empty(0, int) if partition.itemsets is None else partition.itemsets[label]
        itemset = itemset[itemset >= 0]
        columns = list(dict.fromkeys([*itemset, *keywords[label]]))
        spelt = spell_as_in(analyser, terms[columns], map(documents.__getitem__, members))
        words = list(compress(spelt, ~np.isin(terms[columns], function_terms(analyser)))) or spelt
        typical = [
            Typical(documents[row].id, excerpt(documents[row]), round(float(fit.similarities[row]), 3))
            for row in distinct(documents, members, options.typical)
        ]
        size = len(members)
        cohesion = round(max(float(lengths[label]) ** 2 - size, 0) / max(size * (size - 1), 1), 3)
        described = *namer.cluster(words), size, cohesion, words[: options.keywords], typical
        found.clusters.append(Cluster(label + 1, *described, itemset=spelt[: len(itemset)]))
    centres = sums.unit().columns
    tree = namer.tree(found.clusters, partition.paths or [()] * len(sizes))
    return replace(found, tree=tree, resemblances=centres.T @ centres)
