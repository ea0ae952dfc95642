"""A model as a notebook shows it."""

from heapq import nlargest
from typing import TYPE_CHECKING

from rubrika._util.markup import panel, share, table

if TYPE_CHECKING:
    from rubrika.model.model import Model

_SHOWN = 10


def model_html(model: "Model") -> str:
    sizes, documents = model.rubric_sizes, max(model.summary.documents, 1)
    rows = [
        [model.scheme[id_].name(model.language), int(sizes[id_]), share(min(sizes[id_] / documents, 1))]
        for id_ in nlargest(_SHOWN, sizes, key=sizes.__getitem__)
    ]
    heading = "rubric" if len(sizes) <= _SHOWN else "the largest rubrics"
    return panel("Model", *model.summary.lines(), table([heading, "examples", "share"], rows))
