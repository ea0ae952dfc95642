"""`rubrika policy`."""

from typing import Annotated, Any

import typer

from rubrika.cli import common
from rubrika.cli.outputs import check_outputs
from rubrika.cli.terminal import say, show, show_json
from rubrika.errors import InputError


def _rubrics(flag: str, help_: str) -> Any:
    return typer.Option(flag, metavar="RUBRIC", help=f"{help_} Repeat for several.")


def command(
    model_path: common.ModelPath,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Promise this precision over the filed documents.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(metavar="R", help="Promise this recall over all documents.")
    ] = None,
    no_promise: Annotated[bool, typer.Option("--no-promise", help="Withdraw the present promises.")] = False,
    never_suggest: Annotated[
        list[str] | None, _rubrics("--never-suggest", "Never suggest this rubric.")
    ] = None,
    always_review: Annotated[
        list[str] | None, _rubrics("--always-review", "Send to review whatever is assigned this rubric.")
    ] = None,
    allow: Annotated[list[str] | None, _rubrics("--allow", "Treat this rubric as any other again.")] = None,
    output: common.ModelOutput = None,
    as_json: common.AsJson = False,
) -> None:
    """Show or change a model's promise and what is set for single rubrics, without retraining.

    \b
    Examples:
      rubrika policy news.rubrika
      rubrika policy news.rubrika --precision 0.95
      rubrika policy news.rubrika --never-suggest misc --always-review libel -o careful.rubrika
    """
    import msgspec

    from rubrika.model.model import load

    check_outputs([output], [])
    model = original = load(model_path)
    changes: dict[str, Any] = {"precision": None, "recall": None} if no_promise else {}
    changes |= {
        key: value for key, value in (("precision", precision), ("recall", recall)) if value is not None
    }
    never, review, allowed = (
        set(map(model.find, labels or ())) for labels in (never_suggest, always_review, allow)
    )
    if twice := never & review | never & allowed | review & allowed:
        raise InputError(f"The rubric {min(twice)!r} is given two settings. Choose one.")
    if named := never | review | allowed:
        for key, added in (("never_suggest", never), ("always_review", review)):
            present = {model.scheme.ids[position] for position in model.policy.rubrics_[key]}
            changes[key] = present - named | added
    if changes:
        model = model.with_policy(**changes)
    if output or model is not original:
        model.save(output or model_path)
        say(f"Saved {output or model_path}.")
    summary = model.summary
    if as_json:
        show_json(msgspec.to_builtins(model.recipe.policy) | {"promise": summary.promise})
        return
    if summary.promise is None:
        show("No promise is made. A document is filed when none of its candidates is in doubt.")
    show(*summary.policy_lines(), *summary.change_lines())
