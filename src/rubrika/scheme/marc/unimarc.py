"""UNIMARC's subject fields in the terms of MARC 21, and back."""

from rubrika.inputs.marc.record import Subfields

TAGS = {
    "600": "600",
    "602": "600",
    "601": "610",
    "605": "630",
    "606": "650",
    "607": "651",
    "608": "655",
    "610": "653",
    "675": "080",
    "676": "082",
    "680": "050",
    "686": "084",
}
_TAGS_BACK = {marc21: own for own, marc21 in reversed(TAGS.items())} | {"611": "601"}
# Place and period have each other's letters. Codes that are missing here carry no part of a heading.
_CODES = {"a": "a", "j": "v", "x": "x", "y": "z", "z": "y", "2": "2", "3": "0", "0": "0"}
_CODES_BY_TAG = {
    "600": _CODES | {"b": ",", "c": "c", "d": "b", "f": "d", "g": "q", "t": "t"},
    "610": _CODES | {"b": "b", "c": "g", "d": "n", "e": "c", "f": "d", "t": "t"},
    "611": _CODES | {"b": "e", "c": "g", "d": "n", "e": "c", "f": "d", "t": "t"},
    "630": _CODES | {"h": "n", "i": "p", "k": "f", "l": "k", "m": "l", "n": "g", "q": "s"},
    "082": {"a": "a", "v": "2"},
    "080": {"a": "a", "v": "2"},
}


def to_marc21(tag: str, indicators: str, parts: Subfields) -> tuple[str, str, Subfields]:
    """Return a field's tag, indicators and subfields as MARC 21 would have them."""
    own, tag = tag, "611" if tag == "601" and indicators[0] == "1" else TAGS.get(tag, tag)
    codes = _CODES_BY_TAG.get(tag, _CODES)
    translated: Subfields = []
    for code, value in parts:
        if codes.get(code) == "," and translated and translated[-1][0] == "a":
            # A forename has a subfield of its own.
            translated[-1] = "a", f"{translated[-1][1].rstrip(', ')}, {value}"
        elif codes.get(code, ",") != ",":
            translated.append((codes[code], value))
    first = "3" if own == "602" else indicators[1] if tag in ("600", "610", "611") else " "
    return tag, f"{first} ", translated


def from_marc21(tag: str, indicators: str, parts: Subfields) -> tuple[str, str, Subfields]:
    """Undo `to_marc21`. UNIMARC's $3 holds an authority record's own number, and never a URI."""
    codes = {marc21: own for own, marc21 in reversed(_CODES_BY_TAG.get(tag, _CODES).items())}
    translated: Subfields = []
    for code, value in parts:
        if code == "a" and tag == "600" and indicators[0] == "1" and ", " in value:
            surname, _, forename = value.partition(", ")
            translated += [("a", surname), ("b", forename.rstrip(","))]
        elif code in codes and not (code == "0" and "://" in value):
            translated.append((codes[code], value))
        elif code.isalpha() and translated:
            translated[-1] = (
                translated[-1][0],
                f"{translated[-1][1]} {f'({value})' if code == 'g' else value}",
            )
    if tag == "600":
        return ("602", "  ", translated) if indicators[0] == "3" else ("600", f" {indicators[0]}", translated)
    marks = {"610": f"0{indicators[0]}", "611": f"1{indicators[0]}"}.get(tag, "  ")
    return (
        _TAGS_BACK.get(tag) or ("686" if tag < "100" else tag if tag >= "690" else "606"),
        marks,
        translated,
    )
