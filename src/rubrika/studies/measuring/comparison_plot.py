"""The picture of a comparison."""

from typing import TYPE_CHECKING

from rubrika.studies.measuring.entries import Cost, Entry

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COST_TITLES = ("Training, s", "Documents a second", "Size, MB")


def draw_comparison(entries: list[Entry], caption: str) -> "Figure":
    """Draw a row for each entry: micro and macro-F1 with their intervals, then what it costs."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((12, 1.3 + 0.4 * len(entries)), layout="constrained")
        panels = figure.subplots(1, 2 + len(Cost._fields), sharey=True, width_ratios=[3, 3, 2, 2, 2])
        for axes, average in zip(panels, ("micro", "macro"), strict=False):
            for row, entry in enumerate(entries):
                f1 = 100 * getattr(entry.evaluation, f"{average}_f1")
                low, high = getattr(entry.evaluation, f"{average}_interval")
                colour = "C0" if entry.cost else "C1"
                axes.hlines(row, 100 * low, 100 * high, colour)
                axes.plot(f1, row, "o", color=colour)
                axes.annotate(f"{f1:.1f}", (f1, row), (0, 5), textcoords="offset points", ha="center", size=8)
            axes.set_title(f"{average.title()}-F1, %", size=10)
        costs = {row: entry.cost for row, entry in enumerate(entries) if entry.cost}
        for column, (axes, title) in enumerate(zip(panels[2:], _COST_TITLES, strict=True)):
            bars = axes.barh(list(costs), [cost[column] for cost in costs.values()], 0.5, color="0.7")
            axes.bar_label(bars, fmt=lambda size: f"{size:,.0f}" if size >= 100 else f"{size:.2f}", padding=2)
            axes.set_title(title, size=10)
            axes.set_xticks([])
            axes.spines.bottom.set_visible(False)
        panels[0].set_yticks(range(len(entries)), [entry.name[-40:] for entry in entries])
        panels[0].set_ylim(len(entries) - 0.5, -0.7)
        figure.supxlabel(f"{caption} Lines are 95% intervals.", size=9)
    return figure
