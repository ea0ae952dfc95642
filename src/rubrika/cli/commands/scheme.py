"""`rubrika scheme`: show, check and compare schemes, and apply a new version to a model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from rubrika.cli.common import AsJson, ModelOutput, ModelPath, load_scheme, names_model
from rubrika.cli.outputs import changing_model, check_outputs
from rubrika.cli.terminal import say, show, show_json, show_table
from rubrika.errors import SchemeError

if TYPE_CHECKING:
    from rubrika.scheme.revision import Change
    from rubrika.scheme.scheme import Scheme

_MOST_LISTED = 20

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="A published vocabulary, a table, or a model. Several are merged by id."
    ),
]
Language = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="The language of the names shown, and of those that state none."),
]
Everything = Annotated[
    bool, typer.Option("--all", help=f"List all, not the first {_MOST_LISTED} of each kind.")
]


class _ShowByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["show", *args]
        return super().parse_args(ctx, args)


command = typer.Typer(cls=_ShowByDefault, no_args_is_help=True, rich_markup_mode=None)


@command.callback()
def _scheme() -> None:
    """Show, check and compare schemes, and apply a new version to a model.

    \b
    Examples:
      rubrika scheme thesaurus.ttl
      rubrika scheme check rubrics.csv
      rubrika scheme compare 2025.ttl 2026.ttl
      rubrika scheme apply news.rubrika 2026.ttl --dry-run
    """


@command.command("show")
def show_scheme(
    files: Files,
    rubric: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Show one rubric and those below it.")
    ] = None,
    depth: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Draw this many levels in full.")
    ] = None,
    language: Language = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write the scheme as a table.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a scheme's figures and its hierarchy.

    \b
    Examples:
      rubrika scheme show thesaurus.ttl --depth 2
      rubrika scheme show news.rubrika --rubric Wheat
      rubrika scheme show thesaurus.ttl -o thesaurus.xlsx
    """
    from rubrika.scheme.checks import summarise_scheme
    from rubrika.scheme.outline import describe_rubric, outline

    scheme = _read(files, language)
    chosen = _find(scheme, rubric, language) if rubric else []
    if output:
        from rubrika.scheme.writing import write_scheme

        check_outputs([output], files)
        write_scheme(scheme, output)
        say(f"Wrote {output}.")
    if as_json:
        show_json({"rubrics": [scheme[id_] for id_ in chosen]} if chosen else summarise_scheme(scheme))
        return
    for id_ in chosen:
        show(*describe_rubric(scheme, id_, language), "")
    if not chosen:
        for key, value in summarise_scheme(scheme).items():
            if value:
                figure = ", ".join(value) if isinstance(value, list) else value
                figure = f"{figure:,}" if isinstance(figure, int) else figure
                show(f"{key.replace('_', ' '):16} {figure}")
        show("")
    for line in outline(scheme, chosen or None, depth, language):
        show(line)


@command.command()
def check(
    files: Files, language: Language = None, everything: Everything = False, as_json: AsJson = False
) -> None:
    """Look for flaws. The exit status is 1 if there are any, and 2 if the scheme cannot be read.

    \b
    Examples:
      rubrika scheme check rubrics.csv
    """
    from rubrika._util.wording import counted, some
    from rubrika.scheme.checks import check_scheme

    scheme = _read(files, language)
    flaws = check_scheme(scheme)
    if as_json:
        show_json({"flaws": flaws, "notes": scheme.notes})
    else:
        rows = [(flaw.kind, flaw.message, some(flaw.rubrics)) for flaw in flaws]
        _list(("flaw", "what", "rubrics"), rows, everything)
        show(f"{counted(len(scheme), 'rubric')}, {counted(len(flaws), 'flaw') if flaws else 'no flaws'}.")
    if flaws:
        raise typer.Exit(1)


@command.command()
def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier scheme, or a model.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later scheme, or a model.")],
    language: Language = None,
    everything: Everything = False,
    as_json: AsJson = False,
) -> None:
    """List what changed between two versions of a scheme. Rubrics are matched by id.

    \b
    Examples:
      rubrika scheme compare 2025.ttl 2026.ttl
    """
    from rubrika.scheme.revision import compare_schemes

    changes = compare_schemes(_read([old], language), _read([new], language), language)
    _show_changes(changes, everything, as_json)


