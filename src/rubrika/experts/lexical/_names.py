"""Kernels of `names.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

COVERAGE, IN_LEAD, PHRASES, NEARBY, SCATTERED, FIRST, SPREAD, VARIANT = range(8)
MEASURES = 8
_PRIOR_MATCHES, _PRIOR_PRECISION = 3.0, 0.3
_SLACK = 4
"""How many other words may stand among a name's words in a loose match."""


@subroutine
def _occurrences(
    text: Array, name: Array, anchor: int, place: int, following: Array
) -> tuple[int, int, int, int]:
    """Follow the name's rarest word. Count exact and loose matches, and give the first and last."""
    phrases = nearby = first = last = 0
    reach = len(name) - 1 + _SLACK
    while place >= 0:
        start = place - anchor
        exact, loose = start >= 0 and start + len(name) <= len(text), True
        for i in range(len(name)):
            exact = exact and text[start + i] == name[i]
        for i in range(0 if exact else len(name)):
            present = False
            for p in between(max(place - reach, 0), min(place + reach + 1, len(text))):
                present |= text[p] == name[i]
            loose &= present
        if loose:
            first, last = first if nearby else place, place
            phrases += exact
            nearby += 1
        place = following[place] - 1
    return phrases, nearby, first, last


@kernel
def match(documents: tuple, asked: tuple, names: tuple, work: tuple, out: Array) -> None:
    """Measure how each asked (document, rubric) pair's names occur. `out` is cells by measures, zeroed."""
    starts, terms, leads, languages = documents
    asked_starts, rubrics = asked
    variant_starts, name_starts, name_terms, shares, sought_in = names
    heads, following, counts = work
    for document in range(len(leads)):
        text = terms[starts[document] : starts[document + 1]]
        # Chain each term's places, counted from 1, with the number of those left.
        for place in range(len(text) - 1, -1, -1):
            if text[place] < len(heads):
                following[place] = heads[text[place]]
                counts[place] = 1 + (counts[following[place] - 1] if following[place] else 0)
                heads[text[place]] = place + 1
        for cell in range(asked_starts[document], asked_starts[document + 1]):
            best, first, last = 0.0, len(text), 0
            for variant in range(variant_starts[rubrics[cell]], variant_starts[rubrics[cell] + 1]):
                if len(sought_in) and not sought_in[variant] >> languages[document] & 1:
                    continue
                coverage, in_lead, fewest, anchor = 0.0, 0.0, len(text) + 1, 0
                for p in range(name_starts[variant], name_starts[variant + 1]):
                    head = heads[name_terms[p]]
                    coverage += shares[p] * (head > 0)
                    in_lead += shares[p] * (0 < head <= leads[document])
                    count = counts[head - 1] if head else 0
                    if count < fewest:
                        fewest, anchor = count, p - name_starts[variant]
                nearby = 0
                if fewest:
                    name = name_terms[name_starts[variant] : name_starts[variant + 1]]
                    phrases, nearby, begin, end = _occurrences(
                        text, name, anchor, heads[name[anchor]] - 1, following
                    )
                    out[cell, PHRASES] += phrases
                    out[cell, NEARBY] += nearby
                    out[cell, SCATTERED] = max(out[cell, SCATTERED], fewest)
                    if nearby:
                        first, last = min(first, begin), max(last, end)
                out[cell, COVERAGE] = max(out[cell, COVERAGE], coverage)
                out[cell, IN_LEAD] = max(out[cell, IN_LEAD], in_lead)
                if coverage + nearby > best + 1e-4:
                    best, out[cell, VARIANT] = coverage + nearby, variant
            if out[cell, NEARBY]:
                out[cell, FIRST], out[cell, SPREAD] = first + 1, (last - first) / len(text)
        for place in range(len(text)):
            if text[place] < len(heads):
                heads[text[place]] = 0


@kernel
def rate(
    measures: Array, rubrics: Array, variants: tuple, record: Array, discounts: Array, out: Array
) -> None:
    """Turn each pair's measures into the expert's columns. `out` is zeroed, and `discounts` may be empty."""
    traits, trust = variants
    for cell in range(len(rubrics)):
        found, row, rubric = measures[cell], out[cell], rubrics[cell]
        matched, right, filed = record[0, rubric], record[1, rubric], record[2, rubric]
        row[12] = (right + _PRIOR_PRECISION) / (filed + 1)
        if not found[COVERAGE]:
            continue
        variant = np.int64(found[VARIANT])
        row[1], row[2], row[7] = found[COVERAGE], found[IN_LEAD], found[SPREAD]
        if found[SCATTERED]:
            row[3], row[4] = np.log1p(found[PHRASES]), np.log1p(found[NEARBY])
            row[5], row[6] = np.log1p(found[SCATTERED]), (found[FIRST] > 0) / np.log(found[FIRST] + 2)
        row[8], row[9], row[10] = traits[variant, 0], traits[variant, 1], traits[variant, 2]
        prior = _PRIOR_PRECISION * trust[variant] * (discounts[rubric] if len(discounts) else 1)
        row[11] = (right + _PRIOR_MATCHES * prior) / (matched + _PRIOR_MATCHES)
        presence = 0.3 * row[1] * row[1] * row[1] + 0.6 * row[2] * row[2] * row[2] + row[4] * (0.2 + row[6])
        row[0] = presence * np.sqrt(row[11])
