"""A real corpus that needs no download: the docstrings of Python's standard library, under area > module."""

import ast
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError
from rubrika.progress import track
from rubrika.scheme.scheme import Rubric, Scheme

AREAS = {
    "Numbers and dates": {
        "calendar": "Calendars",
        "datetime": "Dates and times",
        "decimal": "Decimal arithmetic",
        "random": "Random numbers",
        "statistics": "Statistics",
    },
    "Files": {
        "io": "Streams",
        "pathlib": "Paths",
        "tarfile": "Tar archives",
        "zipfile": "ZIP archives",
    },
    "Text": {
        "codecs": "Text encodings",
        "configparser": "Configuration files",
        "difflib": "Differences between texts",
    },
    "Internet": {
        "email": "Email messages",
        "ftplib": "FTP",
        "http": "HTTP and cookies",
        "imaplib": "IMAP",
        "ipaddress": "IP addresses",
        "mailbox": "Mailboxes",
        "xmlrpc": "XML-RPC",
    },
    "Concurrency": {"asyncio": "Event loops", "threading": "Threads"},
    "Development": {
        "logging": "Logging",
        "pdb": "Debugging",
        "typing": "Type hints",
        "unittest": "Unit tests",
    },
}
_FEWEST_WORDS = 6
_FEWEST_DOCUMENTS = 100


def read_standard_library(folder: Path | None = None) -> Corpus:
    """Return the docstrings, with their scheme. The source is parsed, never imported."""
    folder = folder or Path(sysconfig.get_path("stdlib"))
    rubrics = [Rubric(_slug(area), {"en": area}) for area in AREAS]
    modules = [
        Rubric(module, {"en": name}, (_slug(area),)) for area in AREAS for module, name in AREAS[area].items()
    ]
    by_text: dict[str, Document] = {}
    for module in track(modules, "Reading docstrings", len(modules)):
        for path in _sources(folder, module.id):
            for line, text in _docstrings(ast.parse(path.read_bytes())):
                # A text that is repeated would reach both the training side and the test side.
                id_ = f"{path.relative_to(folder).as_posix()}:{line}"
                by_text.setdefault(
                    re.sub(r"[\W\d]+", " ", text.lower()).strip(), Document(id_, text, (module.id,))
                )
    if len(by_text) < _FEWEST_DOCUMENTS:
        raise InputError(
            f"{folder}: this Python has no source for its standard library, so it has no docstrings to read. "
            "Use a full installation of Python, or train on examples/catalogue.csv."
        )
    return Corpus(list(by_text.values()), Scheme(rubrics + modules))


def _slug(area: str) -> str:
    return area.lower().replace(" ", "-")


def _sources(folder: Path, module: str) -> list[Path]:
    """A module is a file or a package, by Python's version; one written in C has a twin named _py*."""
    files = [folder / f"{module}.py", folder / f"_py{module}.py", *sorted((folder / module).rglob("*.py"))]
    return [path for path in files if path.is_file() and "test" not in path.relative_to(folder).parts]


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef,
) -> Iterator[tuple[int, str]]:
    words = (ast.get_docstring(node, clean=False) or "").split()
    if len(words) >= _FEWEST_WORDS:
        yield node.body[0].lineno, " ".join(words)
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstrings(child)
