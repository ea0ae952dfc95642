"""`rubrika rules`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from rubrika.cli import common
from rubrika.cli.corpus_options import load_corpus, with_read_options
from rubrika.cli.outputs import check_outputs
from rubrika.cli.terminal import progress_shown, say, show_table
from rubrika.errors import InputError

_SHOWN = 30
_MEASURES = ("documents", "support", "confidence", "lift", "all_confidence", "bond")


@with_read_options
def command(
    corpus_paths: common.CorpusPaths,
    *,
    among: Annotated[
        str, Option(metavar="WHAT", help="terms (default), rubrics or terms-to-rubrics.")
    ] = "terms",
    itemsets: Annotated[bool, Option("--itemsets", help="List frequent itemsets instead of rules.")] = False,
    negative: Annotated[bool, Option("--negative", help="Find rules of the form: if A, then not b.")] = False,
    min_support: Annotated[
        float | None, Option(metavar="SHARE", help="The share of documents that must bear a rule out.")
    ] = None,
    per_rubric: Annotated[
        bool, Option("--per-rubric", help="Take the support as a share of each rubric's documents.")
    ] = False,
    min_documents: Annotated[int | None, Option(metavar="N", help="The least support as a number.")] = None,
    min_confidence: Annotated[float | None, Option(metavar="SHARE", help="Default: 0.6.")] = None,
    min_lift: Annotated[
        float | None, Option(metavar="X", help="The least lift; for negative rules, of its inverse.")
    ] = None,
    min_all_confidence: Annotated[float | None, Option(metavar="SHARE", help="Default: 0.")] = None,
    min_bond: Annotated[float | None, Option(metavar="SHARE", help="Default: 0.")] = None,
    min_size: Annotated[int | None, Option(metavar="N", help="The fewest items. Default: 1.")] = None,
    max_size: Annotated[
        int | None, Option(metavar="N", help="The most items on both sides together; 0 for any. Default: 3.")
    ] = None,
    window: Annotated[int | None, Option(metavar="N", help="A rule's words stand within N words.")] = None,
    occurrences: Annotated[int | None, Option(metavar="N", help="How many windows must hold them.")] = None,
    scheme_paths: common.SchemePaths = None,
    multi_level: Annotated[
        bool, Option("--multi-level", help="Also mine the scheme's upper rubrics.")
    ] = False,
    taxonomy: Annotated[
        Path | None, Option(metavar="FILE", help="A scheme of words, which are lifted to its concepts.")
    ] = None,
    level_factor: Annotated[
        float | None, Option(metavar="X", help="Multiply the support by X for each level up.")
    ] = None,
    max_share: Annotated[
        float | None, Option(metavar="SHARE", help="Leave out words that more documents have. Default: 0.25.")
    ] = None,
    stop_words: common.StopWords = None,
    numbers: common.Numbers = False,
    sort: Annotated[
        str | None,
        Option(metavar="MEASURE", help="bond, support, confidence, lift, leverage or all-confidence."),
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="K", help="Give the best K. Default: 30 in a table, else all.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Refuse to find more itemsets or rules. Default: 2000000.")
    ] = None,
    format_: Annotated[
        str | None, Option("--format", metavar="NAME", help="table, jsonl, csv, tsv, xlsx, parquet or rules.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write here, in the format of its ending.")
    ] = None,
    language: common.Language = None,
    threads: common.Threads = None,
    read_options: dict[str, Any],
) -> None:
    """Find words and rubrics that go together: frequent itemsets and association rules.

    \b
    Examples:
      rubrika rules letters/ --window 5
      rubrika rules filed.csv --among rubrics --scheme scheme.ttl --multi-level
      rubrika rules filed.csv --among terms-to-rubrics --per-rubric -o mined.rules
    """
    given = dict(locals())
    from rubrika._util.wording import counted
    from rubrika.studies.rules.findings import check_queries, format_for
    from rubrika.studies.rules.mining import mine_itemsets, mine_rules
    from rubrika.studies.rules.options import MiningOptions

    as_table = output is None and format_ in (None, "table")
    if not as_table:
        format_ = format_for(output or "", format_)
    if format_ == "rules":
        check_queries(among, not itemsets)
    if output:
        check_outputs([output], [*corpus_paths, *(scheme_paths or []), *filter(None, [taxonomy, stop_words])])
    elif format_ in ("xlsx", "parquet"):
        raise InputError(f"The format {format_} needs a file. Name one with -o.")
    options = common.study_options(MiningOptions, given)
    scheme, concepts = common.load_scheme(scheme_paths), common.load_scheme([taxonomy] if taxonomy else None)
    corpus = load_corpus(corpus_paths, read_options, scheme)
    mine = mine_itemsets if itemsets else mine_rules
    with progress_shown():
        found = mine(corpus, scheme, taxonomy=concepts, language=language, threads=threads, **options)
        if output:
            found.write(output, format_, top)
    noun = "itemset" if itemsets else "rule"
    say(*found.notes, f"Found {counted(len(found), noun)}.")
    if not len(found):
        say("A lower --min-support, --min-documents or --min-confidence may find some.")
    if output:
        say(f"Saved {output}.")
    elif not as_table:
        found.write(sys.stdout, format_, top)
    elif shown := found[: top or _SHOWN]:
        measures = [name for name in _MEASURES if name in found.measures]
        rows = (
            [record.text, *(_figure(name, getattr(record, name)) for name in measures)] for record in shown
        )
        show_table([noun, *(name.replace("_", "-") for name in measures)], rows)
        if len(shown) < len(found):
            say(f"These are the best {len(shown):,}. --top shows more, and -o FILE saves them all.")


def _figure(measure: str, value: float) -> str:
    return format(value, {"documents": ",", "support": ".4f", "lift": ".2f"}.get(measure, ".3f"))
