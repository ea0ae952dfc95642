"""The text layer of a PDF."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice
from statistics import median

import pypdfium2

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_text
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.opening import Input

# PDFium may not be entered by two threads at once.
_PDFIUM = threading.Lock()
# What a program fills in by itself: a file's name, a scanner's number, or its word for no title.
_NO_TITLE = re.compile(
    r"^(?:Microsoft \w+ - |(?:untitled|unknown|document|scan|powerpoint presentation|slide)\W*\d*$)"
    r"|\.[a-z]{3,4}$|^\S*[\d_:]\S*$",
    re.IGNORECASE,
)
_OPENING_WORDS = 80
_LARGER = 1.2


def read_pdf(file: Input, reading: ReadContext) -> Iterator[Document]:
    data = file.read_document()
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            text = "\n".join(_pages(pdf, file.name))
            title = _stated_title(pdf) or _large_opening(pdf) if text.strip() else ""
    except pypdfium2.PdfiumError:
        raise InputError(
            f"{file.name}: the PDF is damaged or protected by a password. Save it again."
        ) from None
    if not text.strip():
        raise InputError(f"{file.name}: the PDF has no text; it may be a scan. Run OCR on it first.")
    # PDFium marks a hyphen that only breaks a line.
    text = text.replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")
    yield Document(reading.file_id(file.name), as_text(text), title=as_text(" ".join(title.split())))


def _stated_title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        title = pdf.get_metadata_value("Title").strip()
    except UnicodeDecodeError:
        return ""
    return "" if _NO_TITLE.search(title) else title


def _large_opening(pdf: pypdfium2.PdfDocument) -> str:
    """Return the first run of the largest type near the start, if that stands out from the rest."""
    with closing(pdf[0]) as page, closing(page.get_textpage()) as layer:
        sizes = {}
        for word in islice(re.finditer(r"\w+", layer.get_text_range()), _OPENING_WORDS):
            if word.start() < layer.count_chars():
                _, bottom, _, top = layer.get_charbox(word.start(), loose=True)
                sizes[word] = top - bottom
    if not sizes or (largest := max(sizes.values())) < _LARGER * median(sizes.values()):
        return ""
    run = next(
        list(words) for large, words in groupby(sizes, lambda word: sizes[word] > 0.95 * largest) if large
    )
    return run[0].string[run[0].start() : run[-1].end()] if len(run) > 1 else ""


def _pages(pdf: pypdfium2.PdfDocument, name: str) -> Iterator[str]:
    size = 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as layer:
            limits.check_document_size(size := size + layer.count_chars(), name)
            yield layer.get_text_range()
