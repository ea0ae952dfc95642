"""The page that `audit --report` writes."""

from collections import Counter

import numpy as np

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.studies.audit import Audit
from rubrika.studies.auditing.findings import Finding
from rubrika.studies.auditing.repair import Repair
from rubrika.studies.auditing.rubrics import ENOUGH_EXAMPLES
from rubrika.studies.reports.charts import Chart, count_axis, percent_axis
from rubrika.studies.reports.page import Figure, write_page
from rubrika.studies.reports.training import held_out_quality

_BANDS = 10


def write_audit_report(audit: Audit, path: StrPath, repair: Repair | None = None) -> None:
    """Write one HTML page of findings, and under them the held-out quality that they rest on."""
    model, held_out = audit.trained.model, audit.trained.held_out
    kinds = {kind: [one for one in audit.findings if one.kind == kind] for kind in ("wrong", "missing")}
    figures = [
        Figure(
            "May be wrong", f"{len(kinds['wrong']):,}", f"of {counted(len(held_out.labels.columns), 'label')}"
        ),
        Figure("May be missing", f"{len(kinds['missing']):,}", "labels"),
        Figure("Filed differently", f"{len(audit.clashes):,}", "groups of near-copies"),
        Figure("Duplicate or confused", f"{len(audit.pairs):,}", "pairs of rubrics"),
        Figure("Too few examples", f"{len(audit.thin_rubrics):,}", f"rubrics with under {ENOUGH_EXAMPLES}"),
    ]
    subtitle = f"{counted(len(held_out.rows), 'document')}, {counted(len(model.scheme), 'rubric')}."

    def name(id_: str) -> str:
        return model.scheme[id_].name(model.language)

    def filed_under(finding: Finding) -> list[str]:
        positions = held_out.labels.row(int(np.searchsorted(held_out.rows, finding.row)))[0]
        return [model.scheme.ids[position] for position in positions]

    tallies = Counter((one.rubric, one.kind) for one in audit.findings)
    sizes = held_out.labels.column_counts()
    troubled = [
        (name(id_), tallies[id_, "wrong"], tallies[id_, "missing"], int(sizes[model.scheme.positions[id_]]))
        for id_, _ in Counter(one.rubric for one in audit.findings).most_common(8)
    ]
    write_page(
        "audit.html",
        path,
        title="Audit of labels",
        subtitle=subtitle,
        figures=figures,
        notes=audit.notes,
        quality=held_out_quality(audit.trained),
        audit=audit,
        repair=repair,
        names=lambda ids: list(map(name, ids)),
        filed_under=filed_under,
        scores=_score_chart(kinds),
        troubled=troubled,
        estimate=model.summary.estimate,
    )


def _score_chart(kinds: dict[str, list[Finding]]) -> Chart:
    counts = {
        kind: np.histogram([finding.score for finding in findings], _BANDS, (0, 1))[0].tolist()
        for kind, findings in kinds.items()
    }
    chart = Chart(percent_axis("Score"), count_axis("Findings", max(map(max, counts.values()))))
    for side, (kind, heights) in enumerate(counts.items()):
        for band, height in enumerate(heights):
            start = (band + 0.1 + 0.4 * side) / _BANDS
            tip = f"{height:,} {kind}, from {band / _BANDS:.0%} to {(band + 1) / _BANDS:.0%}"
            chart.bar(kind, start, start + 0.4 / _BANDS, height, tip)
    return chart
