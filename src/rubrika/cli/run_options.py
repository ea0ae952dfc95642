"""The options that narrow a model's results, for every command that has them."""

from typing import Annotated, Any

import typer

_PANEL = "Which rubrics"


def _option(flag: str, metavar: str, help_: str, **limits: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_, rich_help_panel=_PANEL, **limits)


MaxRubrics = Annotated[int | None, _option("--max-rubrics", "N", "Assign at most N rubrics.", min=1)]
Within = Annotated[
    list[str] | None,
    _option("--within", "RUBRIC", "Suggest only from this branch or collection. Repeat for several."),
]
NeverSuggest = Annotated[
    list[str] | None,
    _option("--never-suggest", "RUBRIC", "Never suggest this branch or collection. Repeat for several."),
]
Level = Annotated[int | None, _option("--level", "N", "Give rubrics at this depth; the top is 1.", min=1)]
Threshold = Annotated[
    float | None, _option("--threshold", "P", "List the rubrics with at least this score.", min=0, max=1)
]
Limit = Annotated[int | None, _option("--limit", "N", "List the N best rubrics, and no more.", min=1)]


def run_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Pick the given options out of a command's `locals()`, for `Model.with_options`."""
    from rubrika.policy.options import RunOptions

    return RunOptions.of(**{name: arguments.get(name) for name in RunOptions.__struct_fields__}).given()
