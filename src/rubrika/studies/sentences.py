"""Cutting a text into sentences."""

import re

LONGEST = 400
"""A longer run without an end, such as a table, is cut between words."""

_BREAK = re.compile(
    r"""
    (?P<stop>[.!?…؟۔।։]+ ["'”“’»«)\]]*) \s+ (?=["'„“‘«»(\[¿¡<—–-]*\s?(?P<next>\w))
    | [。！？]+ [」』）”]*
    | \n (?: \s*\n | (?=\t|[ ]{2}) | (?=[-*•][ ]) )
    """,
    re.VERBOSE,
)
_LINE = re.compile(r"(?<=[^\s,;-])[ \t\r]*\n(?=\w)")
_LAST_WORD = re.compile(r"(?:^|[\s(\[\"„“«])([\w.]+)$")
_ABBREVIATED = re.compile(
    r"""[^\W\d_] | (?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}
    | mrs?|ms|dr|prof|st|nos?|nr|art|vol|fig|pp|vs|cf|gen|gov|sen|rep|rev|mt|jr|mme|bzw|ca|vgl
    | ing|mgr|doc|judr|mudr|phdr|rndr|tzv|např|tj|resp|sv|odst|písm|čl|им|ул|ст|см|проф|тов|рис""",
    re.VERBOSE | re.IGNORECASE,
)
_HEADING_CHARACTERS, _WIDEST_WRAP = 100, 130


def sentence_places(text: str) -> list[tuple[int, int]]:
    """Return each sentence's start and end. A heading, a list's item and a paragraph also end one."""
    ends = [found.end() for found in _BREAK.finditer(text) if not found["stop"] or _is_end(text, found)]
    places = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        for line_end in _line_ends(text, start, end):
            places += _trimmed(text, start, line_end)
            start = line_end
    return places


def _is_end(text: str, found: re.Match[str]) -> bool:
    if found["next"].islower():
        return False
    if found["stop"] != ".":
        return True
    word = _LAST_WORD.search(text[max(found.start() - 12, 0) : found.start()])
    if word is None:
        return True
    # A date such as "1. 5. 2020", or the number of a paragraph.
    if word[1].isdigit() and len(word[1]) <= 2:
        before = text[max(found.start() - 8, 0) : found.start() - len(word[1])].rstrip(" ")
        return not found["next"].isdigit() and before[-1:] not in ("", "\n", ".", ":")
    return not _ABBREVIATED.fullmatch(word[1])


def _line_ends(text: str, start: int, end: int) -> list[int]:
    """A line break ends a sentence after a first line that is a heading, and where lines are not wrapped."""
    if text.find("\n", start, end - 1) < 0:
        return [end]
    ends = []
    for found in _LINE.finditer(text, start, end):
        at = found.end()
        if text[at].islower():
            continue
        line_start = text.rfind("\n", 0, found.start()) + 1
        following = text[at : at + _WIDEST_WRAP + 1].partition("\n")[0]
        # A wrapped line is one on which the next word found no room.
        had_room = at - line_start + len(following.partition(" ")[0]) < len(following) * 0.8
        is_heading = not line_start and not start and at <= _HEADING_CHARACTERS and text[:at].isupper()
        if had_room or is_heading or at - line_start > _WIDEST_WRAP:
            ends.append(at)
    return [*ends, end]


def _trimmed(text: str, start: int, end: int) -> list[tuple[int, int]]:
    places = []
    while start < end:
        stop = end
        if end - start > LONGEST * 1.5:
            gaps = (text.rfind(gap, start + LONGEST // 3, start + LONGEST) for gap in ("; ", "\n", ", ", " "))
            stop = next((gap + 1 for gap in gaps if gap > 0), start + LONGEST)
        piece = text[start:stop]
        if bare := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            places.append((first, first + len(bare)))
        start = stop
    return places
