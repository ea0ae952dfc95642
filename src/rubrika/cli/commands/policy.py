"""`rubrika policy`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli import common, run_options
from rubrika.cli.outputs import changing_model, check_outputs
from rubrika.cli.terminal import say, show, show_json
from rubrika.errors import InputError

if TYPE_CHECKING:
    from rubrika.model.model import Model


def _rubrics(flag: str, help_: str) -> Any:
    return typer.Option(flag, metavar="RUBRIC", help=f"{help_} Repeat for several.")


def command(
    model_path: common.ModelPath,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Promise this precision over the filed headings.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(metavar="R", help="Promise this recall over all documents.")
    ] = None,
    no_promise: Annotated[bool, typer.Option("--no-promise", help="Withdraw the present promises.")] = False,
    never_suggest: run_options.NeverSuggest = None,
    always_review: Annotated[
        list[str] | None, _rubrics("--always-review", "Send to review whatever is assigned this branch.")
    ] = None,
    allow: Annotated[list[str] | None, _rubrics("--allow", "Treat this rubric as any other again.")] = None,
    within: run_options.Within = None,
    max_rubrics: run_options.MaxRubrics = None,
    level: run_options.Level = None,
    threshold: run_options.Threshold = None,
    limit: run_options.Limit = None,
    no_limits: Annotated[
        bool,
        typer.Option("--no-limits", help="Lift --within, --max-rubrics, --level, --threshold and --limit."),
    ] = False,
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

    check_outputs([], [], model=output)
    changes: dict[str, Any] = {"precision": None, "recall": None} if no_promise else {}
    if no_limits:
        changes |= {"within": (), "max_rubrics": None, "level": None, "threshold": None, "limit": None}
    given = {"precision": precision, "recall": recall, "within": within or None, "level": level}
    given |= {"max_rubrics": max_rubrics, "threshold": threshold, "limit": limit}
    changes |= {key: value for key, value in given.items() if value is not None}
    if output or changes or never_suggest or always_review or allow:
        with changing_model(output or model_path):
            model = common.load_for_work(model_path)
            changes |= _rubric_changes(model, never_suggest or [], always_review or [], allow or [])
            model = model.with_policy(**changes) if changes else model
            model.save(output or model_path)
        say(f"Saved {output or model_path}.")
    else:
        model = common.load_for_work(model_path)
    summary = model.summary
    if as_json:
        rows = [{"promised": p, **msgspec.structs.asdict(filing)} for p, filing in model.trade_off.rows()]
        told = {"promise": summary.promise, "filing": model.filing, "trade_off": rows}
        show_json(msgspec.to_builtins(model.recipe.policy) | told)
        return
    if summary.promise is None:
        show("No promise is made. A document is filed when none of its candidates is in doubt.")
    show(*summary.policy_lines(), *summary.change_lines(), *model.trade_off.lines())


def _rubric_changes(model: "Model", *labels: list[str]) -> dict[str, set[str]]:
    never, review, allowed = ({model.find_group(label) for label in some} for some in labels)
    if twice := never & review | never & allowed | review & allowed:
        raise InputError(f"The rubric {min(twice)!r} is given two settings. Choose one.")
    if not (named := never | review | allowed):
        return {}
    changes = {}
    for key, added in (("never_suggest", never), ("always_review", review)):
        kept = model.named_in_policy(key) - named
        lifted = allowed | review if key == "never_suggest" else allowed
        for id_ in sorted(kept):
            if inside := lifted.intersection(model.scheme.branch(id_)):
                raise InputError(
                    f"{min(inside)!r} lies within {id_!r}, which has a setting for its whole branch. "
                    f"Give --allow {id_!r}, and name the parts that should keep the setting."
                )
        changes[key] = kept | added
    return changes
