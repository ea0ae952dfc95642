"""Results as JSON Lines, or as one JSON array."""

from collections.abc import Iterable, Sequence
from typing import IO, Any

import msgspec

from rubrika.export.job import Job, status_of

_ENCODER = msgspec.json.Encoder()


def write_lines(job: Job, file: IO[bytes]) -> None:
    file.writelines(map(_ENCODER.encode_lines, _objects(job)))


def write_array(job: Job, file: IO[bytes]) -> None:
    file.write(b"[")
    for row, (each,) in enumerate(_objects(job)):
        file.write((b",\n" if row else b"\n") + _ENCODER.encode(each))
    file.write(b"\n]\n")


def _objects(job: Job) -> Iterable[Sequence[Any]]:
    """Yield each document's object, alone in a sequence."""
    if not job.has_several:
        return job
    names = [model.name for model in job.models]
    return (
        [{"id": each[0].id, "status": status_of(each), "models": dict(zip(names, each, strict=True))}]
        for each in job
    )
