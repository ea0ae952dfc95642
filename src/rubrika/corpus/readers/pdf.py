"""The text layer of a PDF."""

import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_text
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.opening import Input

# PDFium may not be entered by two threads at once.
_PDFIUM = threading.Lock()


def read_pdf(file: Input, reading: ReadContext) -> Iterator[Document]:
    data = file.read_document()
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            text = "\n".join(_pages(pdf, file.name))
    except pypdfium2.PdfiumError:
        raise InputError(
            f"{file.name}: the PDF is damaged or protected by a password. Save it again."
        ) from None
    if not text.strip():
        raise InputError(f"{file.name}: the PDF has no text; it may be a scan. Run OCR on it first.")
    # PDFium marks a hyphen that only breaks a line.
    text = text.replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")
    yield Document(reading.file_id(file.name), as_text(text))


def _pages(pdf: pypdfium2.PdfDocument, name: str) -> Iterator[str]:
    size = 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as layer:
            limits.check_document_size(size := size + layer.count_chars(), name)
            yield layer.get_text_range()
