"""The demo's files. The demo replaces only what it wrote itself and nobody has changed since."""

import hashlib
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from rubrika._util.files import atomic_path
from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError
from rubrika.scheme.writing import write_scheme

if TYPE_CHECKING:
    from rubrika.model.model import Model

_DEFAULT_NAME = "rubrika-demo"


class DemoFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.train = path / "train.jsonl"
        self.test = path / "test.jsonl"
        self.backlog = path / "backlog.jsonl"
        self.scheme = path / "scheme.csv"
        self.model = path / "python.rubrika"
        self._files = (self.train, self.test, self.backlog, self.scheme, self.model)
        self._digests = path / ".rubrika-demo"

    @classmethod
    def choose(cls, path: Path | None) -> "DemoFolder":
        """Create the folder asked for, or else the first free one of rubrika-demo, rubrika-demo-2, etc."""
        if path is None:
            folders = (cls(Path(_DEFAULT_NAME + (f"-{n}" if n > 1 else ""))) for n in count(1))
            folder = next(folder for folder in folders if not folder._obstacle())
        else:
            folder = cls(path)
            if obstacle := folder._obstacle():
                raise InputError(f"{obstacle}: the demo would overwrite this file. Give another --folder.")
        folder.path.mkdir(parents=True, exist_ok=True)
        return folder

    def write(self, model: "Model", train: Corpus, test: Corpus, backlog: Corpus) -> None:
        unfiled = [Document(document.id, document.text) for document in backlog]
        for path, documents in ((self.train, train), (self.test, test), (self.backlog, unfiled)):
            with atomic_path(path) as draft:
                draft.write_bytes(msgspec.json.Encoder().encode_lines(documents))
        write_scheme(model.scheme, self.scheme)
        model.save(self.model)
        self._digests.write_text("\n".join(map(_digest, self._files)))

    def _obstacle(self) -> Path | None:
        """Return a user's file that is in the way."""
        if self.path.exists() and not self.path.is_dir():
            return self.path
        ours = self._digests.read_text().split() if self._digests.is_file() else []
        for path in self._files:
            if path.is_symlink() or (path.exists() and not (path.is_file() and _digest(path) in ours)):
                return path
        return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
