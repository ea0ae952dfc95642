"""The charts and tables of quality that every report has."""

from typing import Any

import numpy as np

from rubrika._util.wording import counted
from rubrika.policy.filing_curve import FilingCurve
from rubrika.quality import ranked_metrics
from rubrika.studies.evaluation import RubricQuality, quality_by_rubric
from rubrika.studies.measuring.outcomes import Outcomes
from rubrika.studies.reports import treemap
from rubrika.studies.reports.charts import Chart, percent_axis, size_axis
from rubrika.studies.reports.weakest import find_weakest

_MOST_LISTED = 2000
_MARKED_PRECISIONS = (0.99, 0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)


def describe_quality(
    outcomes: Outcomes,
    curve: FilingCurve | None,
    examples: dict[str, int] | None,
    language: str | None,
    promised: float | None,
) -> dict[str, Any]:
    """Return what quality.html shows. `examples` counts each rubric's training documents, where known."""
    rows = quality_by_rubric(outcomes, 1.0, language)
    calibration_error = ranked_metrics.calibration_error(outcomes.truth, outcomes.rankings)
    curve = curve if curve is not None and len(curve.share_filed) > 1 else None
    return {
        "filing": curve and _filing_chart(curve, promised),
        "promised": promised,
        "reach": [pair for pair in _reach(curve) if pair[0] != promised] if curve else [],
        "calibration": None if calibration_error is None else _calibration_chart(outcomes),
        "calibration_error": calibration_error,
        "sizes": _size_chart(rows, examples),
        "tiles": treemap.draw_scheme(outcomes.scheme, rows, language),
        "treemap": treemap,
        "weakest": find_weakest(outcomes, rows),
        "rows": rows[:_MOST_LISTED],
        "unlisted": len(rows[_MOST_LISTED:]),
    }


def _filing_chart(curve: FilingCurve, promised: float | None) -> Chart:
    # The bound is wide at first, and would flatten all the rest.
    least = min(curve.precision.min(), curve.lower_bound[-1], promised or 1)
    chart = Chart(percent_axis("Share of documents filed"), percent_axis("Precision", least))
    shown = curve.lower_bound >= chart.y.low
    chart.line("bound", curve.share_filed[shown], curve.lower_bound[shown])
    chart.line("main", curve.share_filed, curve.precision)
    if promised:
        chart.line("promise", (0, 1), (promised, promised))
    for share, precision, recall in zip(curve.share_filed, curve.precision, curve.recall, strict=True):
        chart.dot(
            "unseen",
            share,
            precision,
            f"{share:.1%} filed: precision {precision:.1%}, recall {recall:.1%}",
            4,
        )
    return chart


def _reach(curve: FilingCurve) -> list[tuple[float, float]]:
    """Return the strictest round precisions that these documents support, with the share filed at each."""
    shares = {
        level: curve.share_filed[curve.promisable >= level].max(initial=0) for level in _MARKED_PRECISIONS
    }
    strictest = {float(share): level for level, share in reversed(shares.items()) if share}
    return sorted(((level, share) for share, level in strictest.items()), reverse=True)[:3]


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
