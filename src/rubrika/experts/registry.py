"""Every expert, by the name that recipes use."""

from rubrika.experts.expert import Expert
from rubrika.registry import Registry

EXPERTS = Registry[Expert](
    "expert",
    "rubrika.experts",
    {
        "centroids": "centroids:Centroids",
        "names": "names:Names",
        "neighbours": "neighbours:Neighbours",
        "svm": "svm:Svm",
    },
)
