"""The one scorer. Macro averages over the rubrics that the test side has, seen in training or not."""

from rubrika.quality.intervals import f_intervals
from rubrika.quality.metrics import indicator, macro, micro
from rubrika.quality.ranked_metrics import Rankings, best_cut


def score(labels, rankings, cut=None):
    """Score lists of (rubric, score) against lists of labels. Without a cut, take the best for micro-F1."""
    ids = {label for row in labels for label in row} | {id_ for row in rankings for id_, _ in row}
    columns = {id_: column for column, id_ in enumerate(sorted(ids))}
    truth = indicator(([columns[label] for label in row] for row in labels), len(ids))
    ranked = Rankings.from_lists(
        [[(columns[id_], value) for id_, value in row] for row in rankings], len(ids)
    )
    if cut is None:
        cut = best_cut(truth, ranked)
    assigned = ranked.select(ranked.scores >= cut)
    intervals = f_intervals(truth, assigned)
    return {
        "cut": cut,
        "micro_f1": micro(truth, assigned).f,
        "macro_f1": macro(truth, assigned).f,
        "micro_interval": intervals.micro,
        "macro_interval": intervals.macro,
    }
