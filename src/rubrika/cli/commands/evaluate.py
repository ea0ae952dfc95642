"""`rubrika evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli.common import (
    AsJson,
    CorpusPaths,
    ModelPath,
    Scheduler,
    Threads,
    load_for_work,
    open_executor,
)
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.cli.outputs import ReportPath, check_outputs
from rubrika.cli.run_options import Level, Limit, MaxRubrics, NeverSuggest, Threshold, Within, run_options
from rubrika.cli.terminal import progress_shown, say, show, show_json, show_table

if TYPE_CHECKING:
    from rubrika.studies.evaluation import Evaluation

_MOST_GROUPS = 40


@with_read_options
def command(
    model_path: ModelPath,
    corpus_paths: CorpusPaths,
    read_options: dict[str, Any],
    as_json: AsJson = False,
    beta: Annotated[
        float, typer.Option(metavar="B", help="In F, recall weighs B times as much as precision.")
    ] = 1.0,
    by_rubric: Annotated[bool, typer.Option("--by-rubric", help="Add a row for each rubric.")] = False,
    by: Annotated[
        str | None,
        typer.Option("--by", metavar="FIELD", help="Add a row for each language, type or other value."),
    ] = None,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Promise this precision for this run.")
    ] = None,
    max_rubrics: MaxRubrics = None,
    within: Within = None,
    never_suggest: NeverSuggest = None,
    level: Level = None,
    threshold: Threshold = None,
    limit: Limit = None,
    report: ReportPath = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure a model on filed documents that it was not trained on.

    \b
    Examples:
      rubrika evaluate news.rubrika test.jsonl
      rubrika evaluate news.rubrika test.csv --beta 2 --by-rubric
      rubrika evaluate news.rubrika test.csv --precision 0.9 --by language
      rubrika evaluate news.rubrika test.jsonl --json > quality.json
      rubrika evaluate news.rubrika test.jsonl --report quality.html
    """
    from rubrika.studies.evaluation import evaluate

    check_outputs([report], [model_path, *corpus_paths])
    options, model = run_options(locals()), load_for_work(model_path)
    model = (model if precision is None else model.with_promise(precision)).with_options(**options)
    corpus = load_corpus(corpus_paths, read_options, model.scheme)
    with open_executor(threads, scheduler) as executor, progress_shown():
        evaluation = evaluate(model, corpus, beta, executor, by)
    say(*evaluation.notes)
    if report:
        from rubrika.studies.reports.evaluation import write_evaluation_report

        write_evaluation_report(evaluation, report, model)
        say(f"Wrote {report}.")
    if as_json:
        show_json(evaluation.to_dict(by_rubric))
        return
    show_averages(evaluation)
    _show_details(evaluation)
    if by is not None:
        _show_groups(evaluation)
    if by_rubric:
        _show_rubrics(evaluation)


def show_averages(evaluation: "Evaluation") -> None:
    """Print precision, recall and F by each way of averaging."""
    from rubrika._util.wording import counted

    averages = [
        ("micro", evaluation.micro, evaluation.micro_interval),
        ("macro", evaluation.macro, evaluation.macro_interval),
        ("per document", evaluation.per_document, None),
        ("hierarchical", evaluation.hierarchical, None),
        ("within filed", evaluation.within_filed, None),
        ("filed headings", evaluation.filed_headings, None),
    ]
    show(
        f"Scored {counted(evaluation.documents, 'document')} with {counted(evaluation.rubrics, 'rubric')}.",
        "",
    )
    show_table(
        ["average", "precision", "recall", f"F{evaluation.beta:g}", "95% interval"],
        [
            [name, *map(_percent, quality), " to ".join(map(_percent, interval or ()))]
            for name, quality, interval in averages
            if quality
        ],
    )
    shares = [f"{share:.1%} {status}" for status, share in evaluation.statuses.items() if share]
    show("", f"Status: {', '.join(shares)}. Left with no rubric: {evaluation.unassigned:.1%}.")


def _show_details(evaluation: "Evaluation") -> None:
    show("")
    show_table(
        ["ranking", *(f"@{k}" for k in evaluation.precision_at)],
        [
            ["precision", *map(_percent, evaluation.precision_at.values())],
            ["nDCG", *map(_percent, evaluation.ndcg_at.values())],
        ],
    )
    figures = [
        ("F1@5", _percent(evaluation.f1_at_5)),
        ("break-even", _percent(evaluation.break_even)),
        ("fall-out", f"{evaluation.fallout:.3%}"),
        ("error rate", f"{evaluation.error_rate:.3%}"),
    ]
    if evaluation.broader_precision is not None:
        figures.append(("precision of broader rubrics", _percent(evaluation.broader_precision)))
    if evaluation.calibration_error is not None:
        figures.append(("calibration error", _percent(evaluation.calibration_error)))
    show("")
    show_table(["measure", "figure"], figures)


def _show_groups(evaluation: "Evaluation") -> None:
    show("")
    measures = ["precision", "recall", f"F{evaluation.beta:g}", "headings filed", "their precision"]
    show_table(
        [evaluation.by or "", "documents", *measures],
        [
            [
                row.value or "(none)",
                row.documents,
                *("" if share is None else _percent(share) for share in row[2:]),
            ]
            for row in evaluation.groups[:_MOST_GROUPS]
        ],
    )
    if rest := evaluation.groups[_MOST_GROUPS:]:
        show(f"Rarer values, which --json lists: {len(rest):,}.")


def _show_rubrics(evaluation: "Evaluation") -> None:
    show("")
    show_table(
        ["rubric", "name", "true", "assigned", "right", "precision", "recall", f"F{evaluation.beta:g}"],
        [
            [
                row.id,
                row.name,
                row.true,
                row.assigned,
                row.right,
                *map(_percent, (row.precision, row.recall, row.f)),
            ]
            for row in evaluation.by_rubric
        ],
    )


def _percent(share: float) -> str:
    return f"{share:.1%}"
