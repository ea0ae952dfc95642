"""Recipes: which analyser, shortlist, experts, negatives, combiner and policy make a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from rubrika._util.files import StrPath
from rubrika._util.registry import Registry
from rubrika.combiners.combiner import Combiner
from rubrika.combiners.registry import COMBINERS
from rubrika.errors import ModelError, RecipeError, offer_choices
from rubrika.experts.expert import Expert, can_propose
from rubrika.experts.negatives.chain import parse_chain
from rubrika.experts.registry import EXPERTS
from rubrika.experts.shortlist import ShortlistSettings
from rubrika.policy.cuts import CutSettings
from rubrika.policy.hierarchy import HierarchySettings
from rubrika.policy.settings import PolicySettings
from rubrika.settings import Count, Settings, Share, parse_settings
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings


class NegativeSettings(Settings, frozen=True):
    chain: tuple[str, ...] = ()
    """Operators applied in turn to the documents outside a rubric. With none, all of them are negatives."""


class ValidationSettings(Settings, frozen=True):
    method: Literal["folds", "hold_out", "resubstitution"] = "folds"
    folds: Annotated[int, msgspec.Meta(ge=2, le=100)] = 7
    hold_out: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.25
    most_documents: Count = 100_000
    """A larger corpus is represented in the held-out table by a sample of this size."""
    by_date: bool = True
    """Make the folds periods, where the documents have dates."""
    near_copy: Share = 0.7
    """The cosine from which two documents are held out together."""


class Method(NamedTuple):
    """An expert or combiner by its name in the registry, with its settings."""

    method: str
    settings: Any


_SECTIONS: dict[str, type[Settings]] = {
    "analyser": AnalyserSettings,
    "shortlist": ShortlistSettings,
    "negatives": NegativeSettings,
    "validation": ValidationSettings,
    "cuts": CutSettings,
    "hierarchy": HierarchySettings,
    "policy": PolicySettings,
}


@dataclass(frozen=True)
class Recipe:
    name: str
    analyser: AnalyserSettings
    shortlist: ShortlistSettings
    experts: dict[str, Method]
    negatives: NegativeSettings
    validation: ValidationSettings
    combiner: Method
    cuts: CutSettings
    hierarchy: HierarchySettings
    policy: PolicySettings

    @classmethod
    def from_tables(cls, name: str, tables: Mapping[str, Any]) -> "Recipe":
        """Validate a recipe's tables, and fill in what they leave out."""
        known = [*_SECTIONS, "experts", "combiner"]
        for key in tables:
            if key not in known:
                raise RecipeError(f"unknown key {key!r}. {offer_choices(key, known)}")
        sections: dict[str, Any] = {
            key: _settings(kind, tables.get(key, {}), key) for key, kind in _SECTIONS.items()
        }
        experts = {
            key: _method(EXPERTS, table, key, f"experts.{key}")
            for key, table in _table(tables.get("experts", {}), "experts").items()
            if table is not False
        }
        dropped = tables.get("experts", {}).keys() - experts.keys()
        proposers = {
            key: weight for key, weight in sections["shortlist"].proposers.items() if key not in dropped
        }
        sections["shortlist"] = msgspec.structs.replace(sections["shortlist"], proposers=proposers)
        combiner = _method(
            COMBINERS, tables.get("combiner", {}), "lone" if len(experts) == 1 else "logistic", "combiner"
        )
        recipe = cls(name, experts=experts, combiner=combiner, **sections)
        recipe._check()
        return recipe

    def tables(self) -> dict[str, Any]:
        """Return every setting, so that a stored recipe does not depend on later defaults."""
        experts = {
            key: {"method": method, **_plain(settings)} for key, (method, settings) in self.experts.items()
        }
        combiner = {"method": self.combiner.method, **_plain(self.combiner.settings)}
        return {key: _plain(getattr(self, key)) for key in _SECTIONS} | {
            "experts": experts,
            "combiner": combiner,
        }

    def stored(self) -> dict[str, Any]:
        """Return what a model file holds of the recipe, with the package of each plug-in."""
        methods = [(EXPERTS, each.method) for each in self.experts.values()] + [
            (COMBINERS, self.combiner.method)
        ]
        packages = {method: package for kind, method in methods if (package := kind.package_of(method))}
        return {"name": self.name, "tables": self.tables(), "packages": packages}

    @classmethod
    def restored(cls, stored: Mapping[str, Any], path: StrPath) -> "Recipe":
        for method, package in stored.get("packages", {}).items():
            if method not in EXPERTS and method not in COMBINERS:
                raise ModelError(
                    f"{path}: it was trained with the method {method!r} from the package {package!r}, "
                    "which is not installed. Install that package if you trust it."
                )
        try:
            return cls.from_tables(stored["name"], stored["tables"])
        except RecipeError as error:
            raise ModelError(
                f"{path}: this Rubrika cannot read its recipe ({error}) Upgrade Rubrika."
            ) from None

    def toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(_without_none(self.tables()))

    def new_analyser(self, language: str) -> Analyser:
        return Analyser(
            self.analyser, language, any(EXPERTS[method].needs_text for method, _ in self.experts.values())
        )

    def new_experts(self) -> dict[str, Expert]:
        return {key: EXPERTS[method](settings) for key, (method, settings) in self.experts.items()}

    def new_combiner(self) -> Combiner:
        return COMBINERS[self.combiner.method](self.combiner.settings)

    def _check(self) -> None:
        if not self.experts:
            raise RecipeError("it names no expert. Add a table such as [experts.svm].")
        if self.combiner.method == "lone" and len(self.experts) > 1:
            raise RecipeError(
                f"combiner.method: 'lone' takes one expert, not {len(self.experts)}. Use 'logistic'."
            )
        for key in self.shortlist.proposers:
            if key not in self.experts:
                raise RecipeError(
                    f"shortlist.proposers: no expert is called {key!r}. {offer_choices(key, self.experts)}"
                )
            if not can_propose(EXPERTS[self.experts[key].method]):
                raise RecipeError(
                    f"shortlist.proposers: {key!r} cannot propose rubrics. Remove it from there."
                )
        parse_chain(self.negatives.chain)


def policy_choices(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a policy's table chooses for a collection, by dotted keys."""
    usual = msgspec.json.decode(msgspec.json.encode(PolicySettings()))
    chosen = msgspec.json.decode(msgspec.json.encode(table))
    return {
        f"policy.{key}": value
        for key, value in chosen.items()
        if value != usual.get(key) and key != "out_of_domain"
    }


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Lay tables over others, key by key. An empty table leaves the one below as it is."""
    result = dict(base)
    for key, value in changes.items():
        below = result.get(key)
        if isinstance(value, Mapping) and isinstance(below, Mapping):
            is_other_method = "method" in value and value["method"] != below.get("method", key)
            value = value if is_other_method else merged(below, value)
        result[key] = value
    return result


def _table(value: Any, place: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise RecipeError(f"{place}: expected a table of settings, not {value!r}.")
    return value


def _settings(kind: type[Settings], table: Any, place: str) -> Any:
    return parse_settings(kind, merged(_plain(kind()), _table(table, place)), place)


def _method(registry: Registry[Any], table: Any, default: str, place: str) -> Method:
    settings = dict(_table({} if table is True else table, place))
    method = str(settings.pop("method", default))
    return Method(method, _settings(registry[method].settings_type, settings, place))


def _plain(settings: Settings) -> dict[str, Any]:
    return msgspec.to_builtins(settings)


def _without_none(tables: dict[str, Any]) -> dict[str, Any]:
    return {k: _without_none(v) if isinstance(v, dict) else v for k, v in tables.items() if v is not None}
