"""Laying the options of one run over a model's policy."""

from typing import TYPE_CHECKING, Any

from rubrika._util.wording import some
from rubrika.errors import InputError
from rubrika.policy.options import RunOptions

if TYPE_CHECKING:
    from rubrika.model.model import Model

_STRICTER = {"max_rubrics": min, "limit": min, "threshold": max}


def narrowed_settings(model: "Model", options: RunOptions) -> dict[str, Any]:
    """Return the changes to the policy. Nothing that it forbids is allowed by them."""
    policy, scheme, changes = model.recipe.policy, model.scheme, options.given()
    for key, stricter in _STRICTER.items():
        if key in changes and getattr(policy, key) is not None:
            changes[key] = stricter(changes[key], getattr(policy, key))
    if options.never_suggest:
        changes["never_suggest"] = [*model.named_in_policy("never_suggest"), *options.never_suggest]
    if options.within and policy.within:
        allowed = model.named_in_policy("within")
        ours, theirs = (
            {id_ for group in groups for id_ in scheme.branch(group)}
            for groups in (allowed, map(model.find_group, options.within))
        )
        if not (both := ours & theirs):
            raise InputError(
                f"The model's policy suggests only within {some(sorted(allowed))}, which leaves nothing of "
                f"{some(options.within)}. Choose a part of that, or change the policy."
            )
        changes["within"] = [id_ for id_ in both if both.isdisjoint(scheme[id_].parents)]
    return changes
