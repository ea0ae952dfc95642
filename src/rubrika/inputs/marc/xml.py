"""Records written as MARCXML."""

import re

from rubrika.inputs.marc.record import MARK, NAMESPACE, MarcRecord, indicators, is_control

START = f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{NAMESPACE}">\n'.encode()
END = b"</collection>\n"

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}
_SPECIAL = re.compile('[&<>"\x00-\x08\x0b-\x1e\ufffe\uffff]')


def as_xml(record: MarcRecord) -> bytes:
    """A character that XML forbids becomes a space."""
    pieces = ["<record><leader>", _escaped(record.leader).replace(MARK, " "), "</leader>"]
    for tag, content in record.fields:
        name = tag if tag.isalnum() else _escaped(tag)
        if is_control(tag, content):
            pieces.append(f'<controlfield tag="{name}">{_escaped(content).replace(MARK, " ")}</controlfield>')
            continue
        first, second = tuple(indicators(content))
        parts = content.split(MARK)[1:]
        if _SPECIAL.search(content):
            first, second = _escaped(first), _escaped(second)
            inner = [f'<subfield code="{_escaped(p[0])}">{_escaped(p[1:])}</subfield>' for p in parts if p]
        else:
            inner = [f'<subfield code="{part[0]}">{part[1:]}</subfield>' for part in parts if part]
        pieces.append(f'<datafield tag="{name}" ind1="{first}" ind2="{second}">{"".join(inner)}</datafield>')
    pieces.append("</record>\n")
    return "".join(pieces).encode()


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], " "), text)
