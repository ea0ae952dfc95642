"""The opening of a document, by which a person recognises it."""

from rubrika.corpus.corpus import Document


def shorten(text: str, length: int) -> str:
    """Return one line of at most `length` characters."""
    line = " ".join(text.lstrip()[: 8 * length].split())
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def excerpt(document: Document, length: int = 220) -> str:
    return shorten(" — ".join(filter(None, (document.title, document.text[: 8 * length]))), length)
