"""A running desk: its projects, and what goes on behind the requests."""

import logging
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout
from msgspec.structs import replace

from rubrika._util.files import StrPath
from rubrika.corpus.corpus import Document
from rubrika.desk.errors import DeskError, UnknownProjectError
from rubrika.desk.jobs.supervisor import Supervisor
from rubrika.desk.library.facets import FacetIndex
from rubrika.desk.options import Options
from rubrika.desk.rounds import repeating
from rubrika.desk.store import accounts, decisions, jobs, revisions, versions
from rubrika.desk.store.database import Database
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from rubrika.desk.store.queue import Queue
from rubrika.errors import RubrikaError

_SECONDS_AFTER_A_FAILURE = 10
_SECONDS_BETWEEN_ROUNDS = 0.25
_SECONDS_BETWEEN_TIDYINGS = 60
_SECONDS_TO_KEEP_UPLOADS = 3600
_log = logging.getLogger(__name__)


class Served:
    """A project with what the server keeps of it in memory."""

    def __init__(self, project: Project, sample: float) -> None:
        self.project = project
        self.queue = Queue(project, sample)
        self.index = FacetIndex(project)

    def swap(self, number: int, person: str, *, despite_warnings: bool = False) -> None:
        """Put a model to use, and let it look again at the documents that wait."""
        self.project.swap(number, despite_warnings=despite_warnings)
        jobs.requeue_if_stale(self.project, person)

    def set_policy(self, person: str, **changes: Any) -> None:
        """Change the promise or another setting of the project's policy; None withdraws a promise."""
        self.project.set_policy(**changes)
        jobs.submit(self.project, "requeue", person)

    def apply_revision(self, person: str) -> None:
        """Put the scheme that waits to use."""
        revisions.apply(self.project)
        jobs.submit(self.project, "requeue", person)

    def learn(self, lessons: Sequence[Document], person: str) -> None:
        """Store filed documents as decisions, and learn from them at once, without retraining."""
        project = self.project
        with project.changing:
            intake = Intake(project, person, overwrite=True)
            known = [each for each in intake.prepare(lessons) if each.accepted]
            fresh = [
                replace(each.document, labels=tuple(each.accepted or ()))
                for each, receipt in zip(known, intake.store(known), strict=True)
                if receipt.outcome == "decided"
            ]
            if fresh:
                model = project.current.model.learn(fresh)
                until = decisions.latest(project)
                project.use(
                    versions.add(project.database, project.key, model, "learnt", person, None, until), model
                )

    def warm(self) -> None:
        """Do now what the first request would otherwise wait for."""
        _, model, rubrics = self.project.current
        names = " ".join(map(rubrics.name, model.scheme.ids[:20]))
        model.classify(names, top=3, explain=True)
        rubrics.search(names[:3])
        model.trade_off.rows()
        self.index.fresh()


class Desk:
    def __init__(self, models: Sequence[StrPath], database: StrPath, options: Options | None = None) -> None:
        self.options = options or Options()
        self.notes: list[str] = []
        paths = [Path(path) for path in models]
        stems = [path.stem for path in paths]
        for path in paths:
            path.open("rb").close()  # a mistyped name must not leave a new database behind
            if stems.count(path.stem) > 1:
                raise DeskError(f"Two models would be the project {path.stem!r}. Rename one of the files.")
        self.database = Database(database)
        if self.options.needs_accounts and not accounts.any_exist(self.database):
            raise DeskError(
                "A desk that other machines can reach needs accounts. Add one first: "
                f"rubrika account add NAME --role editor --database {database}"
            )
        self._lock = self.database.lock("server")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise DeskError(
                f"{database}: another server is using this desk. Stop it, or name another."
            ) from None
        self.projects: dict[str, Served] = {}
        """Those that have a model. The dictionary is replaced when one is added, and never changed."""
        self._opening = threading.Lock()
        self._serves_all, self._left_out = not paths, set[str]()
        person = accounts.local_account().name
        for path in paths:
            self._serve(Project.for_file(self.database, path, person, self.notes))
        self.catch_up()
        self.secret: bytes = self.database.value("SELECT secret FROM desk")
        self.has_accounts = self.options.exposed or accounts.any_exist(self.database)

    def served(self, id_: str) -> Served:
        if id_ not in self.projects:
            raise UnknownProjectError(f"Project '{id_[:200]}' not found")
        return self.projects[id_]

    def siblings(self, served: Served) -> list[Served]:
        """Return the served projects that share this one's documents, itself too, oldest first."""
        same = (
            each for each in self.projects.values() if each.project.collection == served.project.collection
        )
        return sorted(same, key=lambda each: each.project.key)

    def catch_up(self) -> None:
        """Take up the projects, models and schemes that jobs and commands have stored.

        A desk that was started with model files leaves out the collections of other files.
        """
        sql = "SELECT id, collection, file_fingerprint FROM projects WHERE model IS NOT NULL ORDER BY key"
        with self._opening:
            for id_, collection, from_file in self.database.rows(sql):
                shared = any(each.project.collection == collection for each in self.projects.values())
                if served := self.projects.get(id_):
                    served.project.refresh()
                elif id_ not in self._left_out and (self._serves_all or shared or not from_file):
                    try:
                        self._serve(Project.named(self.database, id_))
                    except RubrikaError as error:
                        self._left_out.add(id_)
                        self.notes.append(f"{id_} is left out. {error} Serve it with a model file.")

    def _serve(self, project: Project) -> None:
        served = Served(project, self.options.sample)
        jobs.requeue_if_stale(project, project.current.version.person)
        self.projects = self.projects | {project.id: served}

    def close(self) -> None:
        self._lock.release()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Run the jobs, and keep up with the database, for the length of the block."""
        supervisor, next_tidying = Supervisor(self.database), 0.0

        def round_() -> float | None:
            nonlocal next_tidying
            try:
                # A desk that has had accounts stays closed until it is restarted.
                self.has_accounts = self.has_accounts or accounts.any_exist(self.database)
                supervisor.step()
                self.catch_up()
                for served in self.projects.values():
                    served.index.fresh()
                if time.monotonic() > next_tidying:
                    self._sweep(_SECONDS_TO_KEEP_UPLOADS)
                    self.database.purge()
                    next_tidying = time.monotonic() + _SECONDS_BETWEEN_TIDYINGS
            except Exception:
                _log.exception("The desk's background work failed, and will be tried again.")
                return _SECONDS_AFTER_A_FAILURE
            return None

        try:
            with repeating("desk", _SECONDS_BETWEEN_ROUNDS, round_):
                yield
        finally:
            supervisor.stop()
            self.database.purge()
            self.database.settle()

    def _sweep(self, seconds: float) -> None:
        """Remove the uploads and downloads that nobody has come back for."""
        needed = jobs.folders_in_use(self.database)
        for folder in self.database.folder.glob("transfer-*"):
            if str(folder) not in needed and folder.stat().st_mtime < time.time() - seconds:
                shutil.rmtree(folder, ignore_errors=True)
