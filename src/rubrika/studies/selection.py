"""Active learning: choosing the documents that are most worth labelling next."""

from rubrika.model.results import Result


def usefulness(result: Result) -> float:
    """Return how much labelling this document would teach, from 0 to 1."""
    if result.status in ("unreadable", "out_of_domain"):
        return 0.0
    return 1 - max((rubric.score for rubric in result.rubrics), default=0.0)
