"""What the readers of a scheme find beside its rubrics."""

from dataclasses import dataclass, field

from rubrika.scheme.scheme import Collection


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    collections: list[Collection] = field(default_factory=list)
    vocabulary: str = ""
    """The source code by which the files call the vocabulary."""
