"""The files that the documents came from, for the formats that write them out again."""

from contextlib import suppress
from pathlib import Path

from rubrika.corpus.formats import format_of
from rubrika.corpus.options import ReadOptions
from rubrika.errors import InputError
from rubrika.export.job import Job
from rubrika.inputs.opening import open_input


def source_formats(job: Job) -> list[str | None]:
    """Return each source's format; None for a folder, a pipe or an unreadable file."""
    options = ReadOptions.parse(job.read_options)
    formats: list[str | None] = [None] * len(job.sources)
    for position, source in enumerate(job.sources):
        if Path(source).is_file():
            with suppress(InputError), open_input(source) as file:
                formats[position] = format_of(file, options)
    return formats