@command.command()
def apply(
    model_path: ModelPath,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]", help="The new version.")] = None,
    vocabulary: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="The scheme's place in MARC: a profile, such as lcsh."),
    ] = None,
    output: ModelOutput = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the changes and write nothing.")] = False,
    language: Language = None,
    everything: Everything = False,
    as_json: AsJson = False,
) -> None:
    """Give a model a new version of its scheme, without retraining.

    A retired rubric's score passes to its replacements, and a new rubric is suggested by its names.
    Without -o the model is revised in place. Nothing learnt is lost: applying the old scheme undoes it.

    \b
    Examples:
      rubrika scheme apply news.rubrika 2026.ttl --dry-run
      rubrika scheme apply news.rubrika 2026.ttl -o news-2026.rubrika
      rubrika scheme apply classes.rubrika --vocabulary ddc
    """
    from rubrika.model.model import load
    from rubrika.scheme.deriving import placed
    from rubrika.scheme.profile import find_profile
    from rubrika.scheme.revision import compare_schemes, revise

    if not files and not vocabulary:
        raise SchemeError("Name the new version of the scheme, or a --vocabulary.")
    files, target = files or [], output or model_path
    given = _read(files, language) if files else None
    if not dry_run:
        check_outputs([], files, model=target)
    with nullcontext() if dry_run else changing_model(target):
        model = load(model_path)
        new = model.scheme if given is None else given
        revised = revise(model.scheme, new)
        if vocabulary:
            revised = placed(revised, find_profile(vocabulary))
            say(f"The scheme's place in MARC is that of {vocabulary}.")
        if not any(id_ in new or revised.successors(id_) for id_ in model.scheme.ids):
            raise SchemeError(
                f"{files[0]}: none of its ids, such as {new.ids[0]!r}, is one of the model's, such as "
                f"{model.scheme.ids[0]!r}. Give a version of the same scheme, or train a new model."
            )
        _show_changes(compare_schemes(model.scheme, revised, language or model.language), everything, as_json)
        if not dry_run:
            model.with_scheme(revised).save(target)
    say("This was a dry run; nothing was written." if dry_run else f"Wrote {target}.")


def _read(files: list[Path], language: str | None) -> "Scheme":
    if len(files) == 1 and names_model(files[0]):
        from rubrika.model.model import load

        return load(files[0]).scheme
    scheme = load_scheme(files, language)
    assert scheme is not None
    return scheme


def _find(scheme: "Scheme", label: str, language: str | None) -> list[str]:
    from rubrika.scheme.labels import Finder

    finder = Finder(scheme, language)
    if found := finder.find(label):
        return found
    near = finder.nearest(label)
    remedy = f"Did you mean {near!r}?" if near else "Give its id, URI, notation, name or synonym."
    raise SchemeError(f"The scheme has no rubric {label!r}. {remedy}")


def _show_changes(changes: list["Change"], everything: bool, as_json: bool) -> None:
    counts = Counter(change.kind for change in changes)
    if as_json:
        show_json({"counts": dict(counts), "changes": changes})
        return
    rows = [(change.kind, change.id, change.name, change.describe()) for change in changes]
    _list(("change", "id", "name", "how"), rows, everything)
    show(f"{', '.join(f'{count:,} {kind}' for kind, count in counts.items()) or 'No changes'}.")


def _list(header: Sequence[str], rows: Sequence[Sequence[str]], everything: bool) -> None:
    """Print rows whose first cell is their kind."""

    def first_of_each_kind() -> Iterator[Sequence[str]]:
        seen: Counter[str] = Counter()
        for row in rows:
            seen[row[0]] += 1
            if everything or seen[row[0]] <= _MOST_LISTED:
                yield row

    if listed := list(first_of_each_kind()):
        show_table(header, listed)
    if len(listed) < len(rows):
        show(f"... and {len(rows) - len(listed):,} more; --all lists them.")
