"""A project's first day: its scheme, its documents and its first model."""

from contextlib import chdir

from rubrika.corpus.corpus import Corpus, Document
from rubrika.corpus.implied import settle_labels
from rubrika.corpus.outcome import check_derived, check_joined
from rubrika.corpus.reading import prepare, read_in_turn
from rubrika.desk.errors import DeskError
from rubrika.desk.jobs.classifying import classify_stale
from rubrika.desk.jobs.importing import store_files
from rubrika.desk.jobs.retraining import train
from rubrika.desk.jobs.work import Work
from rubrika.desk.library import indexing
from rubrika.desk.vocabularies import check_one_vocabulary
from rubrika.model.recipes.files import read_recipe
from rubrika.progress import track
from rubrika.scheme.deriving import scheme_of
from rubrika.scheme.labels import resolve_labels
from rubrika.scheme.reading import read_scheme
from rubrika.scheme.scheme import Scheme


def start(work: Work) -> None:
    project, request = work.project, work.request
    if not project.has_model:
        work.advance("Reading the scheme", 0, None)
        with chdir(request.folder):
            scheme = _scheme(work)
        project.start_with(scheme, request.language)
        work.notes += scheme.notes
        if request.paths:
            store_files(work)
        version, model = train(work, read_recipe(request.recipe or "default"), request.language or None)
        project.use(version, model)
        indexing.catch_up(project)
    for sibling in project.siblings():
        classify_stale(work, sibling)


def _scheme(work: Work) -> Scheme:
    """Return the scheme that was sent, or else the one that the records' labels make."""
    request = work.request
    given = read_scheme(*request.scheme_paths) if request.scheme_paths else None
    corpus = Corpus([])
    if request.paths and not request.unlabelled:
        sources, reading = prepare(request.paths, request.read_options | {"scheme": given}, backlog=True)
        read = (each for source in sources for each in read_in_turn(source, reading, sources))
        labelled = [
            Document("", "", each.labels)
            for each in track(read, "Reading the labels")
            if each.labels is not None
        ]
        check_one_vocabulary(reading)
        corpus = Corpus(labelled)
        corpus.scheme = settle_labels(corpus, reading) if labelled else None
    if given is None and not any(corpus.labels()):
        raise DeskError(
            "The records have no labels. Choose the column that holds them, or send a scheme too."
        )
    if "label_separator" not in request.read_options:
        check_joined(corpus.labels(), given, corpus)
    if given is None and corpus.scheme is None:
        check_derived(corpus)
    scheme = scheme_of(corpus.labels(), given, corpus.scheme)
    resolve_labels(scheme, corpus.labels(), request.language or None)  # refuses a scheme that fits no label
    return scheme
