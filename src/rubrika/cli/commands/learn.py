"""`rubrika learn`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli import common
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.outputs import changing_model, check_outputs
from rubrika.cli.terminal import progress_shown, say, show, show_json

if TYPE_CHECKING:
    from rubrika.scheme.scheme import Scheme

_MOST_NAMED = 10


@with_read_options
def command(
    model_path: common.ModelPath,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="CORRECTIONS...", help="Documents with accepted and rejected rubrics."),
    ],
    output: common.ModelOutput = None,
    scheme_paths: Annotated[
        list[Path] | None, typer.Option("--scheme", metavar="FILE", help="A later version of the scheme.")
    ] = None,
    rejected_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column of rejected rubrics. Default: rejected.")
    ] = None,
    threads: common.Threads = None,
    as_json: common.AsJson = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Learn from corrections, without retraining.

    A document's labels are all its rubrics, and a label that the model lacks becomes a new rubric.
    The column `rejected` names rubrics that do not apply.

    \b
    Examples:
      rubrika learn news.rubrika corrections.csv
      rubrika learn news.rubrika corrections.jsonl --scheme revised.ttl -o newer.rubrika
    """
    from rubrika._util.wording import counted
    from rubrika.executor import Executor
    from rubrika.model.correction_files import read_corrections

    output = output or model_path
    check_outputs([], [*paths, *(scheme_paths or [])], model=output)
    scheme = common.load_scheme(scheme_paths)
    with changing_model(output), progress_shown():
        model = common.load_for_work(model_path)
        documents, rejected, notes = read_corrections(
            *paths, rejected_column=rejected_column, scheme=scheme or model.scheme, **read_options
        )
        learnt = model.learn(documents, rejected, scheme, Executor(threads))
        learnt.save(output)
    new, summary = learnt.scheme.ids[len(model.scheme) :], learnt.summary
    say(*notes, f"Saved {output}.")
    (say if as_json else show)(
        f"Learnt from {counted(len(documents), 'correction')}.",
        *_new_rubrics(new, model.scheme),
        *summary.change_lines(),
    )
    if as_json:
        figures = {"corrections": len(documents), "new_rubrics": new}
        show_json(figures | {"needs_retraining": summary.needs_retraining})


def _new_rubrics(ids: list[str], old: "Scheme") -> Iterator[str]:
    """Name them, since a slip in a label makes a new rubric too."""
    from rubrika.scheme.labels import Finder

    finder = Finder(old)
    for id_ in ids[:_MOST_NAMED]:
        near = finder.nearest(id_)
        yield f"New rubric: {id_!r}." + (f" Check that it is not a slip for {near!r}." if near else "")
    if len(ids) > _MOST_NAMED:
        yield f"More new rubrics: {len(ids) - _MOST_NAMED:,}."
