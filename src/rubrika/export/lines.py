"""Results as JSON Lines, or as one JSON array."""

from collections.abc import Iterator
from typing import IO

import msgspec

from rubrika.export.job import Job, status_of

_encode = msgspec.json.Encoder().encode


def write_lines(job: Job, file: IO[bytes]) -> None:
    file.writelines(line + b"\n" for line in _objects(job))


def write_array(job: Job, file: IO[bytes]) -> None:
    file.write(b"[")
    file.writelines((b",\n" if row else b"\n") + line for row, line in enumerate(_objects(job)))
    file.write(b"\n]\n")


def _objects(job: Job) -> Iterator[bytes]:
    if not job.has_several:
        return (_encode(result) for (result,) in job)
    names = [model.name for model in job.models]
    return (
        _encode({"id": each[0].id, "status": status_of(each), "models": dict(zip(names, each, strict=True))})
        for each in job
    )
