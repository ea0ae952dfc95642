"""Results as JSON Lines, or as one JSON array."""

from typing import IO

import msgspec

from rubrika.export.job import Job

_encode = msgspec.json.Encoder().encode


def write_lines(job: Job, file: IO[bytes]) -> None:
    file.writelines(_encode(result) + b"\n" for result in job)


def write_array(job: Job, file: IO[bytes]) -> None:
    file.write(b"[")
    file.writelines((b",\n" if row else b"\n") + _encode(result) for row, result in enumerate(job))
    file.write(b"\n]\n")
