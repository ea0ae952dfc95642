"""The picture of a sweep."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rubrika.studies.winnow_thesis.experiment import Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANELS: dict[str, Callable[[Outcome], float]] = {
    "Micro (P+R)/2, %": lambda outcome: outcome.overall.micro_mean,
    "Macro (P+R)/2, %": lambda outcome: outcome.overall.macro_mean,
    "Rounds": lambda outcome: len(outcome.precisions),
}


def draw_sweep(outcomes: Sequence[Outcome]) -> "Figure":
    """Draw quality and rounds against the key with the most values, with a line for each setting of the rest.

    A single run shows its training precision, round by round.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    with rc_context({"text.parse_math": False, "axes.grid": True, "grid.alpha": 0.3}):
        figure = Figure((11, 3.8) if outcomes[0].setup.swept else (6, 3.8), layout="constrained")
        if not outcomes[0].setup.swept:
            axes, precisions = figure.subplots(), outcomes[0].precisions
            axes.plot(range(1, len(precisions) + 1), precisions, marker="o")
            axes.set(xlabel="Round", title="Training precision, %")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            return figure
        for axes, (title, measure) in zip(figure.subplots(1, len(_PANELS)), _PANELS.items(), strict=True):
            _draw_panel(axes, outcomes, measure)
            axes.set_title(title)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if len(outcomes[0].setup.swept) > 1:
            figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw_panel(axes: "Axes", outcomes: Sequence[Outcome], measure: Callable[[Outcome], float]) -> None:
    runs = [dict(outcome.setup.swept) for outcome in outcomes]
    across = max(runs[0], key=lambda key: len({run[key] for run in runs}))
    places: list[float | str]
    try:
        places = [float(run[across]) for run in runs]
    except ValueError:
        places = [run[across] for run in runs]
    is_numeric = isinstance(places[0], float)
    lines: dict[str, list[tuple[float | str, float]]] = {}
    for run, place, outcome in zip(runs, places, outcomes, strict=True):
        label = ", ".join(f"{key}={value}" for key, value in run.items() if key != across)
        lines.setdefault(label, []).append((place, measure(outcome)))
    for label, points in lines.items():
        xs, ys = zip(*(sorted(points) if is_numeric else points), strict=True)
        axes.plot(xs, ys, marker="o", linestyle="-" if is_numeric else ":", label=label)
    axes.set_xlabel(across)
    if not is_numeric and sum(len(str(place)) for place in set(places)) > 30:
        axes.tick_params("x", labelrotation=60)
