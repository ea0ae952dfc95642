"""The character sets of binary records: UTF-8, MARC-8, UNIMARC's ISO 5426, or a code page."""

import re
from codecs import charmap_decode

from rubrika._util.unicode import normalise
from rubrika.inputs.decoding import detect_encoding
from rubrika.inputs.marc.record import MARK, MarcRecord
from rubrika.inputs.opening import Input

_MARC8, _ISO_5426 = "MARC-8", "ISO 5426"
# MARC-8 has no such bytes or runs, while Czech and Russian code pages are full of them.
_NOT_MARC8 = re.compile(rb"[\x80-\x87\x8a-\x8c\x8f-\x9f]|[\xc0-\xff]{4}|[\xe0-\xfe][\x1d-\x1f ,.]")
_NOT_5426 = re.compile(rb"[\xc0-\xff]{4}|[\xc0-\xdf][\x1d-\x1f]|[\xe0\xe3-\xe5\xe7\xeb\xed-\xf0\xfd-\xff]")
# In UNIMARC's 100 $a, the language of cataloguing and a transliteration code precede the character sets.
_SAYS_5426 = re.compile(rb"\x1e..\x1fa[\d -]{8}.{14}[a-z]{3}.0103")
_MARC8_CONTROLS = {b"\x88": "\x98", b"\x89": "\x9c", b"\x8d": "\u200d", b"\x8e": "\u200c"}
_MARC8_PIECES = re.compile(rb"(\x1e|\x1f[ -~]?|[\x88\x89\x8d\x8e])")
_UPPER_5426 = (
    "\ufffe" * 8
    + "\x98\x9c"
    + "\ufffe" * 22
    + "\ufffe¡„£$¥†§′‘“«♭©℗®ʻʼ‚\ufffe\ufffe\ufffe‡·″’”»♯ʹʺ¿"
    + "\u0309\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0308\u030a\u0315\u0312\u030b\u031b\u030c"
    + "\u0327\u031c\u0326\u0328\u0325\u032e\u0323\u0324\u0332\u0333\u0329\u032d\ufffe\ufe20\ufe21\ufe23"
    + "\ufffeÆĐ\ufffe\ufffe\ufffeĲ\ufffeŁØŒ\ufffeÞ\ufffe\ufffe\ufffe"
    + "\ufffeæđð\ufffeıĳ\ufffełøœßþ\ufffe\ufffe\ufffe"
)
_TABLE_5426 = "".join(map(chr, range(128))) + _UPPER_5426
_ACCENTS_FIRST = re.compile("([\u0300-\u036f\ufe20-\ufe23]++)([^\x1e\x1f]?)")


class Charsets:
    """Decodes one file's records. Many catalogues leave the leader saying MARC-8, whatever they write."""

    def __init__(self, file: Input, encoding: str | None) -> None:
        self.file, self.encoding = file, encoding

    def look_at(self, block: bytes) -> None:
        """Settle the encoding by the first block that is not plain ASCII."""
        if self.encoding is not None or block.isascii():
            return
        self.encoding = detect_encoding(re.sub(rb"[\0-\x1f]\w?", b" ", block), self.file.name)
        if self.encoding != "utf-8":
            if _SAYS_5426.search(block):
                self.encoding = self.encoding if _NOT_5426.search(block) else _ISO_5426
            elif b"\x1b" in block or not _NOT_MARC8.search(block):
                self.encoding = _MARC8
            note = f"{self.file.name}: read as {self.encoding}. If letters look wrong, give --encoding."
            self.file.notes.append(note)

    def decode(self, body: bytes, coding_scheme: str) -> str:
        """`coding_scheme` is position 9 of the record's leader."""
        if coding_scheme == "a" and self.encoding in (None, _MARC8, _ISO_5426):
            return body.decode()
        if b"\x1b" in body and coding_scheme != "a":
            return _from_marc8(body)
        if body.isascii():
            return body.decode()
        if self.encoding == _ISO_5426:
            text = charmap_decode(body, "strict", _TABLE_5426)[0]
            return normalise("NFC", _ACCENTS_FIRST.sub(r"\2\1", text))
        if self.encoding == _MARC8:
            return _from_marc8(body)
        try:
            return body.decode("utf-8" if coding_scheme == "a" else self.encoding or "utf-8")
        except UnicodeDecodeError:
            if coding_scheme == "a":
                return body.decode(self.encoding or "utf-8")
            # A file may mix records in UTF-8 with older ones.
            if self.encoding == "utf-8" and not _NOT_MARC8.search(body):
                return _from_marc8(body)
            raise


def _from_marc8(body: bytes) -> str:
    from pymarc.marc8 import MARC8ToUnicode

    converter, text = MARC8ToUnicode(quiet=True), []
    for number, piece in enumerate(_MARC8_PIECES.split(body)):
        if number % 2:
            text.append(_MARC8_CONTROLS.get(piece) or piece.decode())
            # Each subfield starts in the Latin script.
            converter = converter if piece in _MARC8_CONTROLS else MARC8ToUnicode(quiet=True)
        else:
            text.append(converter.translate(piece))
    return "".join(text)


def declare_unicode(record: MarcRecord) -> None:
    """Make a record say that it is in UTF-8: MARC 21 in its leader, UNIMARC in field 100."""
    if not record.is_unimarc:
        record.leader = f"{record.leader[:9]}a{record.leader[10:]}"
        return
    at = len(f"  {MARK}a") + (26 if record.is_bibliographic else 13)
    for position, (tag, content) in enumerate(record.fields):
        if tag == "100" and content[2:4] == f"{MARK}a" and MARK not in content[4:] and len(content) >= at + 8:
            if content[at : at + 2] != "50":
                record.fields[position] = tag, f"{content[:at]}50      {content[at + 8 :]}"
            return
