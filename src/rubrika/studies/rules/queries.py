"""Mined rules in the query language."""

from collections.abc import Sequence

import numpy as np

from rubrika.experts.queries.syntax import write_head, write_words
from rubrika.kernels.arrays import Array
from rubrika.mining.association import first_to_cover
from rubrika.mining.transactions import Transactions, Window, sizes_of
from rubrika.studies.rules.items import Item

_WIDEST_NEAR = 999_999


def write_rules(
    items: Sequence[Item],
    transactions: Transactions,
    negative: bool,
    antecedents: Array,
    rubrics: Array,
    counts: Array,
    confidences: Array,
) -> str:
    """Write, rubric by rubric, the rules that are the most confident for some document."""
    order = np.lexsort((sizes_of(antecedents), -counts, -confidences, rubrics))
    distinct, firsts = np.unique(rubrics[order], return_index=True)
    sections = []
    for rubric, rows in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
        filed = np.zeros(len(transactions), bool)
        filed[transactions.holders(np.array([[rubric]])).columns] = True
        witnesses = transactions.take(np.flatnonzero(filed != negative))
        lines = [f"# {' '.join(items[rubric].name.split())}"]
        for row in rows[first_to_cover(witnesses, antecedents[rows], counts[rows])]:
            query = _query([items[item] for item in antecedents[row] if item >= 0], transactions.window)
            confidence, id_ = float(confidences[row]), items[rubric].id
            if negative:
                line = f"{'# ' * (confidence < 1)}{write_head(id_, 'forbid')} {query}"
            else:
                line = f"{write_head(id_)} {query if query.isalnum() else f'({query})'}^{confidence:.3f}"
            lines.append(f"{line}  # {counts[row]} of {round(counts[row] / confidence)} documents")
        sections.append("\n".join(lines) + "\n")
    return "\n".join(sections)


def _query(items: Sequence[Item], window: Window) -> str:
    choices = [list(map(write_words, item.wordings)) for item in items]
    if len(items) == 1:
        return " OR ".join(choices[0])
    operands = [f"({' OR '.join(choice)})" if len(choice) > 1 else choice[0] for choice in choices]
    query = (f" NEAR/{min(window.words - 1, _WIDEST_NEAR)} " if window.words else " AND ").join(operands)
    return f"({query}) >= {window.occurrences}" if window.occurrences > 1 else query
