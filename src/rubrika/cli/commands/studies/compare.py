"""`rubrika compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli import common
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.cli.outputs import check_outputs
from rubrika.cli.terminal import progress_shown, say, show, show_json, show_table

if TYPE_CHECKING:
    from rubrika.studies.measuring.comparison import Comparison, Entry

_USUAL_RECIPES = ["default", "fast"]


@with_read_options
def command(
    corpus_paths: common.CorpusPaths,
    recipe_names: Annotated[
        list[str] | None,
        typer.Option(
            "--recipe",
            metavar="NAME|FILE",
            help=f"A recipe or an expert; repeat for several. Default: {', '.join(_USUAL_RECIPES)}.",
        ),
    ] = None,
    test_paths: Annotated[
        list[Path] | None,
        typer.Option("--test", metavar="CORPUS", help="Score on these documents. Default: on folds."),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, max=100, metavar="K", help="How many folds.")] = 5,
    result_paths: Annotated[
        list[Path] | None,
        typer.Option("--results", metavar="FILE", help="What Annif's index wrote for the test documents."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Annif's limit. Default: the best for it.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="P", help="Annif's threshold. Default: the best for it."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it as PNG, SVG or PDF.")] = None,
    scheme_paths: common.SchemePaths = None,
    language: common.Language = None,
    assignments: common.Assignments = None,
    threads: common.Threads = None,
    scheduler: common.Scheduler = None,
    as_json: common.AsJson = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Compare recipes, and Annif's results, on the same documents.

    \b
    Examples:
      rubrika compare filed.csv --recipe default --recipe winnow --plot recipes.png
      rubrika compare train.tsv --test test.tsv --scheme yso.ttl --results test.annif.jsonl
    """
    from rubrika.studies.measuring.comparison import compare
    from rubrika.studies.plots import check_plot_path

    if plot:
        check_plot_path(plot)
        check_outputs([plot], [*corpus_paths, *(test_paths or [])])
    names = recipe_names or (["default"] if result_paths else _USUAL_RECIPES)
    recipes = [common.load_recipe(name, assignments) for name in names]
    scheme = common.load_scheme(scheme_paths)
    corpus = load_corpus(corpus_paths, read_options, scheme)
    test_side = {"side": "test"} if "split" in read_options else {}
    test = load_corpus(test_paths, read_options | test_side, scheme) if test_paths else None
    with common.open_executor(threads, scheduler) as executor, progress_shown():
        comparison = compare(
            corpus,
            recipes,
            test=test,
            scheme=scheme,
            results=result_paths or (),
            limit=limit,
            threshold=threshold,
            folds=folds,
            language=language,
            executor=executor,
        )
    say(*comparison.notes)
    if as_json:
        show_json(comparison.to_dict())
    else:
        _show(comparison)
    if plot:
        comparison.plot(plot)
        say(f"Wrote {plot}.")


def _show(comparison: "Comparison") -> None:
    show(f"{comparison.caption()} Quality is in percent, with 95% intervals.", "")
    quality = ["micro-F1", "interval", "against the best", "macro-F1", "interval", "P@1"]
    show_table(["name", *quality, "training s", "docs/s", "MB"], map(_row, comparison.entries))
    best, *others = comparison.entries
    if level := [entry.name for entry in others if entry.difference and entry.difference.micro.high >= 0]:
        show("", f"These documents cannot tell {best.name} from: {', '.join(level)}.")


def _row(entry: "Entry") -> list[str]:
    name, evaluation, cost, difference = entry
    return [
        name,
        f"{100 * evaluation.micro_f1:.1f}",
        " to ".join(f"{100 * end:.1f}" for end in evaluation.micro_interval),
        " to ".join(f"{100 * end:+.1f}" for end in difference.micro) if difference else "",
        f"{100 * evaluation.macro_f1:.1f}",
        " to ".join(f"{100 * end:.1f}" for end in evaluation.macro_interval),
        f"{100 * evaluation.precision_at[1]:.1f}",
        *(map(format, cost, (".2f", ",.0f", ".2f")) if cost else [""] * 3),
    ]
