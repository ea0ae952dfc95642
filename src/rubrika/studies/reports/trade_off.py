"""The picture of the trade-off, for the reports and the desk."""

from markupsafe import Markup

from rubrika.policy.trade_off import TradeOff
from rubrika.studies.reports.charts import Chart, percent_axis
from rubrika.studies.reports.page import render


def trade_off_svg(trade_off: TradeOff) -> Markup:
    """Return an SVG that needs no style sheet or script, or nothing if no promise would file anything."""
    points = trade_off.points
    if not any(filing.headings for filing in points.values()):
        return Markup()
    chart = Chart(percent_axis("Precision promised", min(points)), percent_axis("Share filed"))
    for kind in ("headings", "documents"):
        chart.line(kind, points, [getattr(filing, kind) for filing in points.values()])
        for precision, filing in trade_off.rows():
            share = getattr(filing, kind)
            chart.dot(kind, precision, share, f"At {100 * precision:.4g}%, {share:.1%} of {kind} are filed")
    if trade_off.promised:
        chart.line("promise", (trade_off.promised,) * 2, (0, 1))
    return Markup(render("trade_off.html", chart=chart))
