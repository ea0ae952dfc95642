"""`rubrika cluster`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rubrika.cli import common
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.cli.outputs import OutputPath, ReportPath, check_outputs, listing_format, writing_to
from rubrika.cli.terminal import progress_shown, say, show, show_json
from rubrika.errors import InputError

if TYPE_CHECKING:
    from rubrika.studies.clusters.findings import Clustering

_EXCERPT_CHARACTERS = 80


@with_read_options
def command(
    corpus_paths: common.CorpusPaths,
    *,
    clusters: Annotated[
        int | None, Option("--clusters", "-k", metavar="K", help="How many. Default: from 2 to 20, by size.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="kmeans (default), bisecting, scad or itemsets.")
    ] = None,
    format_: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="The clusters as table or json, or each document's as jsonl, csv, tsv, xlsx or parquet.",
        ),
    ] = None,
    output: OutputPath = None,
    report: ReportPath = None,
    draft_scheme: Annotated[
        Path | None, Option(metavar="FILE", help="Write a scheme with a rubric for each cluster.")
    ] = None,
    draft_corpus: Annotated[
        Path | None, Option(metavar="FILE", help="Write the documents filed under that scheme.")
    ] = None,
    draft_share: Annotated[
        float, Option(min=0.01, max=1, metavar="SHARE", help="How much of each cluster, clearest first.")
    ] = 0.8,
    model_path: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Propose rubrics for what this model leaves out of domain."),
    ] = None,
    doubtful: Annotated[bool, Option("--doubtful", help="And for what it sends to review.")] = False,
    keywords: Annotated[int | None, Option(metavar="N", help="Keywords of a cluster. Default: 8.")] = None,
    typical: Annotated[int | None, Option(metavar="N", help="Its typical documents. Default: 3.")] = None,
    stop_words: common.StopWords = None,
    numbers: common.Numbers = False,
    restarts: Annotated[int | None, Option(metavar="N", help="Random starts to try. Default: 8.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Another seed gives other starts.")] = None,
    split_by: Annotated[
        str | None, Option(metavar="WHAT", help="bisecting: size, scatter or both (default).")
    ] = None,
    max_distance: Annotated[
        float | None, Option(metavar="D", help="bisecting: stop at this mean distance from the centres.")
    ] = None,
    refine: Annotated[
        bool | None, Option("--refine/--no-refine", help="bisecting: end with k-means (default).")
    ] = None,
    evenness: Annotated[
        float | None, Option(metavar="K", help="scad: the lower, the fewer terms carry the weight.")
    ] = None,
    language: common.Language = None,
    threads: common.Threads = None,
    read_options: dict[str, Any],
) -> None:
    """Find the groups in documents that have no scheme, and draft one.

    \b
    Examples:
      rubrika cluster letters/ --clusters 8 --report map.html
      rubrika cluster letters/ --method bisecting --draft-scheme scheme.csv --draft-corpus draft.jsonl
      rubrika cluster backlog/ --model news.rubrika
    """
    given = dict(locals())
    from rubrika._util.wording import counted
    from rubrika.export.documents import CORPUS_FORMATS, format_by_name, write_corpus
    from rubrika.export.records import RECORD_FORMATS
    from rubrika.inputs.spreadsheets import SHEET_FORMATS
    from rubrika.studies.clusters.clustering import find_clusters, propose_rubrics
    from rubrika.studies.clusters.options import ClusterOptions

    format_ = listing_format(format_, output, ("json", *RECORD_FORMATS))
    inputs = [*corpus_paths, *filter(None, [model_path, stop_words])]
    check_outputs([output, report, draft_scheme, draft_corpus], inputs)
    for path, formats in ((draft_scheme, SHEET_FORMATS), (draft_corpus, CORPUS_FORMATS)):
        if path:
            format_by_name(path, formats)
    if doubtful and not model_path:
        raise InputError("--doubtful is about what a model sends to review. Name one with --model.")
    if language and model_path:
        raise InputError("With --model the language is the model's. Leave out --language.")
    options = common.study_options(ClusterOptions, given)
    if model_path:
        from rubrika.model.model import load

        model = load(model_path)
    corpus = load_corpus(corpus_paths, read_options)
    with progress_shown():
        if model_path:
            found = propose_rubrics(model, corpus, doubtful=doubtful, threads=threads, **options)
        else:
            found = find_clusters(corpus, language=language, threads=threads, **options)
    say(*found.notes, f"Found {counted(len(found.clusters), 'cluster')}.")
    if not found.clusters:
        hint = "" if doubtful else " --doubtful also looks among the documents for review."
        say(f"There is no rubric to propose, and so no draft.{hint}")
    if draft_scheme and found.clusters:
        from rubrika.scheme.writing import write_scheme

        write_scheme(scheme := found.draft_scheme(), draft_scheme)
        say(f"Wrote {draft_scheme}, with {counted(len(scheme), 'rubric')}.")
    if draft_corpus and found.clusters:
        write_corpus(draft := found.draft_corpus(draft_share).documents, draft_corpus)
        say(f"Wrote {draft_corpus}, with {counted(len(draft), 'document')} that no person has checked.")
    if report:
        from rubrika.studies.reports.clusters import write_cluster_report

        write_cluster_report(found, report)
        say(f"Wrote {report}.")
    with writing_to(output) as file:
        if format_ == "table":
            _show_clusters(found)
        elif format_ == "json":
            show_json({"clusters": found.clusters, "branches": found.branches})
        else:
            found.write(file, format_)
    if output:
        say(f"Wrote {output}.")


def _show_clusters(found: "Clustering") -> None:
    from rubrika._util.wording import counted
    from rubrika.studies.clusters.findings import Branch
    from rubrika.studies.excerpts import shorten

    for depth, node in found.outline():
        indent, size = "|   " * depth, counted(node.size, "document")
        if isinstance(node, Branch):
            show(f"{indent}{node.name} ({size})")
            continue
        show(f"{indent}{node.number}. {', '.join(node.keywords)} ({size}, cohesion {node.cohesion:.2f})")
        if node.itemset:
            show(f"{indent}     itemset: {' + '.join(node.itemset)}")
        for one in node.typical:
            show(f"{indent}     {shorten(one.id, 40)}: {shorten(one.excerpt, _EXCERPT_CHARACTERS)}")
