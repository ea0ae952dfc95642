"""`rubrika audit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli import common
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.cli.outputs import OutputPath, ReportPath, check_outputs, listing_format, writing_to
from rubrika.cli.terminal import progress_shown, say, show, show_json, show_table

if TYPE_CHECKING:
    from rubrika.studies.audit import Audit

_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet")
_KEYS = {"id": str, "rubric": str, "kind": str, "score": float}
_ROWS_ON_SCREEN = 20


@with_read_options
def command(
    corpus_paths: common.CorpusPaths,
    read_options: dict[str, Any],
    scheme_paths: common.SchemePaths = None,
    format_: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="table, jsonl, json, csv, tsv, xlsx or parquet. Default: as the name of -o ends, or table.",
        ),
    ] = None,
    output: OutputPath = None,
    report: ReportPath = None,
    repair_path: Annotated[
        Path | None, typer.Option("--repair", metavar="FILE", help="Write a corrected copy of the corpus.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the reason to each line of jsonl.")] = False,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, metavar="S", help="Leave out findings that score less.")
    ] = 0.2,
    language: common.Language = None,
    recipe_name: common.RecipeName = "default",
    assignments: common.Assignments = None,
    threads: common.Threads = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Find labels that are likely wrong or missing, and rubrics that need attention.

    \b
    Examples:
      rubrika audit filed.csv --scheme scheme.ttl --report audit.html
      rubrika audit filed.csv -o findings.xlsx
      rubrika audit filed.jsonl --repair repaired.jsonl
    """
    from rubrika._util.wording import counted
    from rubrika.export.documents import CORPUS_FORMATS, format_by_name, write_corpus
    from rubrika.studies.audit import audit
    from rubrika.studies.auditing.repair import repair

    format_ = listing_format(format_, output, _FORMATS)
    check_outputs([output, report, repair_path], [*corpus_paths, *(scheme_paths or []), recipe_name])
    if repair_path:
        format_by_name(repair_path, CORPUS_FORMATS)
    recipe = common.load_recipe(recipe_name, assignments)
    scheme = common.load_scheme(scheme_paths)
    corpus = load_corpus(corpus_paths, read_options, scheme)
    with common.open_executor(threads, scheduler) as executor, progress_shown():
        found = audit(
            corpus, scheme, recipe=recipe, language=language, min_score=min_score, executor=executor
        )
        repaired = repair(corpus, found, executor) if repair_path else None
    say(*found.notes, found.summary())
    if repair_path and repaired:
        write_corpus(repaired.corpus.documents, repair_path)
        say(
            *repaired.lines(),
            f"Wrote {repair_path}, with {counted(len(repaired.changes), 'document')} changed.",
        )
    if report:
        from rubrika.studies.reports.audit import write_audit_report

        write_audit_report(found, report, repaired)
        say(f"Wrote {report}.")
    with writing_to(output) as file:
        if format_ == "table":
            _show_tables(found, None if output else _ROWS_ON_SCREEN)
        else:
            _write(file, format_, found, explain)
    if output:
        say(f"Wrote {output}.")


def _write(file: IO[bytes], format_: str, found: "Audit", explain: bool) -> None:
    from rubrika.inputs.spreadsheets import write_sheet
    from rubrika.studies.excerpts import excerpt

    if format_ == "json":
        show_json(found.to_dict())
    elif format_ == "jsonl":
        keys = [*_KEYS, "reason"] if explain else _KEYS
        for finding in found.findings:
            show_json({key: getattr(finding, key) for key in keys})
    else:
        rows = (
            [one.id, one.rubric, one.kind, one.score, one.name, one.reason, excerpt(found.corpus[one.row])]
            for one in found.findings
        )
        write_sheet(file, format_, _KEYS | {"name": str, "reason": str, "excerpt": str}, rows)


def _show_tables(found: "Audit", most: int | None) -> None:
    from rubrika._util.wording import some

    def section(title: str, header: list[str], rows: Sequence[Sequence[object]]) -> None:
        if rows:
            show(f"{title}:")
            show_table(header, rows[:most])
            if most and len(rows) > most:
                show(f"And {len(rows) - most:,} more, which -o FILE lists.")
            show("")

    def name(id_: str) -> str:
        return found.trained.model.scheme[id_].name(found.trained.model.language)

    section(
        "Suspect labels",
        ["id", "rubric", "kind", "score", "reason"],
        [[one.id, one.name, one.kind, f"{one.score:.3f}", one.reason] for one in found.findings],
    )
    section(
        "Near-copies filed differently",
        ["similarity", "filings"],
        [
            [
                f"{clash.similarity:.2f}",
                " / ".join(
                    f"{some(one.ids, 3)}: {some(map(name, one.rubrics)) or 'none'}" for one in clash.filings
                ),
            ]
            for clash in found.clashes
        ],
    )
    section(
        "Duplicate and confused rubrics",
        ["rubric", "rubric", "kind", "reason"],
        [[pair.first, pair.second, pair.kind, pair.reason] for pair in found.pairs],
    )
    section(
        "Rubrics with too few examples",
        ["rubric", "name", "examples"],
        [[rubric.id, rubric.name, rubric.examples] for rubric in found.thin_rubrics],
    )
