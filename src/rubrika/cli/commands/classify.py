"""`rubrika classify`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, takewhile, tee
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli.common import (
    SOME_UNREADABLE,
    ModelPath,
    Scheduler,
    Threads,
    load_for_work,
    names_model,
    open_executor,
)
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.outputs import check_outputs
from rubrika.cli.run_options import Level, Limit, MaxRubrics, NeverSuggest, Threshold, Within, run_options
from rubrika.cli.terminal import progress_shown, say
from rubrika.errors import InputError, SchemeError

if TYPE_CHECKING:
    from rubrika.corpus.corpus import Document
    from rubrika.export.job import Results
    from rubrika.model.model import Model
    from rubrika.policy.results import Result

_MOST_NAMED = 20


@with_read_options
def command(
    model_path: ModelPath,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL...] [INPUT...|-]",
            help="Any further models, then files or folders; - is standard input.",
        ),
    ] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="TEXT", help="A text to classify; repeat for several."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="K", help="List the best K rubrics, assigned or not.")
    ] = 0,
    explain: Annotated[bool, typer.Option("--explain", help="Give the reason for each rubric.")] = False,
    format_: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="table, jsonl, json, csv, tsv, xlsx, parquet, marc, marcxml or annif. "
            "Default: as the name of -o ends, or table.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here. An interrupted run resumes."),
    ] = None,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Write the input table itself, with columns added.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="STATUS", help="Write only documents with this status; repeatable."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language of the rubrics' names.")
    ] = None,
    marc_source: Annotated[
        str | None,
        typer.Option(
            metavar="CODE|FILE",
            help="Write MARC as this vocabulary, such as lcsh or ddc. Default: the model's.",
        ),
    ] = None,
    suggestions: Annotated[
        bool, typer.Option("--suggestions", help="Let MARC have the headings that are still to be reviewed.")
    ] = False,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Promise this precision over the filed headings.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(metavar="R", help="Assign enough to reach this recall.")
    ] = None,
    max_rubrics: MaxRubrics = None,
    within: Within = None,
    never_suggest: NeverSuggest = None,
    level: Level = None,
    threshold: Threshold = None,
    limit: Limit = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """File documents under the rubrics of a model, or of several in one pass.

    The exit status is 1 if some documents could not be read. Each is reported in its place.

    \b
    Examples:
      rubrika classify news.rubrika --text "Wheat exports rose" --top 3 --explain
      rubrika classify news.rubrika backlog.jsonl -o results.jsonl
      rubrika classify news.rubrika backlog.xlsx --keep-columns -o filed.xlsx
      rubrika classify ddc.rubrika gnd.rubrika records.mrc -o records-filed.mrc
    """
    narrowing = run_options(locals())
    from rubrika.export.destinations import refuse_to_overwrite
    from rubrika.export.job import in_step
    from rubrika.export.writing import NEED_DOCUMENTS, choose_format, is_folder, write_results
    from rubrika.scheme.scheme import base_language

    texts, inputs = texts or [], inputs or []
    paths = [model_path, *takewhile(names_model, map(Path, inputs))]
    sources = inputs[len(paths) - 1 :] or ([] if texts else [_piped_input()])
    if texts and sources:
        raise InputError("Both --text and files were given. Classify them in two runs.")
    output = None if output in ("-", "/dev/stdout") else output
    format_ = choose_format(output or sys.stdout, format_, keep_columns)
    if output and not is_folder(output):
        refuse_to_overwrite(output, [*paths, *sources])
        check_outputs([Path(output)], [])
    if len({path.stem for path in paths}) < len(paths):
        raise InputError("Two models have the same name, which is to tell their results apart. Rename one.")
    models = {path.stem: load_for_work(path) for path in paths}
    notes: list[str] = []
    for name, model in models.items():
        if precision is not None or recall is not None:
            models[name] = model.with_promise(precision=precision, recall=recall)
        if language and model.scheme.languages and base_language(language) not in model.scheme.languages:
            notes.append(
                f"The scheme states no names in {language!r}, only in {', '.join(model.scheme.languages)}."
            )
    settings = [
        [model.fingerprint for model in models.values()],
        top,
        explain,
        language,
        narrowing,
        read_options,
    ]
    models = _narrowed(models, narrowing)
    if precision is not None or recall is not None:
        say(*(line for model in models.values() for line in model.summary.policy_lines()))

    needs_documents = format_ in NEED_DOCUMENTS or keep_columns
    workers_read = bool(scheduler and sources) and not needs_documents
    told = [] if workers_read else notes
    documents = _read(sources, read_options, told, needs_documents) if sources else _typed(texts)
    copies, done = None, 0
    if needs_documents:
        documents, copies = tee(documents)
    with ExitStack() as stack:
        executor = stack.enter_context(open_executor(threads, scheduler))

        def results_of(model: "Model", some: Iterable["Document"]) -> Iterator["Result"]:
            request: dict[str, Any] = {"top": top, "explain": explain, "language": language, "notes": notes}
            stream: Any
            if workers_read:
                from rubrika.model.backlog import classify_files

                stream = classify_files(
                    model, *sources, executor=executor, skip=done, **request, **read_options
                )
            else:
                stream = model.stream(some, executor=executor, **request)
            # If writing fails, the workers stop now, not whenever the garbage collector gets to them.
            return stack.enter_context(closing(stream))

        def classify(some: Iterable["Document"]) -> Iterator["Results"]:
            return in_step(*map(results_of, models.values(), tee(some, len(models))))

        if output and not is_folder(output) and _can_resume(output, sources):
            from rubrika.export.journal import open_journal

            journal = stack.enter_context(open_journal(output, sources, settings))
            if done := journal.done:
                say(f"Resuming after the {done:,} documents of an interrupted run.")
            results = journal.results(documents, classify)
        else:
            results = classify(documents)
        if sources and (output or not sys.stdout.isatty()):
            stack.enter_context(progress_shown())
        streams = tee(_watched(results, notes), len(models))
        counts = write_results(
            {name: map(itemgetter(at), streams[at]) for at, name in enumerate(models)},
            output or sys.stdout,
            format_,
            documents=copies,
            scheme={name: model.scheme for name, model in models.items()},
            sources=sources,
            read_options=read_options,
            keep_columns=keep_columns,
            only=only or (),
            language=language or models[model_path.stem].language,
            marc_source=marc_source or (read_options.get("vocabulary") if len(models) == 1 else None),
            suggestions=suggestions,
            notes=notes,
        )
    say(*dict.fromkeys(notes))
    if output or counts.total() > 1:
        say(_summary(counts) + (f" Wrote {output}." if output else ""))
    if counts["unreadable"]:
        raise typer.Exit(SOME_UNREADABLE)


def _narrowed(models: dict[str, "Model"], options: dict[str, Any]) -> dict[str, "Model"]:
    """Of several models, each takes the branches that are in its own scheme."""
    from rubrika.scheme.labels import Finder

    if len(models) == 1:
        return {name: model.with_options(**options) for name, model in models.items()}
    finders = {name: Finder(model.scheme, model.language) for name, model in models.items()}
    own = {name: dict(options) for name in models}
    for key in options.keys() & {"within", "never_suggest"}:
        for name, finder in finders.items():
            own[name][key] = list(filter(finder.find_group, options[key]))
        for label in set(options[key]).difference(*(each[key] for each in own.values())):
            raise SchemeError(
                f"None of the models has a rubric {label!r}. Give an id, URI, notation or name."
            )
    return {name: model.with_options(**own[name]) for name, model in models.items()}


def _piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError('There is nothing to classify. Name files or folders, or add --text "...".')
    return "-"


def _typed(texts: list[str]) -> Iterator["Document"]:
    from rubrika.corpus.corpus import Document

    # Bytes of an argument that the locale cannot decode arrive as lone surrogates.
    return (Document(str(row), text.encode(errors="replace").decode()) for row, text in enumerate(texts, 1))


def _read(
    sources: list[str], read_options: dict[str, Any], notes: list[str], with_labels: bool
) -> Iterator["Document"]:
    from rubrika.corpus.reading import prepare, read_in_turn

    spread, reading = prepare(sources, read_options, backlog=True)
    reading.notes, reading.skips_labels = notes, not with_labels
    return chain.from_iterable(read_in_turn(source, reading, spread) for source in spread)


def _can_resume(output: str, sources: list[str]) -> bool:
    """A pipe or a device cannot be read again, nor taken back."""
    lasting = all(source != "-" and (Path(source).is_file() or Path(source).is_dir()) for source in sources)
    return bool(sources) and lasting and (Path(output).is_file() or not Path(output).exists())


def _watched(results: Iterator["Results"], notes: list[str]) -> Iterator["Results"]:
    """Name the first unreadable documents, since not every format has a place for the cause."""
    named = 0
    for each in results:
        if each[0].error and (named := named + 1) <= _MOST_NAMED:
            notes.append(f"Unreadable: {each[0].error}")
        yield each


def _summary(counts: Counter[str]) -> str:
    from rubrika._util.wording import counted

    words = {
        "filed": "filed",
        "review": "to review",
        "out_of_domain": "out of domain",
        "unreadable": "unreadable",
    }
    parts = [f"{counts[status]:,} {word}" for status, word in words.items() if counts[status]]
    return f"{counted(counts.total(), 'document')}{': ' if parts else ''}{', '.join(parts)}."
