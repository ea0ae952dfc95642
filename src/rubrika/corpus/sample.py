"""A fair sample of a corpus's texts, taken a block at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from rubrika.corpus.corpus import Document


@dataclass
class Sample:
    """The documents whose ids have the lowest hashes: the same ones however the corpus was cut."""

    size: int
    seen: int = 0
    _chosen: list[tuple[int, int, str]] = field(default_factory=list)
    """The hash, row and text of each."""

    @classmethod
    def of(cls, documents: Sequence[Document], size: int, text_of: Callable[[Document], str]) -> "Sample":
        ranks = sorted((crc32(one.id.encode(errors="replace")), row) for row, one in enumerate(documents))
        return cls(size, len(documents), [(rank, row, text_of(documents[row])) for rank, row in ranks[:size]])

    def extend(self, later: "Sample") -> None:
        """Take in the sample of the next block."""
        moved = [(rank, self.seen + row, text) for rank, row, text in later._chosen]
        self._chosen = sorted(self._chosen + moved)[: self.size]
        self.seen += later.seen

    def texts(self) -> dict[int, str]:
        """Return the texts by their rows, in the corpus's order."""
        return dict(sorted((row, text) for _, row, text in self._chosen))
