"""`rubrika demo`."""

import platform
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rubrika.cli.commands.evaluate import show_averages
from rubrika.cli.desk_options import DEFAULT_PORT, Port
from rubrika.cli.terminal import progress_shown, say, show, show_table

if TYPE_CHECKING:
    from rubrika.cli.demo_folder import DemoFolder
    from rubrika.corpus.corpus import Corpus, Document
    from rubrika.model.model import Model

SENTENCES = (
    "Send each log record above this level to the handler.",
    "Compute the mean and standard deviation of the data.",
    "Wait until the lock is released by another thread.",
    "Extract a member from the tar archive.",
    "Knead dough, sprinkle flour, bake until golden.",
)


def command(
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to leave the files. Default: ./rubrika-demo")
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Then open the desk, filled with the documents.")
    ] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """Train, evaluate and classify on Python's own docstrings.

    It downloads nothing, and leaves a corpus, a scheme, a backlog and a model to try the other commands on.

    \b
    Examples:
      rubrika demo
      rubrika demo --serve
      rubrika demo --folder trial
    """
    from rubrika.cli.demo_corpus import read_standard_library
    from rubrika.cli.demo_folder import DemoFolder
    from rubrika.model.training import train
    from rubrika.studies.evaluation import evaluate

    files = DemoFolder.choose(folder)
    with progress_shown():
        corpus = read_standard_library()
    training, test, backlog = _split(corpus)
    show(
        f"1. Read {len(corpus):,} docstrings of Python {platform.python_version()}, under area > module.",
        "",
        f"2. Train on {len(training):,} of them.",
    )
    with progress_shown():
        model = train(training, scheme=corpus.scheme, language="en")
        files.write(model, training, test, backlog)
        evaluation = evaluate(model, test)
    show(*model.summary.lines(), "", "3. Evaluate on others that it has not seen.")
    show_averages(evaluation)
    show("", "4. File new sentences.")
    _show_sentences(model)
    show("", f"The files are in {files.path}. Try next:", *_next_commands(files))
    if serve:
        _open_desk(files, training, [*test, *backlog], port)


def _open_desk(files: "DemoFolder", filed: "Corpus", unfiled: list["Document"], port: int) -> None:
    """Decisions made at the demo's desk are still there when the demo runs again."""
    from msgspec.structs import replace

    from rubrika.desk.options import Options
    from rubrika.desk.serving import serve
    from rubrika.desk.store.intake import Intake
    from rubrika.desk.store.project import Project

    show("", "5. Fill the desk: the training documents as filed, and the others as a backlog.")
    database = files.path / "desk.sqlite"
    intake = Intake(Project.started_with(database, files.model, "demo"), "demo")
    intake.take([*filed, *(replace(document, labels=None) for document in unfiled)])
    sys.stdout.flush()
    serve([files.model], database, Options(port=port), say)


def _split(corpus: "Corpus") -> tuple["Corpus", "Corpus", "Corpus"]:
    """Of every twenty documents, take sixteen to train on, three to test on and one for the backlog."""
    from rubrika.corpus.corpus import Corpus

    sides = Corpus([]), Corpus([]), Corpus([])
    for row, document in enumerate(corpus):
        sides[2 if row % 20 == 19 else 1 if row % 5 == 4 else 0].documents.append(document)
    return sides


def _show_sentences(model: "Model") -> None:
    rows = []
    for sentence, result in zip(SENTENCES, model.classify(SENTENCES, top=1), strict=True):
        place = score = ""
        if result.rubrics and result.status != "out_of_domain":
            best = result.rubrics[0]
            place = " > ".join(
                [*(model.scheme[up].name() for up in model.scheme.ancestors(best.id)), best.id]
            )
            score = f"{best.score:.2f}"
        rows.append([sentence, result.status, place, score])
    show_table(["sentence", "status", "best rubric", "score"], rows)


def _next_commands(files: "DemoFolder") -> list[str]:
    import subprocess

    commands: list[list[object]] = [
        ["classify", files.model, "--text", "Parse the headers of an email message", "--explain"],
        ["classify", files.model, files.backlog],
        ["evaluate", files.model, files.test, "--by-rubric"],
        ["train", files.train, "--scheme", files.scheme, "-o", files.path / "mine.rubrika"],
        ["info", files.model],
    ]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return [f"  {join([*_program(), *map(str, command)])}" for command in commands]


def _program() -> list[str]:
    """Spell the program so that it runs even where its environment is not activated."""
    beside_python = shutil.which("rubrika", path=Path(sys.executable).parent)
    if not beside_python:
        return [sys.executable, "-m", "rubrika"]
    if beside_python == shutil.which("rubrika"):
        return ["rubrika"]
    path = Path(beside_python)
    return [str(path.relative_to(Path.cwd()) if Path.cwd() in path.parent.parents else path)]
