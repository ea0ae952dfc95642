"""`rubrika label`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rubrika.cli.common import ModelPath, Threads, open_executor
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.outputs import check_outputs
from rubrika.cli.terminal import progress_shown, say, show_table


@with_read_options
def command(
    model_path: ModelPath,
    inputs: Annotated[list[str], typer.Argument(metavar="BACKLOG...", help="Files or folders.")],
    *,
    url: Annotated[str, typer.Option(metavar="ADDRESS", help="An OpenAI-compatible API. Texts go there.")],
    name: Annotated[str, typer.Option("--teacher", metavar="NAME", help="The language model to ask there.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.jsonl", help="The corpus to write, or to add to.")
    ],
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many documents it should hold.")] = 300,
    candidates: Annotated[
        int, typer.Option(min=2, max=100, metavar="N", help="How many rubrics the teacher chooses among.")
    ] = 25,
    per_minute: Annotated[
        float | None, typer.Option(min=0.1, metavar="N", help="Make at most so many calls a minute.")
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Calls to make at once.")] = 1,
    answer_tokens: Annotated[
        int, typer.Option(min=1, metavar="N", help="The longest answer, with any reasoning before it.")
    ] = 4096,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the documents, and send nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before texts leave this machine.")] = False,
    threads: Threads = None,
    read_options: dict[str, Any],
) -> None:
    """Have a language model label the documents that are most worth labelling.

    The key, if the API needs one, is read from OPENAI_API_KEY. Run the same command again to resume.

    \b
    Examples:
      rubrika label first.rubrika stories.jsonl --url http://localhost:8080/v1 --teacher qwen -o taught.jsonl
      rubrika train taught.jsonl stories.jsonl --scheme scheme.ttl -o second.rubrika
    """
    from rubrika._util.openai_api import is_local
    from rubrika._util.wording import counted, some
    from rubrika.corpus.reading import read_documents
    from rubrika.export.destinations import refuse_to_overwrite
    from rubrika.model.model import load
    from rubrika.studies.excerpts import excerpt
    from rubrika.studies.teaching.labelling import ask_teacher, prepare_questions
    from rubrika.studies.teaching.questions import TEXT_CHARACTERS
    from rubrika.studies.teaching.teacher import Teacher

    # An earlier output is only added to, and is known by its content, since a killed run cannot seal it.
    refuse_to_overwrite(output, [model_path, *inputs])
    check_outputs([] if output.is_file() else [output], [])
    teacher, model = Teacher(url, name, per_minute, answer_tokens), load(model_path)
    notes: list[str] = []
    with open_executor(threads) as executor, progress_shown():
        backlog = read_documents(*inputs, notes=notes, **read_options)
        questions = prepare_questions(model, backlog, output, count, candidates, executor, notes)
    say(*notes)
    if not questions:
        say("There is nothing to ask.")
        return
    say(
        f"To be sent to {url}, {'on' if is_local(url) else 'off'} this machine: the title and text of "
        f"{counted(len(questions), 'document')} ({some(repr(one.document.id) for one in questions)}), "
        f"up to {TEXT_CHARACTERS:,} characters of each, with their candidate rubrics. "
        f"That is about {round(sum(one.tokens for one in questions) + 50, -2):,} tokens."
    )
    if dry_run:
        rows = ([one.document.id, f"{one.tokens:,}", excerpt(one.document, 70)] for one in questions)
        show_table(["id", "tokens", "text"], rows)
        return
    if sys.stdin.isatty() and not (yes or is_local(url)):
        typer.confirm("Send them?", abort=True, err=True)
    with progress_shown():
        labelling = ask_teacher(teacher, questions, output, parallel)
    say(*labelling.lines(), f"They are in {output}, marked as a model's labels.")
