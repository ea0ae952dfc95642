"""Rules compiled to arrays, so that a model runs them without parsing them again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rubrika.experts.queries import _program
from rubrika.experts.queries.tree import Operation, Query, words_of
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.text.analysed import Analysed

_CONNECTIVES = {"AND": _program.AND, "OR": _program.OR, "NOT": _program.NOT, "^": _program.WEIGHTED}
# Each test of a count as a step, and what to add to its number.
_TESTS = {
    ">=": (_program.AT_LEAST, 0),
    ">": (_program.AT_LEAST, 1),
    "<=": (_program.AT_MOST, 0),
    "<": (_program.AT_MOST, -1),
    "=": (_program.EXACTLY, 0),
    "!=": (_program.OTHER_THAN, 0),
    "~": (_program.FUZZY, 0),
}


@dataclass(frozen=True, eq=False)
class Program:
    """A rule is a run of steps in postfix order, and a step may count a pattern.

    A pattern is groups that stand near each other, a group is alternative phrases, and a phrase is terms.
    """

    steps: Sequence[Array]
    """Where each rule's steps start; and each step's code, pattern (or ~term, for a lone word) and number."""
    patterns: Sequence[Array]
    """Where each pattern's groups start, and its distance; where groups and phrases start; the terms."""
    mentions: Rows
    """Terms by the rules that use them. A last row has the rules that hold of a text with none of them."""

    @classmethod
    def compiled(cls, queries: Sequence[Query], phrases: Analysed) -> "Program":
        """`phrases` are the queries' words and phrases, analysed, in the order of `words_of`."""
        compiler = _Compiler()
        step_ends, phrase_ends = [0], [0]
        for query in queries:
            compiler.add(query)
            step_ends.append(len(compiler.steps))
            phrase_ends.append(compiler.group_ends[-1])
        codes, arguments, numbers = np.array(compiler.steps, np.float64).reshape(-1, 3).T
        lists = compiler.pattern_ends, compiler.distances, compiler.group_ends
        pattern_starts, distances, group_starts = (np.array(values, np.int64) for values in lists)
        patterns = pattern_starts, distances, group_starts, phrases.starts, phrases.terms
        bounds, counted = phrases.starts[group_starts[pattern_starts]], arguments.astype(np.int32)
        counted = np.where(np.diff(bounds)[counted] == 1, ~phrases.terms[bounds[counted]], counted)
        steps = np.array(step_ends), codes.astype(np.int32), counted, numbers.copy()

        width, count = int(phrases.terms.max(initial=0)) + 1, len(queries)
        uses = Analysed(
            phrases.analyser, phrases.starts[phrase_ends], phrases.terms, np.zeros(count, np.int32)
        )
        mentions = replace(uses.counts(), width=width + 1).transposed()
        program = cls(list(steps), list(patterns), mentions)
        nothing = Analysed(phrases.analyser, np.zeros(2, np.int64), phrases.terms[:0], np.zeros(1, np.int32))
        always = program._degrees(nothing, Rows.from_lists([range(count)], count))
        return replace(program, mentions=Rows.stack([mentions.take(slice(width)), always]))

    def degrees(self, documents: Analysed) -> Rows:
        """Return documents by rules, with the degrees above 0. Only rules that can hold are run."""
        counts, width = documents.counts(), len(self.mentions) - 1
        known = replace(counts.where(counts.columns < width), width=width)
        keys = Rows.join([known, Rows.of(np.arange(len(documents) + 1), np.zeros(len(documents)), None, 1)])
        # `top_product` reserves room for every document to meet as many rules as the one that meets most.
        most = keys.with_values(self.mentions.lengths[keys.columns]).sums().max(initial=1)
        return self._degrees(documents, keys.top_product(self.mentions, int(most)))

    def terms(self, rule: int) -> Array:
        """Return the rule's distinct terms."""
        terms = self.mentions.row_of_each_cell()[self.mentions.columns == rule]
        return terms[terms < len(self.mentions) - 1]

    def _degrees(self, documents: Analysed, wanted: Rows) -> Rows:
        out = np.empty(len(wanted.columns), np.float32)
        texts, tallies = (documents.starts, documents.terms), np.zeros(len(self.mentions), np.int64)
        _program.run(texts, wanted.arrays[:2], tuple(self.steps), tuple(self.patterns), tallies, out)
        return wanted.with_values(out).where(out > 0)


class _Compiler:
    def __init__(self) -> None:
        self.steps: list[tuple[int, int, float]] = []
        self.pattern_ends, self.group_ends = [0], [0]
        self.distances: list[int] = []

    def add(self, query: Query) -> None:
        if not isinstance(query, Operation) or query.operator == "NEAR":
            self.steps.append((_program.AT_LEAST, self._pattern(query), 1))
        elif query.operator in _TESTS:
            code, shift = _TESTS[query.operator]
            self.steps.append((code, self._pattern(query.operands[0]), query.number + shift))
        else:
            for place, operand in enumerate(query.operands):
                self.add(operand)
                if place or len(query.operands) == 1:
                    self.steps.append((_CONNECTIVES[query.operator], 0, query.number))

    def _pattern(self, query: Query) -> int:
        groups: tuple[Query, ...] = (query,)
        distance = 0
        if isinstance(query, Operation) and query.operator == "NEAR":
            groups, distance = query.operands, int(query.number)
        for group in groups:
            self.group_ends.append(self.group_ends[-1] + sum(1 for _ in words_of(group)))
        self.pattern_ends.append(len(self.group_ends) - 1)
        self.distances.append(distance)
        return len(self.distances) - 1
