"""Ids and names for the clusters, and for the branches above them."""

from collections.abc import Iterable, Sequence
from itertools import count

from rubrika.studies.clusters.findings import Branch, Cluster

_WORDS_IN_AN_ID, _WORDS_IN_A_NAME = 2, 3


class Namer:
    """Ids are made of keywords, so the draft of one run cannot be mistaken for another's."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def cluster(self, keywords: Sequence[str]) -> tuple[str, str]:
        return self._id(keywords[:_WORDS_IN_AN_ID]), ", ".join(keywords[:_WORDS_IN_A_NAME])

    def tree(self, clusters: list[Cluster], paths: list[tuple[int, ...]]) -> list[Cluster | Branch]:
        """Link the clusters, given in reading order, to a branch for each fork but the root."""
        nodes: list[Cluster | Branch] = []
        branches: dict[tuple[int, ...], str] = {}
        under: dict[tuple[int, ...], list[Cluster]] = {}
        for cluster, path in zip(clusters, paths, strict=True):
            for depth in range(1, len(path)):
                under.setdefault(path[:depth], []).append(cluster)
        for cluster, path in zip(clusters, paths, strict=True):
            parent = None
            for fork in (path[:depth] for depth in range(1, len(path))):
                if fork not in branches:
                    nodes.append(self._branch(under[fork], parent))
                    branches[fork] = nodes[-1].id
                parent = branches[fork]
            cluster.parent = parent
            nodes.append(cluster)
        return nodes

    def _branch(self, clusters: list[Cluster], parent: str | None) -> Branch:
        largest = sorted(clusters, key=lambda cluster: -cluster.size)
        words = list(dict.fromkeys(cluster.keywords[0] for cluster in largest))
        others = len(words) - _WORDS_IN_A_NAME
        name = " / ".join(words[:_WORDS_IN_A_NAME]) + (f" + {others}" if others > 0 else "")
        size = sum(cluster.size for cluster in clusters)
        return Branch(self._id([*words[:_WORDS_IN_AN_ID], "group"]), name, size, parent)

    def _id(self, words: Sequence[str]) -> str:
        stem = "-".join(words).lower()
        choices = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        chosen = next(choice for choice in choices if choice not in self._taken)
        self._taken.add(chosen)
        return chosen
