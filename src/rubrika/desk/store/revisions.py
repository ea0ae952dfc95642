"""A changed scheme that waits until an editor puts it to use or discards it."""

from rubrika.desk.errors import ConflictError
from rubrika.desk.store.database import now
from rubrika.desk.store.project import Project
from rubrika.scheme.revision import revise
from rubrika.scheme.scheme import Scheme
from rubrika.scheme.storage import restore_scheme, store_scheme


def waiting(project: Project) -> Scheme | None:
    """Return the revision, as it continues the scheme in use."""
    content = project.database.value("SELECT rubrics FROM revisions WHERE project = ?", project.key)
    if content is None:
        return None
    proposed, in_use = restore_scheme(content), project.rubrics.scheme
    # A model file may have brought rubrics since, which the revision does not mean to retire.
    since = [rubric for rubric in in_use if rubric.id not in proposed]
    return revise(in_use, proposed.with_rubrics([*proposed, *since])) if since else proposed


def propose(project: Project, scheme: Scheme, person: str) -> None:
    """Make a scheme the one that waits. One that changes nothing leaves none waiting."""
    in_use = project.rubrics.scheme
    if (content := store_scheme(revise(in_use, scheme))) == store_scheme(in_use):
        discard(project)
    else:
        project.database.run(
            "REPLACE INTO revisions VALUES (?, ?, ?, ?)", project.key, content, person, now()
        )


def discard(project: Project) -> None:
    project.database.run("DELETE FROM revisions WHERE project = ?", project.key)


def apply(project: Project) -> None:
    with project.changing:
        project.refresh()
        if (scheme := waiting(project)) is None:
            raise ConflictError("No changed scheme is waiting. Someone has put it to use or discarded it.")
        project.set_scheme(scheme)
        discard(project)
