"""The page that `cluster --report` writes."""

from rubrika._util.files import StrPath
from rubrika.studies.clusters.findings import Clustering
from rubrika.studies.reports.cluster_map import HEIGHT, WIDTH, draw_clusters, hue_of
from rubrika.studies.reports.page import Figure, write_page

_METHODS = {"kmeans": "k-means", "bisecting": "bisecting k-means", "scad": "SCAD", "itemsets": "itemsets"}


def write_cluster_report(found: Clustering, path: StrPath) -> None:
    """Write one HTML page: the map, the tree if there is one, and each cluster's description."""
    sizes = [cluster.size for cluster in found.clusters]
    figures = [
        Figure("Clusters", f"{len(sizes):,}"),
        Figure("Documents in them", f"{sum(sizes):,}", f"of {len(found.documents):,}"),
        Figure("Largest", f"{max(sizes, default=0):,}", "documents"),
        Figure("Smallest", f"{min(sizes, default=0):,}", "documents"),
    ]
    discs = draw_clusters(found)
    write_page(
        "clusters.html",
        path,
        title="Clusters" if found.base is None else "Proposed rubrics",
        subtitle=f"Found by {_METHODS[found.options.method]}.",
        figures=figures,
        notes=found.notes,
        quality=None,
        found=found,
        discs=discs,
        dots=sum(len(disc.dots) for disc in discs),
        clustered=sum(sizes),
        size=(WIDTH, HEIGHT),
        hue_of=hue_of,
    )
