"""How much work a model takes off people's hands at each precision that it could promise."""

from typing import NamedTuple

import msgspec

ROUND_PRECISIONS = (0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.7)
DRAWN_PRECISIONS = tuple(percent / 100 for percent in range(99, 59, -1))
_BAR = 20


class Filing(msgspec.Struct, frozen=True):
    """What a rule files of the held-out documents. All are shares from 0 to 1."""

    headings: float = 0.0
    """Of all the true labels, those that are filed."""
    documents: float = 0.0
    """The documents in which nothing is left to review."""
    precision: float | None = None
    """Of the filed headings, those that are right. None if none is filed."""


class TradeOff(NamedTuple):
    points: dict[float, Filing]
    """What is filed under each promised precision, from strict to loose. Empty without held-out documents."""
    promised: float | None

    def rows(self) -> list[tuple[float, Filing]]:
        """Return the points for a table: the round precisions and the promised one."""
        return [row for row in self.points.items() if row[0] in (*ROUND_PRECISIONS, self.promised)]

    def lines(self) -> list[str]:
        """Return the table with bars, for a terminal."""
        if not any(filing.headings for filing in self.points.values()):
            return []

        def bar(share: float) -> str:
            return f"{share:6.1%} {'#' * round(_BAR * share):.<{_BAR}}"

        lines = [f"  Promise  {'Headings filed':<{_BAR + 7}}  Whole documents filed"]
        for precision, filing in self.rows():
            mark = "  promised" if precision == self.promised else ""
            lines.append(f"{100 * precision:8.4g}%  {bar(filing.headings)}  {bar(filing.documents)}{mark}")
        return lines
