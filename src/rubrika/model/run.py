"""One run of a model over a backlog: what its blocks share, and the tally over them all."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rubrika.errors import InputError
from rubrika.model.classifying import Request
from rubrika.model.pipeline import Pipeline
from rubrika.policy.drift import DriftCounts, drift_warning
from rubrika.policy.policy import Policy
from rubrika.policy.results import Result

if TYPE_CHECKING:
    from rubrika.model.model import Model


class Run(NamedTuple):
    """The first arguments of `classify_block`."""

    pipeline: Pipeline
    policy: Policy
    request: Request

    @classmethod
    def of(cls, model: "Model", top: int, explain: bool, language: str | None) -> "Run":
        if top < 0:
            raise InputError(f"The number of best rubrics must be 0 or more, not {top}.")
        return cls(model.pipeline, model.policy, Request(top, explain, language or model.language))

    def results(
        self, blocks: Iterable[tuple[list[Result], DriftCounts]], notes: list[str] | None
    ) -> Iterator[Result]:
        """Yield the results of the blocks, and then add any warning about them all to `notes`."""
        counts = DriftCounts()
        for results, more in blocks:
            counts = counts.plus(more)
            yield from results
        if notes is not None:
            notes += drift_warning(counts, self.policy.usual_confidence_)
