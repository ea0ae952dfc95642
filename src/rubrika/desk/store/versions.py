"""A project's models. They are kept inside the database, so that one file is a whole backup."""

from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Row
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec.structs import replace

from rubrika.desk.errors import ConflictError, NotFoundError
from rubrika.desk.store.database import Database, as_json, now
from rubrika.desk.store.terms import policy_of

if TYPE_CHECKING:
    from rubrika.model.model import Model

Origin = Literal["file", "retrained", "revised", "learnt"]
KEPT = 5
"""How many of the models last in use can be rolled back to, and how many unused ones wait."""
FEWEST_COMPARED = 30
_SHARP_CUT, _NOTICEABLE_SHARE = 0.75, 0.05
"""A model that files less than this part of what the current one does, and this much less, is suspect."""
_PART_BYTES = 8 << 20
_SELECT = (
    "SELECT *, EXISTS (SELECT 1 FROM model_parts WHERE model = key) AS kept FROM models WHERE project = ?"
)


class Comparison(msgspec.Struct):
    """Two models' micro-F1 on the same decided documents, of which neither had seen the answers."""

    documents: int
    current: float
    candidate: float
    low: float
    """`low` to `high` is a 95% interval for the candidate's lead."""
    high: float


class RubricFigures(msgspec.Struct):
    id: str
    right: int
    wrong: int
    missed: int

    @property
    def f1(self) -> float:
        return 2 * self.right / (2 * self.right + self.wrong + self.missed or 1)


class Report(msgspec.Struct, omit_defaults=True):
    """What is known of a model without loading it."""

    documents: int = 0
    rubrics_with_examples: int = 0
    micro_f1: float | None = None
    """The held-out estimate."""
    promise: float | None = None
    share_filed: float | None = None
    """The share of held-out headings that it would file."""
    policy: dict[str, Any] | None = None
    """The settings under which it makes that promise, and files that share."""
    made_from: int | None = None
    """The number of the model that was in use when this one was made."""
    comparison: Comparison | None = None
    warnings: list[str] = []
    notes: list[str] = []
    weakest: list[RubricFigures] = []


class Version(msgspec.Struct):
    """One of a project's models."""

    key: int
    number: int
    fingerprint: str
    origin: Origin
    person: str
    created: str
    used: int | None
    """Null if it has never been in use; the highest is in use now."""
    learnt_until: int
    kept: bool
    """Whether the model itself is still stored."""
    report: Report

    def warnings(self, current: "Version") -> list[str]:
        """Return why a model may be worse than the current one. One that was in use before is known."""
        warnings = [*self.report.warnings] if self.used is None else []
        if self.used is None and self.report.made_from != current.number:
            warnings.append(f"It was not compared with model {current.number}, now in use.")
        share, now_filed = self.report.share_filed, current.report.share_filed or 0
        if share is not None and share < min(_SHARP_CUT * now_filed, now_filed - _NOTICEABLE_SHARE):
            warnings.append(
                f"It would file {share:.0%} of the headings by itself, and the model in use {now_filed:.0%}."
            )
        return warnings


def describe(model: "Model") -> Report:
    summary = model.summary
    estimate = summary.estimate.micro_f1 if summary.estimate else None
    return _under_policy(Report(summary.documents, summary.rubrics_with_examples, estimate), model)


def measured(database: Database, version: Version, model: "Model") -> Version:
    """Record what a model promises and files, now that it is under the project's policy."""
    if (report := _under_policy(version.report, model)) != version.report:
        database.run("UPDATE models SET report = ? WHERE key = ?", as_json(report), version.key)
    return replace(version, report=report)


def _under_policy(report: Report, model: "Model") -> Report:
    return replace(
        report,
        promise=model.recipe.policy.precision,
        share_filed=model.filing.headings,
        policy=policy_of(model),
    )


def add(
    database: Database,
    project: int,
    model: "Model",
    origin: Origin,
    person: str,
    report: Report | None = None,
    learnt_until: int = 0,
) -> Version:
    """Store a model without putting it to use."""
    with TemporaryDirectory(dir=database.folder) as folder:
        model.save(path := Path(folder, "model"))
        values = model.fingerprint, origin, person, now(), learnt_until, as_json(report or describe(model))
        with path.open("rb") as file, database.writing():
            number = database.value("SELECT count(*) + 1 FROM models WHERE project = ?", project)
            key = database.run(
                "INSERT INTO models (project, number, fingerprint, origin, person, created, "
                "learnt_until, report) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(project, number, *values),
            ).lastrowid
            for part, content in enumerate(iter(lambda: file.read(_PART_BYTES), b"")):
                database.run("INSERT INTO model_parts VALUES (?, ?, ?)", key, part, content)
            _prune(database, project)
    return numbered(database, project, number)


def _write_file(database: Database, version: Version, path: Path) -> None:
    if not version.kept:
        raise NotFoundError(f"Model {version.number} is no longer kept.")
    with path.open("wb") as file:
        parts = database.run("SELECT content FROM model_parts WHERE model = ? ORDER BY part", version.key)
        file.writelines(content for (content,) in parts)


def load(database: Database, version: Version) -> "Model":
    from rubrika.model.model import load as load_file

    with TemporaryDirectory(dir=database.folder) as folder:
        _write_file(database, version, path := Path(folder, f"model-{version.number}"))
        return load_file(path)


def listing(database: Database, project: int) -> list[Version]:
    """Return the models that are kept, newest first."""
    return [*map(_version, database.rows(f"{_SELECT} AND kept ORDER BY number DESC", project))]


def numbered(database: Database, project: int, number: int) -> Version:
    if row := database.row(f"{_SELECT} AND number = ?", project, number):
        return _version(row)
    raise NotFoundError(f"There is no model {number}.")


def in_use(database: Database, project: int) -> Version:
    sql = f"{_SELECT} AND key = (SELECT model FROM projects WHERE key = project)"
    return _version(database.rows(sql, project)[0])


def mark_used(database: Database, project: int, version: Version) -> None:
    order = database.value("SELECT ifnull(max(used), 0) + 1 FROM models WHERE project = ?", project)
    database.run("UPDATE models SET used = ? WHERE key = ?", order, version.key)
    database.run("UPDATE projects SET model = ? WHERE key = ?", version.key, project)
    _prune(database, project)


def discard(database: Database, project: int, number: int) -> None:
    """Erase a stored model, and with it what it had learnt of any document."""
    with database.writing():
        version = numbered(database, project, number)
        if version.key == in_use(database, project).key:
            raise ConflictError(f"Model {number} is in use. Put another to use first.")
        database.run("DELETE FROM model_parts WHERE model = ?", version.key)
        database.run("UPDATE desk SET erasures = erasures + 1")
    database.purge_if_quick()


def _prune(database: Database, project: int) -> None:
    for version in _spare(listing(database, project)):
        database.run("DELETE FROM model_parts WHERE model = ?", version.key)


def _spare(kept: list[Version]) -> Iterator[Version]:
    used = sorted((version for version in kept if version.used), key=lambda version: -(version.used or 0))
    yield from [version for version in kept if not version.used][KEPT:]
    # Learning makes a model for each call; those must not crowd out the one it started from.
    yield from [version for version in used if version.origin == "learnt"][2:]
    yield from [version for version in used if version.origin != "learnt"][KEPT:]


def _version(row: Row) -> Version:
    fields = dict(row) | {"kept": bool(row["kept"]), "report": msgspec.json.decode(row["report"])}
    return msgspec.convert(fields, Version)
