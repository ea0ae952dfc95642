"""`rubrika info`."""

from typing import Annotated

import typer

from rubrika.cli import common
from rubrika.cli.terminal import show, show_json
from rubrika.errors import InputError


def command(
    model_path: common.ModelPath,
    recipe: Annotated[
        bool, typer.Option("--recipe", help="Print the recipe, as a file that train takes.")
    ] = False,
    rubric: Annotated[
        str | None, typer.Option("--rubric", metavar="RUBRIC", help="Show what was learnt about this rubric.")
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Show what a model was trained on, how, and how good it is.

    \b
    Examples:
      rubrika info news.rubrika
      rubrika info news.rubrika --rubric wheat
      rubrika info news.rubrika --recipe > mine.toml
    """
    import msgspec

    from rubrika.model.model import load

    if recipe and rubric is not None:
        raise InputError("Both --recipe and --rubric were given. Ask for them in two runs.")
    model = load(model_path)
    if rubric is not None and as_json:
        show_json(model.portray(rubric))
    elif rubric is not None:
        show(*model.portray(rubric).lines())
    elif recipe:
        show(model.recipe.toml().rstrip())
    elif as_json:
        show_json(
            msgspec.to_builtins(model.summary)
            | {"fingerprint": model.fingerprint, "settings": model.recipe.tables()}
        )
    else:
        show(
            *model.summary.lines(),
            f"Experts: {', '.join(model.pipeline.experts)}. Combiner: {model.recipe.combiner.method}.",
            f"Terms: {len(model.analyser.vocabulary):,}. "
            f"Size: {model_path.stat().st_size / 1e6:.1f} MB. Fingerprint: {model.fingerprint[:12]}.",
        )
