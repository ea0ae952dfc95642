"""Finding a recipe by name or path, and changing its settings."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rubrika._util.files import StrPath
from rubrika.errors import RecipeError, offer_choices
from rubrika.experts.registry import EXPERTS
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import read_bytes
from rubrika.model.recipes.recipe import Recipe, merged

_BUILT_IN = Path(__file__).parent
_DEEPEST_EXTENSION = 10
# Settings that may be given as `NAME_file`. The model keeps what the file said, not its path.
_FROM_FILES = {
    "stop_words": lambda text: [
        word for line in text.splitlines() for word in line.partition("#")[0].split()
    ],
    "rules": lambda text: text,
}


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def read_recipe(
    source: Recipe | StrPath | Mapping[str, Any] = "default", settings: Mapping[str, Any] | None = None
) -> Recipe:
    """Return a built-in recipe, one expert on its own, a TOML file or a dict of tables.

    `settings` changes it by dotted keys, as in `{"experts.svm.cost": 2}`.
    """
    if isinstance(source, Recipe) and not settings:
        return source
    name = (
        source.name
        if isinstance(source, Recipe)
        else "custom"
        if isinstance(source, Mapping)
        else str(source)
    )
    try:
        tables = source.tables() if isinstance(source, Recipe) else _tables(source, Path(), 0)
        for key, value in (settings or {}).items():
            for part in reversed(key.split(".")):
                value = {part: value}
            tables = merged(tables, _with_files_read(value, Path()))
        return Recipe.from_tables(Path(name).stem, tables)
    except RecipeError as error:
        raise RecipeError(f"Recipe {name}: {error}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` strings. A value is TOML, or else plain text."""
    settings = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise RecipeError(f"--set {assignment}: write KEY=VALUE, as in --set experts.svm.cost=2.")
        try:
            settings[key] = tomllib.loads(f"value = {value}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            settings[key] = value
    return settings


def _tables(source: StrPath | Mapping[str, Any], folder: Path, depth: int) -> dict[str, Any]:
    if depth > _DEEPEST_EXTENSION:
        raise RecipeError("`extends` goes round in a circle. Let one of the recipes stand alone.")
    if isinstance(source, Mapping):
        tables = dict(source)
    elif source in built_in_recipes() or source not in EXPERTS:
        path = _BUILT_IN / f"{source}.toml" if source in built_in_recipes() else folder / source
        if not path.is_file():
            offer = offer_choices(str(source), [*built_in_recipes(), *EXPERTS])
            raise RecipeError(f"no such file, recipe or expert. {offer}")
        try:
            tables, folder = tomllib.loads(_read_text(path)), path.parent
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise RecipeError(f"it is not valid TOML: {error}.") from None
    else:
        tables = {"experts": {source: {}}}
    base = _tables(str(tables.pop("extends")), folder, depth + 1) if "extends" in tables else {}
    return merged(base, _with_files_read(tables, folder))


def _with_files_read(tables: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in tables.items():
        if key.endswith("_file") and (setting := key.removesuffix("_file")) in _FROM_FILES:
            result[setting] = _FROM_FILES[setting](_read_text(folder / str(value)))
        else:
            result[key] = _with_files_read(value, folder) if isinstance(value, Mapping) else value
    return result


def _read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))
