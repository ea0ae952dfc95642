"""Dividing vectors by the chosen method, and measuring how well each sits in its cluster."""

from typing import NamedTuple

import numpy as np

from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining.bisecting import bisect
from rubrika.mining.centres import Centres
from rubrika.mining.itemset_clusters import itemset_clusters
from rubrika.mining.kmeans import kmeans, refine
from rubrika.mining.scad import scad
from rubrika.studies.clusters.findings import Fit
from rubrika.studies.clusters.options import ClusterOptions


class Partition(NamedTuple):
    labels: Array
    paths: list[tuple[int, ...]] | None = None
    weights: Array | None = None
    itemsets: Array | None = None


def divide(vectors: Rows, count: int, options: ClusterOptions, executor: Executor) -> Partition:
    search = options.restarts, options.seed, executor
    if options.method == "itemsets":
        labels, itemsets = itemset_clusters(vectors, count, options.seed, executor)
        return Partition(labels, itemsets=itemsets)
    if options.method == "bisecting":
        labels, paths = bisect(vectors, count, options.split_by, options.max_distance, *search)
        return Partition(refine(vectors, labels, len(paths), "Refining") if options.refine else labels, paths)
    labels = kmeans(vectors, count, *search, stage="Clustering")
    if options.method == "scad":
        labels, weights = scad(vectors, labels, count, options.evenness)
        return Partition(labels, weights=weights)
    return Partition(labels)


def tidied(partition: Partition, least: int) -> Partition:
    """Drop the clusters of fewer than `least` documents, and put the largest first unless there is a tree."""
    labels, paths, weights, itemsets = partition
    sizes = np.bincount(labels)
    kept = np.arange(len(sizes)) if paths else np.argsort(-sizes, kind="stable")
    kept = kept[sizes[kept] >= least]
    numbers = np.full(len(sizes), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    return Partition(
        numbers[labels],
        paths and [paths[label] for label in kept],
        None if weights is None else weights[:, kept],
        None if itemsets is None else itemsets[kept],
    )


def fit_of(vectors: Rows, labels: Array, sums: Centres) -> Fit:
    lengths = sums.lengths().astype(np.float32)
    fit = Fit(labels, np.empty(len(labels)), np.empty(len(labels), int), np.empty(len(labels)))
    for span, products in sums.blocks_of_products(vectors):
        cells = np.arange(len(products)), labels[span]
        own = products[cells]
        rests = np.sqrt(np.maximum(lengths[labels[span]] ** 2 - 2 * own + 1, 0.01))
        fit.similarities[span] = np.clip((own - 1) / rests, 0, 1)
        cosines = products / lengths
        cosines[cells] = -1
        fit.rivals[span], fit.rival_similarities[span] = cosines.argmax(1), np.maximum(cosines.max(1), 0)
    return fit
