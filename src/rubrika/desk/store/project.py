"""A project: one collection of documents, and the model that is in use for it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from rubrika.desk.errors import ConflictError, DeskError, UnknownProjectError
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import versions
from rubrika.desk.store.database import Database, as_json, now
from rubrika.errors import RubrikaError, offer_choices
from rubrika.scheme.scheme import Rubric, Scheme

if TYPE_CHECKING:
    from rubrika.model.model import Model

_WARMING_TEXT = "A first text, so that no request waits for compiled code to load."


class Current(NamedTuple):
    """What a request takes once and keeps, so that a swap cannot change it half way."""

    version: versions.Version
    model: "Model"
    rubrics: Rubrics


class Project:
    def __init__(self, database: Database, key: int, id_: str) -> None:
        self.database = database
        self.key = key
        self.id = id_
        self.changing = threading.RLock()
        """Held while the model in use is replaced."""
        self._current: Current | None = None

    @classmethod
    def named(cls, database: Database, id_: str | None) -> "Project":
        """Return a stored project. The name may be left out if there is only one."""
        keys = database.pairs("SELECT id, key FROM projects")
        if not keys:
            raise DeskError(f"{database.path}: this desk has no project yet. Serve a model with it first.")
        if id_ is None and len(keys) > 1:
            raise DeskError(f"This desk has several projects. Name one with --project: {', '.join(keys)}.")
        id_ = next(iter(keys)) if id_ is None else id_
        if id_ not in keys:
            raise UnknownProjectError(f"There is no project {id_!r}. {offer_choices(id_, keys)}")
        return cls(database, keys[id_], id_)

    @classmethod
    def for_file(cls, database: Database, path: Path, person: str, notes: list[str]) -> "Project":
        """Return a model file's project. A file that the desk has not served last comes into use."""
        from rubrika.model.model import load

        model = load(path)
        with database.writing():
            database.run("INSERT OR IGNORE INTO projects (id) VALUES (?)", path.stem)
            project = cls.named(database, path.stem)
            known = database.value("SELECT file_fingerprint FROM projects WHERE key = ?", project.key)
            if known == model.fingerprint:
                version = versions.in_use(database, project.key)
                try:
                    same = version.fingerprint == model.fingerprint and version.kept
                    project._current = _current(version, model if same else versions.load(database, version))
                    if not same:
                        notes.append(f"{project.id}: using the desk's model {version.number}, not {path}.")
                    return project
                except RubrikaError as error:
                    notes.append(f"{project.id}: {error} Using {path}.")
            elif known:
                notes.append(
                    f"{project.id}: {path} is new and comes into use. The Models page can roll back."
                )
            # The file may have been trained on an export of the decisions so far.
            seen = database.value("SELECT ifnull(max(key), 0) FROM decisions")
            project.use(versions.add(database, project.key, model, "file", person, None, seen), model)
            database.run(
                "UPDATE projects SET file_fingerprint = ? WHERE key = ?", model.fingerprint, project.key
            )
        return project

    @classmethod
    def started_with(cls, database_path: Path, path: Path, person: str) -> "Project":
        """Return a model file's project, starting it if need be, but never changing its model."""
        path.open("rb").close()  # a mistyped name must not leave a new database behind
        database = Database(database_path)
        if database.row("SELECT 1 FROM projects WHERE id = ?", path.stem):
            return cls.named(database, path.stem)
        return cls.for_file(database, path, person, [])

    @property
    def current(self) -> Current:
        if self._current is None:
            version = versions.in_use(self.database, self.key)
            self._current = _current(version, versions.load(self.database, version))
        return self._current

    def stored_rubrics(self) -> Rubrics | None:
        """Return the scheme in use, without loading the model."""
        row = self.database.row("SELECT rubrics, language FROM schemes WHERE project = ?", self.key)
        if row is None:
            return None
        rubrics = msgspec.json.decode(row["rubrics"], type=list[Rubric])
        return Rubrics(Scheme(rubrics, keep_order=True), row["language"])

    def swap(self, number: int, *, despite_warnings: bool = False) -> None:
        """Put a stored model to use. One that may be worse needs a person's explicit word."""
        with self.changing:
            version = versions.numbered(self.database, self.key, number)
            if (warnings := version.warnings(self.current.version)) and not despite_warnings:
                raise ConflictError(f"Model {number} may be worse. {' '.join(warnings)} Confirm to use it.")
            model = versions.load(self.database, version)
            model.classify(_WARMING_TEXT)
            self.use(version, model)

    def use(self, version: versions.Version, model: "Model") -> None:
        database, before = self.database, self._current
        same_scheme = before is not None and before.model.scheme.rubrics == model.scheme.rubrics
        rubrics = before.rubrics if before and same_scheme else Rubrics(model.scheme, model.language)
        with self.changing:
            with database.writing():
                if not same_scheme:
                    self._store_scheme(rubrics)
                versions.mark_used(database, self.key, version)
            self._current = Current(versions.in_use(database, self.key), model, rubrics)

    def next_revision(self) -> int:
        """Number the changes to documents that the open transaction makes."""
        sql = "UPDATE projects SET revision = revision + 1 WHERE key = ? RETURNING revision"
        return self.database.value(sql, self.key)

    def _store_scheme(self, rubrics: Rubrics) -> None:
        before = self.stored_rubrics()
        if before and (moved := {id_ for id_, _ in before.merged.items() ^ rubrics.merged.items()}):
            # What is stored stays, but these documents now export differently.
            self.database.run(
                "UPDATE documents SET changed = ? WHERE project = ? AND EXISTS "
                "(SELECT 1 FROM json_each(rubrics) WHERE value IN (SELECT value FROM json_each(?)))",
                *(now(), self.key, as_json(moved)),
            )
        encoded = msgspec.json.encode(rubrics.scheme.rubrics)
        self.database.run("REPLACE INTO schemes VALUES (?, ?, ?)", self.key, rubrics.language, encoded)


def _current(version: versions.Version, model: "Model") -> Current:
    return Current(version, model, Rubrics(model.scheme, model.language))
