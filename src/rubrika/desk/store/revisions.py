"""A changed scheme that waits until an editor puts it to use or discards it."""

from msgspec.structs import replace

from rubrika.desk.errors import ConflictError
from rubrika.desk.store import terms
from rubrika.desk.store.database import now
from rubrika.desk.store.project import Project
from rubrika.scheme.labels import Finder
from rubrika.scheme.revision import revise
from rubrika.scheme.scheme import Scheme


def waiting(project: Project) -> Scheme | None:
    """Return the revision, as it continues the scheme in use."""
    row = project.database.row("SELECT rubrics, profile FROM revisions WHERE project = ?", project.key)
    if row is None:
        return None
    proposed, in_use = terms.decode(*row), project.rubrics.scheme
    # A model file may have brought rubrics since, which the revision does not mean to retire.
    since = (rubric for rubric in in_use if rubric.id not in proposed)
    return revise(in_use, Scheme([*proposed, *since], keep_order=True))


def propose(project: Project, scheme: Scheme, person: str) -> None:
    """Make a scheme the one that waits. One that changes nothing leaves none waiting."""
    in_use = project.rubrics.scheme
    encoded = terms.encode(_matched_by_name(revise(in_use, scheme), scheme, in_use, project.language))
    if encoded == terms.encode(in_use):
        discard(project)
        return
    project.database.run(
        "REPLACE INTO revisions VALUES (?, ?, ?, ?, ?)", project.key, *encoded, person, now()
    )


def discard(project: Project) -> None:
    project.database.run("DELETE FROM revisions WHERE project = ?", project.key)


def apply(project: Project) -> None:
    with project.changing:
        if (scheme := waiting(project)) is None:
            raise ConflictError("No changed scheme is waiting. Someone has put it to use or discarded it.")
        project.set_scheme(scheme)
        discard(project)


def _matched_by_name(revised: Scheme, uploaded: Scheme, in_use: Scheme, language: str) -> Scheme:
    """Merge each bare label that the uploaded scheme lacks into the rubric that it names there."""
    finder = Finder(uploaded, language)
    bare = (rubric.id for rubric in in_use if terms.is_bare(rubric) and rubric.id not in uploaded)
    successors = {label: tuple(finder.find(label)) for label in bare}
    return Scheme(
        (
            replace(each, replaced_by=successors[each.id]) if each.id in successors else each
            for each in revised
        ),
        keep_order=True,
    )
