"""A project's terms: the scheme and the policy under which each of its models is put to use."""

from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from rubrika._util.wording import counted
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store.database import Database, as_json, now
from rubrika.scheme.labels import Finder
from rubrika.scheme.revision import revise
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.scheme.storage import store_scheme

if TYPE_CHECKING:
    from rubrika.model.model import Model

SCHEME = "scheme"
"""Among the names of the policy's settings, stands for the scheme."""
_RESTRICTIONS = ("never_suggest", "always_review")


class Terms(NamedTuple):
    scheme: Scheme
    policy: dict[str, Any]
    """The settings that differ from their defaults."""
    edited: frozenset[str] = frozenset()
    """What editors have set at the desk. No model file changes it."""

    def imposed_on(self, model: "Model") -> "Model":
        if not is_same(model.scheme, self.scheme) and not is_same(
            model.scheme, scheme := revise(model.scheme, self.scheme)
        ):
            model = model.with_scheme(scheme)
        if (own := policy_of(model)) != self.policy:
            defaults = msgspec.to_builtins(type(model.recipe.policy)())
            model = model.with_policy(**{name: defaults[name] for name in own} | self.policy)
        return model

    def barred(self) -> list[str]:
        """Return the rubrics that stand for none, for several, or for one that may not be suggested."""
        scheme = self.scheme
        never = {each for id_ in self.policy.get("never_suggest", ()) for each in scheme.branch(id_)}
        heirs = ((each.id, scheme.successors(each.id)) for each in scheme if each.retired)
        return [*never, *(id_ for id_, ids in heirs if len(ids) != 1 or ids[0] in never)]

    def joined_by(self, model: "Model", notes: list[str]) -> "Terms":
        """Take what a model file adds. It withdraws nothing, and overrules no editor."""
        rubrics = {rubric.id: rubric for rubric in self.scheme}
        finder, differing = Finder(self.scheme), 0
        for rubric in model.scheme:
            known = rubrics.get(rubric.id)
            is_bare = rubric == Rubric(rubric.id) and (known or not model.scheme.children(rubric.id))
            if is_bare and len(finder.find(rubric.id)) == 1:
                continue  # a bare label says nothing against the rubric that it names
            if known is None or not (SCHEME in self.edited or known.retired):
                rubrics[rubric.id] = rubric
            differing += rubrics[rubric.id] != rubric
        named = {id_ for rubric in model.scheme for id_ in finder.find(rubric.id)}
        differing += sum(not (each.retired or each.id in named) for each in self.scheme)
        if differing:
            notes.append(f"Its scheme differs in {counted(differing, 'rubric')}, where the project's stays.")
        policy, stated = dict(self.policy), policy_of(model)
        for name, value in stated.items():
            if name in _RESTRICTIONS:
                policy[name] = sorted({*policy.get(name, ()), *value})
            elif name not in self.edited:
                policy[name] = value
        if kept := [name for name in policy | stated if policy.get(name) != stated.get(name)]:
            notes.append(f"The project's own policy stays for: {', '.join(kept)}.")
        scheme = Scheme(
            rubrics.values(),
            keep_order=True,
            profile=self.scheme.profile or model.scheme.profile,
            collections=(self.scheme.collections | model.scheme.collections).values(),
        )
        return self._replace(scheme=scheme, policy=policy)


def policy_of(model: "Model") -> dict[str, Any]:
    """Return the settings that differ from their defaults, as JSON has them."""
    settings = model.recipe.policy
    stated, defaults = (
        msgspec.json.decode(as_json(msgspec.structs.asdict(each))) for each in (settings, type(settings)())
    )
    return {name: value for name, value in stated.items() if value != defaults[name]}


def keep_scheme(database: Database, project: int, rubrics: Rubrics, before: Rubrics | None) -> None:
    values = project, rubrics.language, store_scheme(rubrics.scheme)
    database.run("REPLACE INTO schemes VALUES (?, ?, ?)", *values)
    if before is None:
        return
    # What is stored stays, but these documents now export differently.
    if changed := [
        id_ for id_ in before.scheme.ids if _as_exported(id_, before) != _as_exported(id_, rubrics)
    ]:
        database.run(
            "UPDATE filings SET changed = ? WHERE project = ? AND EXISTS "
            "(SELECT 1 FROM json_each(rubrics) WHERE value IN (SELECT value FROM json_each(?)))",
            *(now(), project, as_json(changed)),
        )


def is_same(one: Scheme, other: Scheme) -> bool:
    return one is other or store_scheme(one) == store_scheme(other)


def _as_exported(stored: str, rubrics: Rubrics) -> tuple[str, ...]:
    (id_,) = rubrics.current([stored])
    rubric = rubrics.scheme[id_] if id_ in rubrics.scheme else Rubric(id_)
    return id_, rubrics.name(id_), rubric.notation, rubric.uri
