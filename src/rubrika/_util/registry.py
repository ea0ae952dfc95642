"""Names for classes that are imported only when a recipe asks for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar

from rubrika.errors import RecipeError, offer_choices

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


class Registry(Generic[T]):
    """Rubrika's own classes, then those that installed packages offer. A name is never an import path."""

    def __init__(self, kind: str, package: str, homes: dict[str, str]) -> None:
        """`homes` maps each name to "module:Class" within `package`, which is also the entry-point group."""
        self._kind, self._package, self._homes = kind, package, homes
        self._on_trial: dict[str, type[T]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter({**self._homes, **self._plug_ins, **self._on_trial})

    def __contains__(self, name: object) -> bool:
        return name in self._homes or name in self._on_trial or name in self._plug_ins

    def __getitem__(self, name: str) -> type[T]:
        if name in self._homes:
            module, _, attribute = self._homes[name].partition(":")
            return getattr(import_module(f"{self._package}.{module}"), attribute)
        if name in self._on_trial:
            return self._on_trial[name]
        if name not in self._plug_ins:
            raise RecipeError(f"unknown {self._kind} {name!r}. {offer_choices(name, self)}")
        try:
            return self._plug_ins[name].load()
        except (ImportError, AttributeError) as error:
            raise RecipeError(
                f"the {self._kind} {name!r} does not load ({error}). Install {self.package_of(name)} again."
            ) from error

    def package_of(self, name: str) -> str | None:
        """Return the installed package that offers a plug-in."""
        entry = None if name in self._homes else self._plug_ins.get(name)
        return entry.dist.name if entry and entry.dist else None

    @contextmanager
    def trying(self, class_: type[T]) -> Iterator[str]:
        """Know a class that is not installed for the length of the block, by the name that is yielded."""
        name = f"{class_.__name__}_{len(self._on_trial)}"
        self._on_trial[name] = class_
        try:
            yield name
        finally:
            del self._on_trial[name]

    @cached_property
    def _plug_ins(self) -> dict[str, "EntryPoint"]:
        from importlib.metadata import entry_points

        return {entry.name: entry for entry in entry_points(group=self._package)}
