"""Bringing the undecided documents up to date with a project's model, scheme and policy."""

from collections import Counter

from rubrika.desk.jobs.work import BATCH_DOCUMENTS, Work
from rubrika.desk.store import documents, queue, versions
from rubrika.desk.store.project import Project
from rubrika.errors import RubrikaError
from rubrika.executor import spans

_STAGE = "Classifying the queue"


def requeue(work: Work) -> None:
    counts = classify_stale(work, work.project)
    work.advance(_STAGE, counts.total(), counts.total(), Counter(work.job.counts) + counts)
    _measure_other_models(work.project)


def classify_stale(work: Work, project: Project) -> Counter[str]:
    """Classify the queue again. A filed document stays, unless one of its rubrics may no longer be filed."""
    project.refresh()
    keys = documents.stale(project)
    counts: Counter[str] = Counter()
    for span in spans(len(keys), BATCH_DOCUMENTS):
        batch = documents.by_keys(project, keys[span])
        results = documents.classify(project, [each.document() for each in batch])
        with project.database.writing():
            project.next_revision()
            digests = {
                each.key: each.digest for each in documents.by_keys(project, [each.key for each in batch], 0)
            }
            for stored, classified in zip(batch, results, strict=True):
                if digests.get(stored.key) == stored.digest:
                    counts[classified.result.status] += documents.set_result(project, stored.key, classified)
            work.advance(_STAGE, span.stop, len(keys))
    queue.rank_for_learning(project)
    return +counts


def _measure_other_models(project: Project) -> None:
    """Work out what each kept model would file under the policy of today."""
    database, terms = project.database, project.terms
    for version in versions.listing(database, project.key):
        if version.report.policy != terms.policy:
            try:
                versions.measured(database, version, terms.imposed_on(versions.load(database, version)))
            except RubrikaError:
                continue  # whoever tries to use it is told why it cannot be loaded
