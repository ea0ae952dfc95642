"""The one scorer. Macro averages over the rubrics that the test side has, seen in training or not."""

from rubrika.quality.intervals import f_intervals
from rubrika.quality.metrics import indicator, macro, micro
from rubrika.quality.ranked_metrics import Rankings, best_cut, ndcg_at, precision_at


def score(labels, rankings, cut=None, assigned=None):
    """Score lists of (rubric, score) against lists of labels.

    F1 is that of the `assigned` lists of rubrics, else of the cut, else of the cut that is best for micro-F1.
    """
    ids = {label for row in labels for label in row} | {id_ for row in rankings for id_, _ in row}
    columns = {id_: column for column, id_ in enumerate(sorted(ids))}
    truth = indicator(([columns[label] for label in row] for row in labels), len(ids))
    ranked = Rankings.from_lists(
        [[(columns[id_], value) for id_, value in row] for row in rankings], len(ids)
    )
    if assigned is not None:
        assigned = indicator(([columns[id_] for id_ in row] for row in assigned), len(ids))
    else:
        cut = best_cut(truth, ranked) if cut is None else cut
        assigned = ranked.select(ranked.scores >= cut)
    intervals = f_intervals(truth, assigned)
    return {
        "cut": cut,
        "micro_f1": micro(truth, assigned).f,
        "macro_f1": macro(truth, assigned).f,
        "p_at_5": precision_at(truth, ranked, 5),
        "ndcg_at_5": ndcg_at(truth, ranked, 5),
        "micro_interval": intervals.micro,
        "macro_interval": intervals.macro,
    }
