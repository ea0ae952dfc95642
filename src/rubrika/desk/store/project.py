"""A project: a collection's documents under one scheme and one policy, and the model in use for them."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from rubrika.desk.errors import ConflictError, DeskError, UnknownProjectError
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import terms, versions
from rubrika.desk.store.database import Database, as_json, now
from rubrika.desk.store.terms import Terms
from rubrika.errors import RubrikaError, offer_choices
from rubrika.scheme.scheme import Scheme
from rubrika.scheme.storage import restore_scheme

if TYPE_CHECKING:
    from rubrika.model.model import Model

_RANDOM_SHARE = "random() / 18446744073709551616.0 + 0.5"
_WARMING_TEXT = "A first text, so that no request waits for compiled code to load."


class Current(NamedTuple):
    """What a request takes once and keeps, so that a swap cannot change it half way."""

    version: versions.Version
    model: "Model"
    """Under the project's scheme and policy."""
    rubrics: Rubrics


class Project:
    def __init__(self, database: Database, id_: str) -> None:
        self.database = database
        self.id = id_
        self.key: int
        self.collection: int
        """Projects with the same one share their documents."""
        self.edition: int
        """Rises with each change of the model, the scheme or the policy."""
        sql = "SELECT key, collection, edition FROM projects WHERE id = ?"
        self.key, self.collection, self.edition = database.rows(sql, id_)[0]
        self.changing = threading.RLock()
        """Held while the edition changes."""
        self._current: Current | None = None
        self._rubrics: Rubrics | None = None

    @classmethod
    def named(cls, database: Database, id_: str | None) -> "Project":
        """Return a stored project. The name may be left out if there is only one."""
        keys = database.pairs("SELECT id, key FROM projects")
        if not keys:
            raise DeskError(f"{database.path}: this desk has no project yet. Start one with `rubrika serve`.")
        if id_ is None and len(keys) > 1:
            raise DeskError(f"This desk has several projects. Name one with --project: {', '.join(keys)}.")
        id_ = next(iter(keys)) if id_ is None else id_
        if id_ not in keys:
            raise UnknownProjectError(f"There is no project {id_[:200]!r}. {offer_choices(id_, keys)}")
        return database.opened.get(id_) or database.opened.setdefault(id_, cls(database, id_))

    @classmethod
    def create(cls, database: Database, id_: str, beside: "Project | None" = None) -> "Project":
        """Add a project without a scheme or a model. It shares the documents of the one `beside` it."""
        with database.writing():
            # A project that was abandoned leaves the keys of its removed documents in its collection.
            unused = database.value(
                "SELECT 1 + max((SELECT ifnull(max(collection), 0) FROM projects), "
                "(SELECT ifnull(max(collection), 0) FROM items))"
            )
            sql = "INSERT INTO projects (id, collection, policy) VALUES (?, ?, '{}')"
            database.run(sql, id_, beside.collection if beside else unused)
            project = cls.named(database, id_)
            database.run(
                "INSERT INTO filings (project, document, status, model_status, lot, revision, changed) "
                f"SELECT ?, key, status, status, {_RANDOM_SHARE}, 0, ? FROM "
                "(SELECT key, iif(error IS NULL, 'review', 'unreadable') AS status FROM items "
                "WHERE collection = ? AND id IS NOT NULL)",
                *(project.key, now(), project.collection),
            )
        return project

    @classmethod
    def for_file(
        cls, database: Database, path: Path, person: str, notes: list[str], beside: str | None = None
    ) -> "Project":
        """Return a model file's project. A file that the desk has not seen last comes into use."""
        from rubrika.model.model import load

        model = load(path)
        with database.writing():
            row = database.row("SELECT file_fingerprint FROM projects WHERE id = ?", path.stem)
            sharing = cls.named(database, beside) if beside else None
            project = cls.named(database, path.stem) if row else cls.create(database, path.stem, sharing)
            if sharing and sharing.collection != project.collection:
                raise ConflictError(
                    f"{project.id} has documents of its own. Rename {path} to start another project."
                )
            if row and row[0] == model.fingerprint:
                version = versions.in_use(database, project.key)
                try:
                    same = version.fingerprint == model.fingerprint and version.kept
                    project._load(version, model if same else None)
                    if not same:
                        notes.append(f"{project.id}: using the desk's model {version.number}, not {path}.")
                    return project
                except RubrikaError as error:
                    notes.append(f"{project.id}: {error} Using {path}.")
            if row and not project.has_model:
                raise ConflictError(
                    f"{path}: a project of this name is being started from files. Rename one."
                )
            told: list[str] = []
            own = project.terms if row else Terms(model.scheme, {})
            # The file may have been trained on an export of the decisions so far.
            seen = database.value("SELECT ifnull(max(key), 0) FROM decisions")
            version = versions.add(database, project.key, model, "file", person, None, seen)
            project.use(version, model, own.joined_by(model, told))
            if row and row[0] != model.fingerprint:
                told.insert(0, f"{path} is new and comes into use. The Models page can roll back.")
                notes.append(f"{project.id}: {' '.join(told)}")
            sql = "UPDATE projects SET file_fingerprint = ? WHERE key = ?"
            database.run(sql, model.fingerprint, project.key)
        return project

    @classmethod
    def started_with(
        cls,
        database_path: Path,
        path: Path,
        person: str,
        notes: list[str] | None = None,
        beside: str | None = None,
    ) -> "Project":
        """As `for_file`, starting the desk too if need be."""
        path.open("rb").close()  # a mistyped name must not leave a new database behind
        return cls.for_file(Database(database_path), path, person, [] if notes is None else notes, beside)

    @property
    def has_model(self) -> bool:
        """False only while a project that was started from files awaits its first training."""
        return self._stored("model") is not None

    @property
    def current(self) -> Current:
        if self._current is None:
            with self.changing:
                return self._current or self._load(versions.in_use(self.database, self.key))
        return self._current

    @property
    def rubrics(self) -> Rubrics:
        """The scheme, for which no model is loaded."""
        if self._rubrics is None:
            self._rubrics = self._stored_rubrics()
        return self._rubrics or Rubrics(Scheme([]), "")

    @property
    def language(self) -> str:
        return self.rubrics.language

    @property
    def policy(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        if (stored := self._stored("policy")) is not None:
            return msgspec.json.decode(stored)
        # A migrated desk has it only in its model.
        version = versions.in_use(self.database, self.key)
        policy = {"precision": version.report.promise} if version.report.promise else {}
        with suppress(RubrikaError):
            policy = terms.policy_of(versions.load(self.database, version))
        self.database.run("UPDATE projects SET policy = ? WHERE key = ?", as_json(policy), self.key)
        return policy

    @property
    def terms(self) -> Terms:
        return Terms(self.rubrics.scheme, self.policy, frozenset(msgspec.json.decode(self._stored("edited"))))

    def siblings(self) -> list["Project"]:
        """Return the collection's projects that have a model, oldest first."""
        sql = "SELECT id FROM projects WHERE collection = ? AND model IS NOT NULL ORDER BY key"
        return [Project.named(self.database, id_) for (id_,) in self.database.rows(sql, self.collection)]

    def others(self) -> list["Project"]:
        """Return the siblings, without this project."""
        return [each for each in self.siblings() if each is not self]

    def refresh(self) -> bool:
        """Take up a model, scheme or policy that another process has set. Say whether there was one."""
        if self._stored("edition") == self.edition:
            return False
        with self.changing:
            if (edition := self._stored("edition")) == self.edition:
                return True
            self._rubrics = None
            if before := self._current:
                version = versions.in_use(self.database, self.key)
                self._load(version, before.model if version.key == before.version.key else None)
            self.edition = edition
        return True

    def swap(self, number: int, *, despite_warnings: bool = False) -> None:
        """Put a stored model to use. One that may be worse needs a person's explicit word."""
        with self.changing:
            self.refresh()
            version, own = versions.numbered(self.database, self.key, number), self.terms
            model = versions.load(self.database, version)
            if version.origin == "revised" and version.used is None:
                # Until format 3, a scheme waited for an editor's word inside a model.
                own = own._replace(scheme=model.scheme, edited=own.edited | {terms.SCHEME})
            model = own.imposed_on(model)
            version = versions.measured(self.database, version, model)
            if (warnings := version.warnings(self.current.version)) and not despite_warnings:
                raise ConflictError(f"Model {number} may be worse. {' '.join(warnings)} Confirm to use it.")
            model.classify(_WARMING_TEXT)
            self.use(version, model, own)

    def set_policy(self, **changes: Any) -> None:
        """Change settings of the policy, as `Model.with_policy` does, for this model and all to come."""
        with self.changing:
            self.refresh()
            version, model, _ = self.current
            model, own = model.with_policy(**changes), self.terms
            self.use(version, model, Terms(own.scheme, terms.policy_of(model), own.edited.union(changes)))

    def set_scheme(self, scheme: Scheme, *, edited: bool = True) -> None:
        """Take a scheme made by `revise`, for this model and all to come."""
        with self.changing:
            self.refresh()
            version, model, _ = self.current
            own = self.terms
            self.use(
                version,
                model,
                Terms(scheme, own.policy, own.edited | {terms.SCHEME} if edited else own.edited),
            )

    def start_with(self, scheme: Scheme, language: str) -> None:
        """Give a project that has no model yet its scheme."""
        self._rubrics = Rubrics(scheme, language)
        terms.keep_scheme(self.database, self.key, self._rubrics, None)

    def use(self, version: versions.Version, model: "Model", new_terms: Terms | None = None) -> None:
        """Put a model to use, under the project's terms or under new ones."""
        database = self.database
        with self.changing:
            own, rubrics = new_terms or self.terms, self.rubrics
            model = own.imposed_on(model)
            with database.writing():
                if model.language != rubrics.language or not terms.is_same(own.scheme, rubrics.scheme):
                    rubrics = Rubrics(own.scheme, model.language)
                    terms.keep_scheme(database, self.key, rubrics, self.rubrics)
                database.run(
                    "UPDATE projects SET policy = ?, edited = ?, edition = edition + 1 WHERE key = ?",
                    *(as_json(own.policy), as_json(sorted(own.edited)), self.key),
                )
                versions.mark_used(database, self.key, version)
                version = versions.measured(database, versions.in_use(database, self.key), model)
                edition = self._stored("edition")
            self._rubrics, self._current = rubrics, Current(version, model, rubrics)
            self.edition = edition

    def next_revision(self) -> int:
        """Number the changes to the collection's documents that the open transaction makes."""
        self.database.run("UPDATE projects SET revision = revision + 1 WHERE collection = ?", self.collection)
        return self._stored("revision")

    def _stored(self, column: str) -> Any:
        return self.database.value(f"SELECT {column} FROM projects WHERE key = ?", self.key)

    def _stored_rubrics(self) -> Rubrics | None:
        row = self.database.row("SELECT rubrics, language FROM schemes WHERE project = ?", self.key)
        return None if row is None else Rubrics(restore_scheme(row["rubrics"]), row["language"])

    def _load(self, version: versions.Version, model: "Model | None" = None) -> Current:
        model = self.terms.imposed_on(model or versions.load(self.database, version))
        if version.report.policy is None:
            version = versions.measured(self.database, version, model)
        self._current = Current(version, model, self.rubrics)
        return self._current
