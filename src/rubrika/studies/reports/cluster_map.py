"""Where the clusters and their documents stand on the map."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.mining.centres import sample_rows
from rubrika.studies.clusters.findings import Cluster, Clustering
from rubrika.studies.excerpts import excerpt, shorten

WIDTH, HEIGHT = 1120, 620
MOST_DISCS, MOST_DOTS = 60, 3000
_FILLED, _GAP = 0.5, 8
_LEAST_SIZE = 0.3
"""A disc is drawn for at least this share of the mean size, so that its label fits."""
_STEPS = 400
_LETTER, _LINE = 7.5, 16


class Disc(NamedTuple):
    cluster: Cluster
    x: float
    y: float
    radius: float
    hue: int
    label: list[tuple[float, str]]
    """Each line with its height on the map."""
    dots: list[tuple[float, float, str]]
    """Each document's place and tip."""


def draw_clusters(found: Clustering) -> list[Disc]:
    """Return a disc for each of the largest clusters. Those with like centres are near each other."""
    sizes = np.array([cluster.size for cluster in found.clusters])
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_DISCS])
    if not len(shown):
        return []
    areas = np.maximum(sizes[shown], _LEAST_SIZE * sizes[shown].mean())
    radii = np.sqrt(areas / areas.sum() * _FILLED * WIDTH * HEIGHT / np.pi)
    points, radii = _packed(_spread(found.resemblances[np.ix_(shown, shown)]), radii)
    places = np.full((len(sizes), 2), (WIDTH / 2, HEIGHT / 2))
    places[shown] = points
    rows = np.flatnonzero(np.isin(found.fit.labels, shown))
    rows = rows[sample_rows(len(rows), MOST_DOTS, 0)]
    return [
        _disc(found, label, places, radius, rows[found.fit.labels[rows] == label])
        for label, radius in zip(shown.tolist(), radii.tolist(), strict=True)
    ]


def hue_of(cluster: Cluster) -> int:
    """Steps of the golden angle keep any few clusters apart in colour."""
    return round(115 + 137.5 * cluster.number) % 360


def _spread(resemblances: Array) -> Array:
    """Classical scaling: the two main axes of the centres, stretched over the map."""
    centred = resemblances - resemblances.mean(0) - resemblances.mean(1)[:, None] + resemblances.mean()
    axes = np.linalg.eigh(np.pad(centred, (0, 1)))[1][:-1, :-3:-1]
    # Ranks, since one outlying cluster would crowd the others into a corner.
    shares = (axes.argsort(0).argsort(0) + 0.5) / len(axes)
    return shares * (WIDTH, HEIGHT)


def _packed(points: Array, radii: Array) -> tuple[Array, Array]:
    """Push overlapping discs apart within the frame, then shrink them all until none overlaps."""
    radii = np.minimum(radii, HEIGHT / 2 - _GAP)
    low, high = radii[:, None] + _GAP, (WIDTH, HEIGHT) - radii[:, None] - _GAP
    needed = radii + radii[:, None] + _GAP
    np.fill_diagonal(needed, 0)
    random = np.random.default_rng(0)
    for shake in np.linspace(_GAP, -_GAP, _STEPS).clip(0):
        # Shaking parts the discs that meet in a corner or line up along an edge.
        points = points + random.normal(0, shake, points.shape)
        offsets = points[:, None] - points
        distances = np.linalg.norm(offsets, axis=2) + 1e-9
        pushes = np.maximum(needed - distances, 0) / distances
        points = np.clip(points + (offsets * pushes[..., None]).sum(1) / 2, low, high)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return points, radii * (distances[needed > 0] / needed[needed > 0]).min(initial=1)


def _disc(found: Clustering, label: int, places: Array, radius: float, rows: Array) -> Disc:
    """The typical documents are in the middle, and each leans towards the nearest other cluster."""
    cluster, (x, y), fit = found.clusters[label], places[label].tolist(), found.fit
    rows = rows[np.argsort(-fit.similarities[rows], kind="stable")]
    reaches = (radius - 5) * np.sqrt((np.arange(len(rows)) + 1) / max(len(rows), 1))
    towards = places[fit.rivals[rows]] - (x, y)
    pulls = np.minimum(fit.rival_similarities[rows] / np.maximum(fit.similarities[rows], 1e-6), 1)
    angles = np.random.default_rng(label).vonmises(np.arctan2(towards[:, 1], towards[:, 0]), 2 * pulls**2)
    dots = [
        (round(across, 1), round(down, 1), f"{shorten(document.id, 60)}: {excerpt(document, 120)}")
        for across, down, document in zip(
            (x + reaches * np.cos(angles)).tolist(),
            (y + reaches * np.sin(angles)).tolist(),
            map(found.documents.__getitem__, rows.tolist()),
            strict=True,
        )
    ]
    words = cluster.keywords[: int(np.clip(radius / _LINE, 1, 3))]
    lines = [shorten(word, max(4, int(2 * radius / _LETTER))) for word in words]
    heights = [round(y + 5 + _LINE * (line - (len(lines) - 1) / 2), 1) for line in range(len(lines))]
    label_lines = list(zip(heights, lines, strict=True))
    return Disc(cluster, round(x, 1), round(y, 1), round(radius, 1), hue_of(cluster), label_lines, dots)
