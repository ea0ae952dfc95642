from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika._util.files import atomic_path
from rubrika.cli import common
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.cli.outputs import ReportPath, changing_model, check_outputs
from rubrika.cli.terminal import progress_shown, say, show, show_json
from rubrika.errors import InputError

if TYPE_CHECKING:
    from rubrika.model.recipes.recipe import Recipe


@with_read_options
def command(
    corpus_paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[CORPUS...]", help="Documents. With --scheme, none need be filed."),
    ] = None,
    *,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    scheme_paths: common.SchemePaths = None,
    language: common.Language = None,
    recipe_name: common.RecipeName = "default",
    assignments: common.Assignments = None,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="Promise this precision over the headings that are filed."),
    ] = None,
    recall: Annotated[float | None, typer.Option(metavar="R", help="Promise this recall.")] = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add hand-written rules in the query language.")
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            "--tune", min=1, metavar="SECONDS", help="Search the settings first; save them beside the model."
        ),
    ] = None,
    report: ReportPath = None,
    threads: common.Threads = None,
    scheduler: common.Scheduler = None,
    as_json: common.AsJson = False,
    read_options: dict[str, Any],
) -> None:
    """Learn a model from filed documents, and estimate its quality.

    A model that replaces another keeps that one's promise and what was set for its rubrics.

    \b
    Examples:
      rubrika train filed.csv -o news.rubrika
      rubrika train filed.jsonl.gz --scheme scheme.ttl --language cs -o news.rubrika
      rubrika train filed.csv --recipe fast --set experts.svm.cost=2 -o news.rubrika
    """
    import msgspec

    from rubrika.cli.allocator import return_freed_memory
    from rubrika.corpus.corpus import Corpus
    from rubrika.kernels.jit import start_without_blas
    from rubrika.model.training import fit, train
    from rubrika.model.training.advice import few_labels_advice

    return_freed_memory()
    start_without_blas()
    if not corpus_paths and not scheme_paths:
        raise InputError("Name the filed documents to learn from, or at least a --scheme.")
    tuned_path = None if seconds is None else output.with_suffix(".toml")
    inputs = [*(corpus_paths or []), *(scheme_paths or []), *filter(None, [rules])]
    check_outputs([tuned_path, report], [*inputs, recipe_name], model=output)
    options = {"policy.precision": precision, "policy.recall": recall, "experts.rules.rules_file": rules}
    recipe = common.load_recipe(recipe_name, assignments, **options)
    recipe = _with_standing_policy(recipe, output, assignments or [])
    scheme = common.load_scheme(scheme_paths)
    with common.open_executor(threads, scheduler) as executor:
        if corpus_paths and seconds is None and not report:
            with progress_shown():
                model = train(
                    corpus_paths,
                    scheme=scheme,
                    recipe=recipe,
                    language=language,
                    executor=executor,
                    read_options=read_options,
                    tell=say,
                )
        else:
            # Tuning analyses the texts many times, and a report quotes them.
            corpus = load_corpus(corpus_paths, read_options, scheme) if corpus_paths else Corpus([])
            with progress_shown():
                if seconds is not None:
                    from rubrika.studies.tuning import tune

                    tuned = tune(corpus, scheme, recipe, seconds, language, executor)
                    say(*tuned.lines())
                    recipe = tuned.recipe
                trained = fit(corpus, scheme, recipe, language, executor)
            model = trained.model
    with changing_model(output):
        model.save(output)
    if tuned_path:
        with atomic_path(tuned_path) as draft:
            draft.write_text(recipe.toml(), encoding="utf-8")
    if report:
        from rubrika.studies.reports.training import write_training_report

        write_training_report(trained, report)
    say(*(f"Saved {path}." for path in (output, tuned_path, report) if path))
    say(*few_labels_advice(model))
    summary = model.summary
    if as_json:
        say(*summary.lines())
        estimate = summary.estimate
        figures = {"micro_f1": estimate and estimate.micro_f1, "macro_f1": estimate and estimate.macro_f1}
        show_json(figures | msgspec.to_builtins(summary))
    else:
        show(*summary.lines(), *model.trade_off.lines())


def _with_standing_policy(recipe: "Recipe", output: Path, assignments: list[str]) -> "Recipe":
    """Take over what was set for the model that is replaced, unless this command sets it anew."""
    from rubrika.model.recipes.files import parse_assignments, read_recipe
    from rubrika.model.recipes.recipe import policy_choices
    from rubrika.model.storage import stored_policy

    anew = {*parse_assignments(assignments), *policy_choices(recipe.tables()["policy"])}
    kept = {key: value for key, value in policy_choices(stored_policy(output)).items() if key not in anew}
    if kept:
        said = (f"{key.removeprefix('policy.')} = {value}" for key, value in kept.items())
        say(f"Kept from the model that this replaces: {'; '.join(said)}. `rubrika policy` changes them.")
    return read_recipe(recipe, kept)
