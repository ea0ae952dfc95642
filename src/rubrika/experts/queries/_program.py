"""Kernels of `program.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

# The first five are tests of a count; the rest work on the stack of degrees.
AT_LEAST, AT_MOST, EXACTLY, OTHER_THAN, FUZZY, WEIGHTED, NOT, AND, OR = range(9)


@kernel
def run(texts: tuple, wanted: tuple, steps: tuple, patterns: tuple, tallies: Array, out: Array) -> None:
    """Write the degree of each wanted (document, rule). `tallies` has a zero for each term of the rules."""
    text_starts, terms = texts
    wanted_starts, rules = wanted
    rule_starts, codes, arguments, numbers = steps
    stack = np.empty(len(codes) + 1, np.float64)
    ends = np.empty(len(patterns[2]), np.int64)
    for document in range(len(text_starts) - 1):
        begin, stop = text_starts[document], text_starts[document + 1]
        for p in between(begin, stop):
            if terms[p] < len(tallies):
                tallies[terms[p]] += 1
        for cell in between(wanted_starts[document], wanted_starts[document + 1]):
            top = -1
            for step in between(rule_starts[rules[cell]], rule_starts[rules[cell] + 1]):
                code, number = codes[step], numbers[step]
                if code <= FUZZY:
                    if arguments[step] < 0:
                        count = tallies[~arguments[step]]
                    else:
                        count = _occurrences(terms, begin, stop, patterns, arguments[step], tallies, ends)
                    top += 1
                    if code == FUZZY:
                        stack[top] = min(1.0, count / number)
                    elif code <= AT_MOST:
                        stack[top] = count >= number if code == AT_LEAST else count <= number
                    else:
                        stack[top] = (count == number) == (code == EXACTLY)
                elif code == WEIGHTED:
                    stack[top] *= number
                elif code == NOT:
                    stack[top] = 1 - stack[top]
                else:
                    top -= 1
                    left, right = stack[top], stack[top + 1]
                    stack[top] = min(left, right) if code == AND else max(left, right)
            out[cell] = stack[0]
        for p in between(begin, stop):
            if terms[p] < len(tallies):
                tallies[terms[p]] = 0


@subroutine
def _occurrences(
    terms: Array, begin: int, stop: int, patterns: tuple, pattern: int, tallies: Array, ends: Array
) -> int:
    """Count a pattern's matches from the left. After a match of several groups, the next starts afresh."""
    pattern_starts, distances, group_starts, phrase_starts, words = patterns
    first, last = pattern_starts[pattern], pattern_starts[pattern + 1]
    for group in range(first, last):
        most = 0
        for phrase in range(group_starts[group], group_starts[group + 1]):
            rarest = stop - begin
            for at in range(phrase_starts[phrase], phrase_starts[phrase + 1]):
                rarest = min(rarest, tallies[words[at]])
            most = max(most, rarest)
        if not most:
            return 0
        ends[group] = -(1 << 40)

    count, fresh = 0, begin
    for p in range(begin, stop):
        latest = -1  # the last start of a phrase that ends here
        for group in range(first, last):
            earliest = p + 1
            for phrase in range(group_starts[group], group_starts[group + 1]):
                at, place = phrase_starts[phrase + 1] - 1, p
                while at >= phrase_starts[phrase] and place >= fresh and terms[place] == words[at]:
                    at, place = at - 1, place - 1
                if at < phrase_starts[phrase]:
                    earliest = min(earliest, place + 1)
            if earliest <= p:
                ends[group], latest = p, max(latest, earliest)
        if latest >= 0:
            oldest = p
            for group in range(first, last):
                oldest = min(oldest, ends[group])
            if oldest >= fresh and latest - oldest <= distances[pattern]:
                count, fresh = count + 1, p + 1
    return count
