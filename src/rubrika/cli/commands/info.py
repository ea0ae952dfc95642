from typing import Annotated

import typer

from rubrika.cli import common
from rubrika.cli.terminal import show, show_json


def command(
    model_path: common.ModelPath,
    recipe: Annotated[
        bool, typer.Option("--recipe", help="Print the recipe, as a file that train takes.")
    ] = False,
    as_json: common.AsJson = False,
) -> None:
    """Show what a model was trained on, how, and how good it is.

    \b
    Examples:
      rubrika info news.rubrika
      rubrika info news.rubrika --recipe > mine.toml
    """
    import msgspec

    from rubrika.model.model import load

    model = load(model_path)
    if recipe:
        show(model.recipe.toml().rstrip())
    elif as_json:
        show_json(
            msgspec.to_builtins(model.summary)
            | {"fingerprint": model.fingerprint, "settings": model.recipe.tables()}
        )
    else:
        show(
            *model.summary.lines(),
            f"Experts: {', '.join(model.recipe.experts)}. Combiner: {model.recipe.combiner.method}.",
            f"Terms: {len(model.pipeline.analyser.vocabulary):,}. Size: {model_path.stat().st_size / 1e6:.1f} MB. "
            f"Fingerprint: {model.fingerprint[:12]}.",
        )
