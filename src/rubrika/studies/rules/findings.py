"""Mined itemsets and rules: as records, as files, and in the query language."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, ClassVar, Generic, TypeVar

import msgspec
import numpy as np

from rubrika._util.files import StrPath
from rubrika.errors import InputError
from rubrika.executor import spans
from rubrika.export.destinations import open_destination
from rubrika.inputs.spreadsheets import SHEET_FORMATS, write_sheet
from rubrika.kernels.arrays import Array
from rubrika.mining.transactions import Transactions
from rubrika.progress import track
from rubrika.studies.formats import choose_format
from rubrika.studies.rules.items import Item
from rubrika.studies.rules.options import MiningOptions

FORMATS = ("jsonl", *SHEET_FORMATS, "rules")
_RECORDS_AT_ONCE = 20_000
_NO_QUERIES = "The query language holds rules that lead to a rubric. Mine rules among terms-to-rubrics."


class Itemset(msgspec.Struct, gc=False):
    text: str
    """The items by their names."""
    items: tuple[str, ...]
    """Words, concepts in square brackets, and rubrics by their ids."""
    documents: int
    support: float
    all_confidence: float
    bond: float


class Rule(msgspec.Struct, gc=False):
    """The last four measures say how the two sides go together, so they are low for a negative rule."""

    text: str
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    negative: bool
    documents: int
    support: float
    confidence: float
    lift: float
    leverage: float
    all_confidence: float
    bond: float


R = TypeVar("R", Itemset, Rule)


def format_for(destination: StrPath | IO[Any], format: str | None = None) -> str:
    return choose_format(destination, format, FORMATS)


def check_queries(among: str, are_rules: bool) -> None:
    if among != "terms-to-rubrics" or not are_rules:
        raise InputError(_NO_QUERIES)


@dataclass(frozen=True, eq=False, repr=False)
class _Findings(Generic[R]):
    """Records, best first. They are made as they are read, so millions take little room."""

    record: ClassVar[Any]
    _items: list[Item]
    measures: dict[str, Array]
    """Each measure of all the records, as an array."""
    options: MiningOptions
    notes: list[str]
    """What was left out or assumed, in sentences for the user."""

    def __len__(self) -> int:
        return len(self.measures["documents"])

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.record.__name__.lower()}s>"

    def __iter__(self) -> Iterator[R]:
        for block in spans(len(self), _RECORDS_AT_ONCE):
            yield from self._records(block)

    def __getitem__(self, index: int | slice) -> Any:
        return self._records(index) if isinstance(index, slice) else self._records(np.array([index]))[0]

    def write(
        self, destination: StrPath | IO[Any], format: str | None = None, top: int | None = None
    ) -> None:
        """Write the best `top` records, or all, in one of `FORMATS`; by default, the name's ending."""
        format = format_for(destination, format)
        text = self.queries(top) if format == "rules" else ""
        blocks = spans(min(len(self), len(self) if top is None else top), _RECORDS_AT_ONCE)
        parts = map(self._records, track(blocks, "Writing", len(blocks)))
        with open_destination(destination) as file:
            if format == "rules":
                file.write(text.encode())
            elif format == "jsonl":
                for part in parts:
                    file.write(msgspec.json.Encoder().encode_lines(part))
            else:
                fields = msgspec.structs.fields(self.record)
                columns = {
                    field.name: field.type if field.type in (bool, int, float) else str for field in fields
                }
                write_sheet(file, format, columns, (_cells(record) for part in parts for record in part))

    def queries(self, top: int | None = None) -> str:
        raise InputError(_NO_QUERIES)

    @abstractmethod
    def _records(self, rows: slice | Array) -> list[R]: ...

    def _spelt(self, sets: Array) -> tuple[list[tuple[str, ...]], list[str]]:
        """Return each set's ids, and its names in one text."""
        chosen = [[self._items[item] for item in row if item >= 0] for row in sets.tolist()]
        ids = [tuple([item.id for item in items]) for items in chosen]
        return ids, [", ".join([item.name for item in items]) for items in chosen]

    def _figures(self, rows: slice | Array) -> list[list[Any]]:
        names = [name for name in self.record.__struct_fields__ if name in self.measures]
        return [self.measures[name][rows].tolist() for name in names]


@dataclass(frozen=True, eq=False, repr=False)
class MinedItemsets(_Findings[Itemset]):
    record = Itemset
    _sets: Array

    def _records(self, rows: slice | Array) -> list[Itemset]:
        ids, texts = self._spelt(self._sets[rows])
        return list(map(Itemset, texts, ids, *self._figures(rows)))


@dataclass(frozen=True, eq=False, repr=False)
class MinedRules(_Findings[Rule]):
    record = Rule
    _sets: Array
    _antecedents: Array
    _consequents: Array
    _transactions: Transactions

    def _records(self, rows: slice | Array) -> list[Rule]:
        distinct, numbers = np.unique([self._antecedents[rows], self._consequents[rows]], return_inverse=True)
        (ids, names), (lefts, rights) = self._spelt(self._sets[distinct]), numbers.reshape(2, -1).tolist()
        arrow = "=> not" if self.options.negative else "=>"
        texts = [f"{names[left]} {arrow} {names[right]}" for left, right in zip(lefts, rights, strict=True)]
        sides = map(ids.__getitem__, lefts), map(ids.__getitem__, rights)
        return list(map(Rule, texts, *sides, [self.options.negative] * len(texts), *self._figures(rows)))

    def queries(self, top: int | None = None) -> str:
        """Return the best `top` rules, or all, in the query language, each weighted by its confidence.

        Only a rule that is its rubric's most confident one for some document is written. A negative rule
        forbids its rubric, and is commented out if any document contradicts it.
        """
        from rubrika.studies.rules.queries import write_rules

        check_queries(self.options.among, are_rules=True)
        sides = self._sets[self._antecedents[:top]], self._sets[self._consequents[:top], 0]
        figures = self.measures["documents"][:top], self.measures["confidence"][:top]
        return write_rules(self._items, self._transactions, self.options.negative, *sides, *figures)


def _cells(record: msgspec.Struct) -> list[Any]:
    return ["|".join(cell) if isinstance(cell, tuple) else cell for cell in msgspec.structs.astuple(record)]
