"""A file that mirrors an OAI-PMH feed. Its second line says which feed, and how far it is harvested."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import parse_qsl, urlencode

import msgspec
from lxml import etree

from rubrika._util.files import atomic_path
from rubrika.corpus.oai.harvesting import OAI, Feed, Page, Progress, identifier_of, serialised, write_records
from rubrika.errors import InputError

_INSTRUCTION = re.compile(rb"<\?rubrika-harvest (\S*)\?>")
_HEAD_BYTES = 100_000


class HarvestFile:
    """Pages wait in a temporary file, and `close` merges them in. What came before a failure is kept."""

    def __init__(self, path: Path, feed: Feed) -> None:
        self.path, self.feed = path, feed
        self.counts: Counter[str] = Counter()
        self._exists = path.exists() and path.stat().st_size > 0
        self.progress = self._stored = self._read_progress() if self._exists else Progress()
        self._spool = TemporaryFile(dir=path.resolve().parent)  # noqa: SIM115
        self._places: dict[str, tuple[int, int] | None] = {}

    def store(self, page: Page) -> None:
        for id_, record in page.records.items():
            self._places[id_] = None if record is None else (self._spool.tell(), self._spool.write(record))
        self.progress = page.progress

    def close(self) -> None:
        with self._spool:
            if self._places or self.progress != self._stored:
                state = urlencode({"feed": str(self.feed), **msgspec.structs.asdict(self.progress)})
                with atomic_path(self.path) as draft, draft.open("wb") as file:
                    instruction = f"<?rubrika-harvest {state}?>\n".encode()
                    write_records(file, chain(self._updated(), self._added()), instruction)

    def _read_progress(self) -> Progress:
        with self.path.open("rb") as file:
            found = _INSTRUCTION.search(file.read(_HEAD_BYTES))
        state = dict(parse_qsl(found[1].decode(errors="replace"))) if found else {}
        if (feed := state.get("feed")) != str(self.feed):
            holds = f"holds the harvest of {feed}" if feed else "exists, and is no harvest"
            raise InputError(f"{self.path}: this file {holds}. Name another file.")
        return msgspec.convert(state, Progress)

    def _updated(self) -> Iterator[bytes]:
        """Yield the file's own records, each as the repository now has it."""
        try:
            for _, element in (
                etree.iterparse(self.path, tag=f"{OAI}record", resolve_entities=False) if self._exists else ()
            ):
                id_, record = identifier_of(element), serialised(element)
                element.getparent().remove(element)
                if id_ not in self._places:
                    yield record
                elif place := self._places.pop(id_):
                    fresh = self._spooled(*place)
                    self.counts["present" if _canonical(fresh) == _canonical(record) else "updated"] += 1
                    yield fresh
                else:
                    self.counts["deleted"] += 1
        except etree.XMLSyntaxError as error:
            raise InputError(
                f"{self.path}: this harvest is damaged ({error}). Delete it and start again."
            ) from None

    def _added(self) -> Iterator[bytes]:
        for place in filter(None, self._places.values()):
            self.counts["new"] += 1
            yield self._spooled(*place)

    def _spooled(self, start: int, size: int) -> bytes:
        self._spool.seek(start)
        return self._spool.read(size)


def _canonical(record: bytes) -> str:
    return etree.canonicalize(record.decode())
