"""Cutting a text into sentences."""

import re

LONGEST = 600
"""A longer run without an end, such as a table, is cut between words."""

# Beginning with one set of characters lets the search skip everything else quickly.
_BREAK = re.compile(
    r"""
    [.!?…؟۔।։。！？\n]
    (?: (?<=\n) (?: [ \t\r]*\n | (?=\t|[ ]{2}|[-*•][ ]) )
      | (?<=[。！？]) [。！？」』）”]*
      | (?<!\n) ["'”“’»«)\]]{0,3} (?=\s+["'„“‘«»(\[¿¡<—–-]{0,3}\s?(?P<next>[^\Wa-z]))
    )""",
    re.VERBOSE,
)
_LINE = re.compile(r"\n(?<![,;-]\n)(?<![,;-]\r\n)(?=[^\Wa-z])")
_ABBREVIATED = re.compile(
    r"""[^\W\d_] | (?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}
    | mrs?|ms|dr|prof|st|nos?|nr|art|vol|fig|pp|vs|cf|gen|gov|sen|rep|rev|mt|jr|mme|bzw|ca|vgl
    | ing|mgr|doc|judr|mudr|phdr|rndr|tzv|např|tj|resp|sv|odst|písm|čl|им|ул|ст|см|проф|тов|рис""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD_CHARACTERS, _HEADING_CHARACTERS, _WIDEST_WRAP = 12, 100, 130


def sentence_places(text: str) -> list[tuple[int, int]]:
    """Return each sentence's start and end. A heading, a list's item and a paragraph also end one."""
    ends = [found.end() for found in _BREAK.finditer(text) if not found["next"] or _is_end(text, found)]
    ends += [found.end() for found in _LINE.finditer(text) if _ends_line(text, found.end())]
    places, start = [], 0
    for end in (*sorted(ends), len(text)):
        while start < end:
            stop = end if end - start <= LONGEST else _gap(text, start)
            piece = text[start:stop].lstrip()
            if piece:
                first = stop - len(piece)
                places.append((first, first + len(piece.rstrip())))
            start = stop
    return places


def _is_end(text: str, found: re.Match[str]) -> bool:
    following, at = found["next"], found.start()
    if following.islower():
        return False
    if text[at] != "." or not at or not text[at - 1].isalnum():
        return True
    before = text[max(at - _WORD_CHARACTERS, 0) : at]
    word = before.rsplit(None, 1)[-1].lstrip('(["„“«')
    if len(word) <= 2 and word.isdigit():  # a date such as "1. 5. 2020", or a paragraph's number
        return not following.isdigit() and before[: -len(word)].rstrip(" ")[-1:] not in ("", "\n", ".", ":")
    return not _ABBREVIATED.fullmatch(word)


def _ends_line(text: str, at: int) -> bool:
    """Whether the line before `at` was ended by its writer, and not by wrapping."""
    if text[at].islower():
        return False
    line = text[text.rfind("\n", 0, at - 1) + 1 : at]
    if len(line) > _WIDEST_WRAP or (len(line) == at <= _HEADING_CHARACTERS and line.isupper()):
        return True
    following = text[at : at + _WIDEST_WRAP].partition("\n")[0]
    return len(line) + len(following.partition(" ")[0]) < 0.8 * len(following)


def _gap(text: str, start: int) -> int:
    low, high = start + LONGEST // 4, start + LONGEST * 2 // 3
    gaps = (text.rfind(gap, low, high) for gap in ("; ", "\n", ", ", " "))
    return next((gap + 1 for gap in gaps if gap > 0), high)
