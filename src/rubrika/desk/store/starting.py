"""Starting a project from files. It is served once its first model is trained."""

import re

from rubrika.desk.errors import ConflictError, DeskError
from rubrika.desk.store import documents, jobs
from rubrika.desk.store.database import Database
from rubrika.desk.store.project import Project

_NAME = re.compile(r"\w(?:[\w .-]{0,58}\w)?")
_TABLES = ("doubts", "findings", "filings", "decisions", "tallies", "schemes", "jobs", "models")


def check_name(database: Database, id_: str) -> None:
    """A start that has failed gives up its name."""
    if not _NAME.fullmatch(id_):
        raise DeskError("A project's name has up to 60 letters, digits, spaces, dots and hyphens.")
    if database.row("SELECT 1 FROM projects WHERE id = ?", id_):
        project = Project.named(database, id_)
        if not _has_failed(project):
            raise ConflictError(f"There is a project {id_!r} already. Choose another name.")


def start(
    database: Database, id_: str, beside: Project | None, person: str, request: jobs.Request
) -> jobs.Job:
    """Add a project and the job that fills and trains it. One `beside` another files the same documents."""
    if not (request.paths or request.scheme_paths):
        raise DeskError("Choose a file of filed records, a scheme, or both.")
    with database.writing():
        check_name(database, id_)
        if database.row("SELECT 1 FROM projects WHERE id = ?", id_):
            abandon(Project.named(database, id_))
        return jobs.submit(Project.create(database, id_, beside), "start", person, request)


def unstarted(database: Database) -> list[Project]:
    sql = "SELECT id FROM projects WHERE model IS NULL ORDER BY key"
    return [Project.named(database, id_) for (id_,) in database.rows(sql)]


def job_of(project: Project) -> jobs.Job | None:
    """Return the job that started a project, unless a model file did."""
    return next(iter(jobs.listing(project, "start", most=1)), None)


def abandon(project: Project) -> None:
    """Remove a project that never got a model, with the documents that no other project has."""
    database = project.database
    with database.writing():
        if not _has_failed(project):
            raise ConflictError(f"{project.id} is being trained, or in use, so it cannot be discarded.")
        others = database.value("SELECT count(*) - 1 FROM projects WHERE collection = ?", project.collection)
        sql = "SELECT id FROM items WHERE collection = ? AND id IS NOT NULL"
        if not others:
            documents.remove_many(project, [id_ for (id_,) in database.rows(sql, project.collection)])
        database.run(
            "DELETE FROM model_parts WHERE model IN (SELECT key FROM models WHERE project = ?)", project.key
        )
        for table in _TABLES:
            database.run(f"DELETE FROM {table} WHERE project = ?", project.key)
        database.run("DELETE FROM projects WHERE key = ?", project.key)
    database.opened.pop(project.id, None)
    database.purge_if_quick()


def _has_failed(project: Project) -> bool:
    return not (project.has_model or ((job := job_of(project)) and job.is_open))
