"""Importing files, and bringing the queue up to date with a new model."""

from collections import Counter
from contextlib import chdir
from pathlib import Path

from rubrika.corpus.corpus import batches
from rubrika.corpus.reading import read_documents, source_format
from rubrika.desk.jobs.work import Work
from rubrika.desk.store import documents
from rubrika.desk.store.intake import Intake
from rubrika.errors import InputError
from rubrika.executor import spans
from rubrika.progress import track

# Small enough that a reviewer's decision never waits long for the write lock.
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 400, 1_000_000
_QUICK_TO_COUNT = ("json", "table", "annif", "fasttext", "lines")
_STAGE = "Importing"


def import_files(work: Work) -> None:
    """After a restart the files are read from their start; what is already stored costs little."""
    request, counts = work.request, Counter(work.job.counts)
    paths = [Path(path) for path in request.paths]
    intake = Intake(work.project, work.job.person, overwrite=request.overwrite, sources=paths)
    done, counted = 0, counts.total()
    with chdir(request.folder):
        work.advance(_STAGE, counted, None)
        total = _count(paths, work)
        stream = read_documents(*paths, notes=work.notes, keep_records=True, **request.read_options)
        for batch in batches(track(stream, _STAGE, total), _BATCH_DOCUMENTS, _BATCH_CHARACTERS):
            prepared = intake.prepare(batch)
            with work.project.database.writing():
                receipts = intake.store(prepared)
                counts.update(receipt.outcome for receipt in receipts[max(0, counted - done) :])
                done += len(batch)
                work.advance(_STAGE, max(done, counted), total, counts)
    if not done:
        raise InputError(f"{', '.join(request.paths)}: no documents.")
    work.advance(_STAGE, done, done)
    work.notes += intake.notes()


def requeue(work: Work) -> None:
    """Classify the queued documents with the model in use. Filed and decided ones stay as they are."""
    project = work.project
    sql = f"SELECT document FROM filings WHERE project = ? AND {documents.QUEUED} AND edition IS NOT ?"
    keys = [key for (key,) in project.database.rows(sql, project.key, project.edition)]
    counts = Counter(work.job.counts)
    for span in spans(len(keys), _BATCH_DOCUMENTS):
        batch = documents.by_keys(project, keys[span])
        results = documents.classify(project, [each.document() for each in batch])
        with project.database.writing():
            project.next_revision()
            for stored, classified in zip(batch, results, strict=True):
                counts[classified.result.status] += documents.set_result(project, stored.key, classified)
            work.advance("Classifying the queue", span.stop, len(keys), +counts)


def _count(paths: list[Path], work: Work) -> int | None:
    options = work.request.read_options
    try:
        if all(source_format(path, **options) in _QUICK_TO_COUNT for path in paths):
            return sum(1 for _ in read_documents(*paths, **options))
    except InputError:
        pass  # reading proper will say what is wrong
    return None
