"""`rubrika experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from rubrika.cli import common
from rubrika.cli.outputs import check_outputs
from rubrika.cli.terminal import progress_shown, say, show
from rubrika.errors import InputError

_DEFAULT_CONFIG = Path("config.ini")


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CONFIG.ini] [KEY=VALUE...]",
            help="The configuration (default: config.ini), and variables that outrank it.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the sweep, as .png, .svg or .pdf.")
    ] = None,
    header: Annotated[bool, typer.Option("--header", help="Name the 23 fields on a first line.")] = False,
    threads: common.Threads = None,
) -> None:
    """Train and test Winnow from a file of settings.

    This is the program of Sychra's thesis, with its configuration file and its line of results.

    The file has the sections [train], [test] and [stoplist], with a file name to a line, and [variables].
    Each run prints one line of 23 fields, separated by tabs. Values separated by commas are all tried.

    \b
    Variables, with their defaults:
      alfa=1.1 beta=0.9 theta=1 maxRounds=50 minPrecision=90 useBalanced=true verbose=true
      weightType=binary|count|sqrt splitUsed=none|lewis|apte minDocumentLength=20 minDocuments=20
      stopList=FILE|none thetaMinus=theta thetaPlus=theta normalise=false discard=false shuffle=false

    \b
    Examples:
      rubrika experiment reuters.ini splitUsed=apte weightType=sqrt minDocumentLength=0
      rubrika experiment reuters.ini alfa=1.1,1.2,1.3 beta=2-alfa verbose=false --plot alfa.png
    """
    from rubrika.executor import Executor
    from rubrika.studies.plots import check_plot_path, save_plot
    from rubrika.studies.winnow_thesis.config import read_config
    from rubrika.studies.winnow_thesis.experiment import FIELDS, run_experiments
    from rubrika.studies.winnow_thesis.plot import draw_sweep

    config, assignments = _DEFAULT_CONFIG, arguments or []
    if assignments and ("=" not in assignments[0] or Path(assignments[0]).is_file()):
        config, assignments = Path(assignments[0]), assignments[1:]
    elif not config.is_file():
        raise InputError(f"There is no {config} in this folder. Name a configuration file.")
    setups = read_config(config, assignments)
    if plot:
        check_plot_path(plot)
        check_outputs([plot], [config, *setups[0].train, *setups[0].test])
    if header:
        show("\t".join(FIELDS))
    outcomes, runs = [], run_experiments(setups, Executor(threads))
    for _ in setups:
        # The bars are taken down before each result, or they would be drawn over it.
        with progress_shown():
            outcome = next(runs)
        if outcome.setup.variables.verbose:
            say(*outcome.log())
        show(outcome.line())
        outcomes.append(outcome)
    if plot:
        save_plot(draw_sweep(outcomes), plot)
        say(f"Saved {plot}.")
