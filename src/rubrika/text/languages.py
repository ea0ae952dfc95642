"""Languages: their codes, their stemmers, and telling them apart."""

import lzma
import mmap
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from math import exp, sqrt
from pathlib import Path
from shutil import copyfileobj
from typing import IO, Any
from zipfile import ZipFile
from zlib import crc32

from rubrika._util.files import atomic_path
from rubrika._util.unicode import normalise
from rubrika.errors import RecipeError
from rubrika.scheme.scheme import base_language

STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian", "ne": "nepali",
    "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "hr": "serbian", "bs": "serbian", "st": "sesotho",
    "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
COMPOUNDING = frozenset({"da", "de", "et", "fi", "hu", "nb", "nl", "nn", "no", "sv"})
INFLECTED_WITHOUT_STEMMER = frozenset({"be", "bg", "is", "la", "lv", "mk", "sk", "sl", "sq", "uk"})
_CYRILLIC = {"be", "bg", "kk", "ky", "mk", "mn", "ru", "tg", "uk"}
_OTHER_SCRIPTS = {"ar", "fa", "he", "hi", "hy", "ja", "ka", "ko", "ne", "ta", "th", "yi", "zh"}
# The three-letter codes of library catalogues (ISO 639-2).
_CATALOGUE_CODES = {
    "alb": "sq", "ara": "ar", "arm": "hy", "baq": "eu", "bel": "be", "bos": "bs", "bul": "bg", "cat": "ca",
    "ces": "cs", "chi": "zh", "cze": "cs", "dan": "da", "deu": "de", "dut": "nl", "ell": "el", "eng": "en",
    "epo": "eo", "est": "et", "eus": "eu", "fas": "fa", "fin": "fi", "fra": "fr", "fre": "fr", "ger": "de",
    "gle": "ga", "gre": "el", "hin": "hi", "hrv": "hr", "hun": "hu", "hye": "hy", "ice": "is", "ind": "id",
    "isl": "is", "ita": "it", "jpn": "ja", "kor": "ko", "lat": "la", "lav": "lv", "lit": "lt", "mac": "mk",
    "mkd": "mk", "nep": "ne", "nld": "nl", "nno": "nn", "nob": "nb", "nor": "no", "per": "fa", "pol": "pl",
    "por": "pt", "ron": "ro", "rum": "ro", "rus": "ru", "slk": "sk", "slo": "sk", "slv": "sl", "sot": "st",
    "spa": "es", "sqi": "sq", "srp": "sr", "swe": "sv", "tam": "ta", "tur": "tr", "ukr": "uk", "yid": "yi",
    "zho": "zh",
}  # fmt: skip
SAMPLE_TEXTS, SAMPLE_CHARACTERS, _VOTE_CHARACTERS = 240, 400, 30
_SURE, _LEAST_SHARE, _LEAST_VOTES = 0.7, 0.12, 3
_CHECKED_AT_ONCE = 1 << 18
_WORD = re.compile(r"[^\s\d\x00\ud800-\udfff]+")


def language_code(given: str) -> str:
    """Turn `cs`, `cs-CZ`, `cze` or `Czech` into `cs`."""
    code = base_language(given.strip())
    code = _CATALOGUE_CODES.get(code) or next((c for c, name in STEMMERS.items() if name == code), code)
    if code == "cz":
        raise RecipeError("'cz' is a country. The code of Czech is 'cs'.")
    if not re.fullmatch("[a-z]{2,3}", code):
        raise RecipeError(f"Unknown language {given!r}. Give a two-letter code, such as en, cs or ru.")
    return code


def scripts_of(language: str) -> set[str]:
    """Return which of the Latin, Cyrillic and Greek scripts the language is written in."""
    if language in ("sr", "hr", "bs"):
        return {"latin", "cyrillic"}
    if language in _OTHER_SCRIPTS:
        return set()
    return {"cyrillic" if language in _CYRILLIC else "greek" if language == "el" else "latin"}


def detect_language(texts: Sequence[str]) -> str:
    return detect_languages(texts)[0]


