"""Prose in columns that are not read. It is named, and where it may be the text itself, reading stops."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from rubrika.corpus.values import as_text
from rubrika.inputs.tables import column_key

LONG_WORDS = 20
_SENTENCE_WORDS = 8
_PHRASE_WORDS = 4
_WORDS = re.compile(r"[^\W\d_]{2,}").findall
# Columns that stand beside a text, and are known to be something else.
_ASIDES = re.compile(
    "referenc|affiliat|address|funding|note|comment|remark|provenan|rights|licen|citation|extra|attach"
    "|author|editor|predict|draft|options|reason|resolution|answer|repl|respons|poznam|примеч"
)


def holds_prose(cells: Iterable[Any]) -> bool:
    """Tell whether a column has running text, if only titles, rather than names, codes or a few values."""
    texts = [text for cell in cells if (text := _text(cell))]
    phrases = {text for text in texts if len(words := _words(text)) >= _PHRASE_WORDS and _runs_on(words, 0.2)}
    return 2 * len(phrases) > len(texts) or any(map(is_long, phrases))


def is_long(text: str) -> bool:
    return len(words := _words(text)) > LONG_WORDS and _runs_on(words)


def is_aside(column: str) -> bool:
    return bool(_ASIDES.search(column_key(column)))


def outweighs(cell: Any, text: str) -> bool:
    """Tell whether a cell has long prose, beside which a record's text is next to nothing."""
    read = len(_words(text))
    return read < LONG_WORDS and is_long(other := _text(cell)) and len(_words(other)) > 4 * read


def may_be_the_text(cells: Sequence[Any], texts: Sequence[str]) -> bool:
    """Tell whether a column has more to say than the texts of the same records, which have no sentence."""
    pairs = [(other, text) for cell, text in zip(cells, texts, strict=True) if (other := _text(cell))]
    if any(outweighs(other, text) for other, text in pairs if not text.strip()):
        return True
    better = {other for other, text in pairs if outweighs(other, text) or _is_the_only_sentence(other, text)}
    return 2 * len(better) > len({other for other, _ in pairs})


def _is_the_only_sentence(other: str, text: str) -> bool:
    words = _words(other)
    is_sentence = len(words) >= _SENTENCE_WORDS and other[-1] in ".!?" and _runs_on(words)
    return is_sentence and len(_words(text)) < _PHRASE_WORDS


def _text(cell: Any) -> str:
    is_paragraphs = isinstance(cell, list) and all(isinstance(item, str) for item in cell)
    return as_text(cell).strip() if isinstance(cell, str) or is_paragraphs else ""


def _words(text: str) -> list[str]:
    return _WORDS(text, 0, 2000)


def _runs_on(words: list[str], share: float = 0.5) -> bool:
    """Lists of names have a capital in nearly every word. A text in capitals only is prose all the same."""
    return sum(not word.istitle() for word in words) >= share * len(words)
