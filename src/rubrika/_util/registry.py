"""Names for classes that are imported only when a recipe asks for them."""

from collections.abc import Iterator
from importlib import import_module
from typing import Generic, TypeVar

from rubrika.errors import RecipeError, offer_choices

T = TypeVar("T")


class Registry(Generic[T]):
    def __init__(self, kind: str, package: str, homes: dict[str, str]) -> None:
        """`homes` maps each name to "module:Class" within `package`."""
        self._kind, self._package, self._homes = kind, package, homes

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __contains__(self, name: object) -> bool:
        return name in self._homes

    def __getitem__(self, name: str) -> type[T]:
        if name not in self:
            raise RecipeError(f"unknown {self._kind} {name!r}. {offer_choices(name, self)}")
        module, _, attribute = self._homes[name].partition(":")
        return getattr(import_module(f"{self._package}.{module}"), attribute)