def detect_languages(texts: Sequence[str]) -> list[str]:
    """Return the commonest language in an even sample of the texts, and then any with a fair share."""
    identifier = language_identifier()
    votes = [_likeliest(identifier, passage) for passage in _passages(texts)]
    _release_pages()
    weights: dict[str, float] = defaultdict(float)
    for code, chance in votes:
        weights[code] += chance
    main = max(weights, key=weights.__getitem__, default="en")
    sure = Counter(code for code, chance in votes if chance >= _SURE and code != main)
    least = max(_LEAST_SHARE * len(votes), _LEAST_VOTES)
    return [main, *(code for code, count in sure.most_common() if count >= least)]


@cache
def language_identifier(*, probabilities: bool = False) -> Any:
    """Return py3langid's identifier. The library's own loader copies the tables, through a temporary file."""
    from py3langid.langid import LanguageIdentifier

    tables = _identifier_tables()
    moves, rows, features = (
        tables[name].data.cast("B").cast(tables[name].dtype.char)
        for name in ("nextmove", "nextmove_row", "out_feat")
    )
    classes = tables["classes"].tolist()
    return LanguageIdentifier(
        tables["ptc"], tables["pc"], classes, moves, features, probabilities, tk_row=rows
    )


@cache
def _identifier_tables() -> dict[str, Any]:
    """Unpacking takes a third of a second and 68 MB, so the result is kept with the compiled kernels."""
    from py3langid.langid import MODEL_DIR, MODEL_FILE

    from rubrika.kernels.cache import find_cache

    packed = (MODEL_DIR / MODEL_FILE).read_bytes()
    folder, is_writable = find_cache()
    kept = folder and folder / f"languages-{crc32(packed):08x}.npz"
    if kept and (tables := _mapped(kept)):
        return tables
    unpacked = BytesIO()
    with lzma.open(BytesIO(packed)) as source:
        copyfileobj(source, unpacked)
    content = unpacked.getvalue()
    if kept and is_writable:
        with suppress(OSError), atomic_path(kept) as draft:
            draft.write_bytes(content)
    return (kept and _mapped(kept)) or _arrays_in(BytesIO(content), content)


def _mapped(path: Path) -> dict[str, Any] | None:
    with suppress(Exception), path.open("rb") as file:  # it may be missing, or damaged in any way
        return _arrays_in(file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return None


def _release_pages() -> None:
    """What was read of the mapped tables would count as memory in use for the rest of a training."""
    content = language_identifier().nb_ptc.base
    if isinstance(content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        content.madvise(mmap.MADV_DONTNEED)


def _arrays_in(file: IO[bytes], content: bytes | mmap.mmap) -> dict[str, Any]:
    """Return the arrays of an uncompressed .npz file as views of its content."""
    import numpy as np

    arrays = {}
    with ZipFile(file) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as member:
                np.lib.format.read_magic(member)
                shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
                start = content.find(np.lib.format.MAGIC_PREFIX, entry.header_offset) + member.tell()
                while member.read(_CHECKED_AT_ONCE):  # reading to the end tests the checksum
                    pass
            order: Any = "F" if by_columns else "C"
            arrays[entry.filename.removesuffix(".npy")] = np.ndarray(
                shape, dtype, content, start, order=order
            )
    return arrays


def _likeliest(identifier: Any, passage: str) -> tuple[str, float]:
    # A dialect or an old form, such as Cantonese or Ancient Greek, has a longer code than its language.
    ranking = [(code, score) for code, score in identifier.rank(passage) if len(code) == 2]
    (best, highest), temperature = ranking[0], sqrt(len(passage.encode()))
    return best, 1 / sum(exp((score - highest) / temperature) for _, score in ranking)


def _passages(texts: Sequence[str]) -> Iterator[str]:
    """Yield the openings of a sample of the texts. Those too short to tell much are joined."""
    passage = ""
    for text in texts[:: len(texts) // SAMPLE_TEXTS + 1]:
        opening = normalise("NFKC", text[:SAMPLE_CHARACTERS]).lower()
        passage += "".join(word + " " for word in _WORD.findall(opening))
        if len(passage) >= _VOTE_CHARACTERS:
            yield passage
            passage = ""
    if passage:
        yield passage
