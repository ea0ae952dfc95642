"""`rubrika import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rubrika.cli.common import CorpusPaths
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.desk_options import DEFAULT_DATABASE, DatabasePath, ProjectId
from rubrika.cli.terminal import progress_shown, say, show
from rubrika.errors import InputError


@with_read_options
def command(
    paths: CorpusPaths,
    *,
    database: DatabasePath = DEFAULT_DATABASE,
    project_id: ProjectId = None,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", help="Put this model to use, starting the project if need be."
        ),
    ] = None,
    beside: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Let the model's new project share the documents of this one."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Update the stored documents whose text has changed.")
    ] = False,
    background: Annotated[
        bool, typer.Option("--background", help="Leave the work to the server, now or when it starts.")
    ] = False,
    read_options: dict[str, Any],
) -> None:
    """Put documents into the desk, while it runs or not.

    Labels count as people's decisions. The model files the other documents, or queues them for review.
    Importing again makes no duplicates.

    \b
    Examples:
      rubrika import filed.csv --model news.rubrika
      rubrika import backlog/ --database desk.sqlite --project news --background
      rubrika import records.mrc --model classes.rubrika --beside subjects
    """
    from rubrika.corpus.reading import read_documents
    from rubrika.desk.jobs.worker import import_now
    from rubrika.desk.store import accounts, jobs
    from rubrika.desk.store.database import Database
    from rubrika.desk.store.intake import OUTCOMES
    from rubrika.desk.store.project import Project

    if Path("-") in paths:
        raise InputError("An import must be able to resume, so it cannot read standard input. Name a file.")
    read_documents(*paths, **read_options)  # checks the paths and the options
    if beside and model is None:
        raise InputError("--beside starts a project, which needs a model. Add --model.")
    if (model is None or beside) and not database.exists():
        raise InputError(
            f"{database}: no such desk. Name its file with --database, or start one with --model."
        )
    if model and project_id not in (None, model.stem):
        raise InputError(f"{model} is the project {model.stem!r}, not {project_id!r}. Leave out one of them.")
    person = accounts.local_account().name
    if model is None:
        project = Project.named(Database(database), project_id)
    else:
        project = Project.started_with(database, model, person, notes := list[str](), beside)
        say(*notes)
    if not project.has_model:
        raise InputError(f"The project {project.id!r} has no model yet. Finish starting it in the browser.")
    request = jobs.Request([*map(str, paths)], str(Path.cwd()), False, read_options, overwrite)
    if background:
        say(f"The server will do it as job {jobs.submit(project, 'import', person, request).id}.")
        return
    with progress_shown():
        job = import_now(project, person, request)
    say(*job.notes)
    if job.counts:
        show(*(f"{job.counts[key]:>9,}  {words}" for key, words in OUTCOMES.items() if key in job.counts))
    if job.state != "finished":
        raise InputError(job.error or "The import was cancelled.")
