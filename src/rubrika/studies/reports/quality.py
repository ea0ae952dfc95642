"""The charts and tables of quality that every report has."""

from typing import Any

import numpy as np

from rubrika._util.wording import counted
from rubrika.policy.trade_off import TradeOff
from rubrika.quality import ranked_metrics
from rubrika.studies.evaluation import RubricQuality, quality_by_rubric
from rubrika.studies.measuring.outcomes import Outcomes
from rubrika.studies.reports import treemap
from rubrika.studies.reports.charts import Chart, percent_axis, size_axis
from rubrika.studies.reports.trade_off import trade_off_svg
from rubrika.studies.reports.weakest import find_weakest

_MOST_LISTED = 2000


def describe_quality(
    outcomes: Outcomes,
    trade_off: TradeOff | None,
    examples: dict[str, int] | None,
    language: str | None,
) -> dict[str, Any]:
    """Return what quality.html shows. `examples` counts each rubric's training documents, where known."""
    rows = quality_by_rubric(outcomes, 1.0, language)
    calibration_error = ranked_metrics.calibration_error(outcomes.truth, outcomes.rankings)
    return {
        "trade_off": trade_off,
        "filing": trade_off and trade_off_svg(trade_off),
        "calibration": None if calibration_error is None else _calibration_chart(outcomes),
        "calibration_error": calibration_error,
        "sizes": _size_chart(rows, examples),
        "tiles": treemap.draw_scheme(outcomes.scheme, rows, language),
        "treemap": treemap,
        "weakest": find_weakest(outcomes, rows),
        "rows": rows[:_MOST_LISTED],
        "unlisted": len(rows[_MOST_LISTED:]),
    }


def _calibration_chart(outcomes: Outcomes) -> Chart:
    table = ranked_metrics.reliability(outcomes.truth, outcomes.rankings)
    chart = Chart(percent_axis("Score"), percent_axis("Share that were right"))
    chart.line("guide", (0, 1), (0, 1))
    chart.line("main", table.score, table.precision)
    for pairs, score, precision in zip(*table, strict=True):
        tip = f"{counted(pairs, 'suggestion')} scored about {score:.0%}, and {precision:.0%} were right"
        chart.dot("solid", score, precision, tip, 2.5 + 4.5 * (pairs / table.pairs.max()) ** 0.5)
    return chart


def _size_chart(rows: list[RubricQuality], examples: dict[str, int] | None) -> Chart | None:
    if not (rows := [row for row in rows if row.true]):
        return None
    sizes = np.array([examples.get(row.id, 0) if examples else row.true for row in rows])
    title = "Training documents of the rubric" if examples else "Documents of the rubric"
    chart = Chart(size_axis(title, int(sizes.max())), percent_axis("F1"))
    step = len(rows) // _MOST_LISTED + 1
    for row, size in zip(rows[::step], sizes[::step].tolist(), strict=True):
        tip = f"{row.name}: F1 {row.f:.1%}, {counted(size, 'document')}"
        chart.dot("faint", size, row.f, tip, 3 if len(rows) < 300 else 1.8)
    sizes = sizes.clip(1)
    _, bands, counts = np.unique(np.log2(sizes).astype(int), return_inverse=True, return_counts=True)
    means = np.bincount(bands, [row.f for row in rows]) / counts
    chart.line("main", np.bincount(bands, sizes) / counts, means)
    return chart
