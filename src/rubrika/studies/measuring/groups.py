"""Quality for each language, record type or other value of the documents' metadata."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from rubrika.corpus.columns import METADATA, column_key
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError, offer_choices
from rubrika.quality import metrics
from rubrika.studies.measuring.outcomes import Outcomes
from rubrika.text.identifier import language_identifier
from rubrika.text.languages import SAMPLE_CHARACTERS


class GroupQuality(NamedTuple):
    value: str
    """Empty for the documents that lack the field."""
    documents: int
    precision: float
    recall: float
    f: float
    headings_filed: float
    filed_precision: float | None


def field_values(corpus: Corpus, field: str, notes: list[str]) -> list[str]:
    """Return each document's value. A field is found as a column is: in any case, or by a usual name."""
    keys, wanted = {key for document in corpus for key in document.metadata}, column_key(field)
    names = (field, *sorted(key for key in keys if column_key(key) == wanted), METADATA.get(wanted))
    if (key := next((name for name in names if name in keys), None)) is not None:
        length = 4 if (wanted, key) == ("year", "date") else None
        return [document.metadata.get(key, "")[:length] for document in corpus]
    if METADATA.get(wanted) == "language":
        identifier = language_identifier()
        notes.append("The documents state no language, so it was detected from their texts.")
        return [identifier.classify(document.full_text[:SAMPLE_CHARACTERS].lower())[0] for document in corpus]
    offer = (
        offer_choices(field, sorted(keys)) if keys else "They have no column besides ids, texts and labels."
    )
    raise InputError(f"No document has the field {field!r}. {offer}")


def quality_by_value(outcomes: Outcomes, values: list[str], beta: float) -> list[GroupQuality]:
    """Return a row for each value, commonest first. A document with several, as `a; b`, counts in each."""
    groups: dict[str, list[int]] = defaultdict(list)
    for row, cell in enumerate(values):
        for value in {part.strip() for part in cell.split(";")} - {""} or {""}:
            groups[value].append(row)
    members = metrics.indicator(list(groups.values()), len(values)).astype(np.int64)
    assigned, filed = (
        metrics.count(outcomes.truth, made, axis=1) for made in (outcomes.assigned, outcomes.filed)
    )
    pooled, pooled_filed = (
        metrics.Counts(*(members @ column for column in counts)) for counts in (assigned, filed)
    )
    precision, recall, f = pooled.measures(beta).tolist()
    right, shares, _ = pooled_filed.measures(beta).tolist()
    right = [share if made else None for share, made in zip(right, pooled_filed.assigned, strict=True)]
    table = map(GroupQuality, groups, map(len, groups.values()), precision, recall, f, shares, right)
    return sorted(table, key=lambda row: (-row.documents, row.value))
